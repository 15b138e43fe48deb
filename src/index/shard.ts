// One file of the saved index. It has a line for each record: its key, a tab, its JSON, a tab, and its parser's state.
// So a reader parses only the records that it asks for, and none parses a state until it goes on reading from it.
import { checkedBody, withChecksum } from "../system/checksum";

const [TAB, NEWLINE] = [0x09, 0x0a];

export interface ShardRecord {
  key: string;
  value: unknown;
  /** JSON text, or empty. */
  state: string;
}

export const encodeShard = (records: ShardRecord[]): Buffer =>
  withChecksum(
    Buffer.from(
      records.map(({ key, value, state }) => `${JSON.stringify(key)}\t${JSON.stringify(value)}\t${state}\n`).join(""),
    ),
  );

/** Those with this key, or all. Undefined if the file is damaged: a matching checksum means that this format wrote it. */
export function decodeShard(file: Buffer, key?: string): Omit<ShardRecord, "key">[] | undefined {
  const body = checkedBody(file);
  if (!body) return undefined;
  const wanted = key === undefined ? undefined : Buffer.from(JSON.stringify(key));
  const records: Omit<ShardRecord, "key">[] = [];
  for (let start = 0, end = 0; start < body.length; start = end + 1) {
    end = body.indexOf(NEWLINE, start);
    const keyEnd = body.indexOf(TAB, start);
    if (wanted && wanted.compare(body, start, keyEnd) !== 0) continue;
    const valueEnd = body.indexOf(TAB, keyEnd + 1);
    records.push({
      value: JSON.parse(body.toString("utf8", keyEnd + 1, valueEnd)),
      state: body.toString("utf8", valueEnd + 1, end),
    });
  }
  return records;
}
