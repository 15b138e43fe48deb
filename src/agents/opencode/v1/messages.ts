// Reads the `message` and `part` tables within fixed bounds. Users report single rows of hundreds of megabytes.

import { MalformedError } from "../../../system/errors";
import type { Sql } from "../../../transcripts/sqlite/layout";
import { asFields, asText, type Fields } from "../../shared/fields";
import { parseRow } from "../fields";
import type { Part } from "./rows";

/** Only a prompt's row grows past this, with the diffs of its turn. */
export const MAX_MESSAGE_BYTES = 256 * 1024;
export const MAX_PART_BYTES = 4 * 2 ** 20;
const MAX_PARTS_BYTES = 16 * 2 ** 20;
const MESSAGES_AT_ONCE = 64;

/** What messages are ordered by. */
export type Key = [createdAt: number, id: string];

export interface Message {
  key: Key;
  updatedAt: number;
  /** A reply is open or completed. */
  state: "open" | "completed" | "prompt" | "other";
  /** For a summary: the prompt that asked for the compaction. */
  compactionId: string | undefined;
  /** Undefined if the row is too large or is not JSON. */
  data: Fields | undefined;
  /** The length of its text. */
  size: number;
}

export const isReply = ({ state }: Message): boolean => state === "open" || state === "completed";

export function* messagesAfter(sql: Sql, sessionId: string, after: Key): Generator<Message> {
  // `octet_length` does not read the value.
  const query = `
    SELECT time_created, id, time_updated, CASE WHEN octet_length(data) <= ${MAX_MESSAGE_BYTES} THEN data END
    FROM message WHERE session_id = ? AND (time_created, id) > (?, ?)
      AND typeof(id) = 'text' AND time_created <= ${Number.MAX_SAFE_INTEGER}
    ORDER BY time_created, id LIMIT ${MESSAGES_AT_ONCE}`;
  for (let key = after; ; ) {
    const rows = sql.all<[...Key, number, string | null]>(query, sessionId, ...key);
    for (const [createdAt, id, updatedAt, json] of rows) {
      // A damaged index could otherwise lead round in a circle.
      if (createdAt < key[0] || id === key[1]) throw new MalformedError("its messages are out of order");
      const fields = parseRow(json);
      const reply = asFields(fields?.["time"])?.["completed"] ? "completed" : "open";
      key = [createdAt, id];
      yield {
        key,
        updatedAt,
        state: fields?.["role"] === "assistant" ? reply : fields?.["role"] === "user" ? "prompt" : "other",
        compactionId: fields?.["summary"] === true ? asText(fields["parentID"]) : undefined,
        data: fields,
        size: json?.length ?? 0,
      };
    }
    if (rows.length < MESSAGES_AT_ONCE) return;
  }
}

/** A message's parts, and the bytes that were read for them. */
export function partsOf(sql: Sql, messageId: string): { parts: Part[]; size: number } {
  const sizes = sql.all<[number, string, number]>(
    "SELECT rowid, id, octet_length(data) FROM part WHERE message_id = ? ORDER BY id",
    messageId,
  );
  let bytesLeft = MAX_PARTS_BYTES;
  const parts = sizes.map(([rowid, id, size]) => {
    const fits = size <= Math.min(MAX_PART_BYTES, bytesLeft);
    const json = fits ? (sql.all<[string]>("SELECT data FROM part WHERE rowid = ?", rowid)[0]?.[0] ?? null) : null;
    if (fits) bytesLeft -= size;
    return { id, data: parseRow(json) };
  });
  return { parts, size: MAX_PARTS_BYTES - bytesLeft };
}
