// One file of the ledger, in either of its formats.
import * as z from "zod";
import { LAST_TIME } from "../../../model/time";
import { checkedBodies, checkedBody, sha1, WRAPPER_BYTES, withChecksum } from "../../../system/checksum";
import { type Batch, decodeBatch, encodeBatch, fieldsOf, type Row, unpackRows } from "./batch";

/** Where a batch is in its part. */
export interface Span {
  offset: number;
  length: number;
}

export interface PartContent {
  format: 1 | 2;
  /** In a damaged part, those that can still be read. */
  batches: (Span & { batch: Batch })[];
  isDamaged: boolean;
}

/** The count shows that a part was cut between two batches. */
const firstLine = (batchCount: number) => `context-ring ledger 2 ${batchCount}\n`;

export function encodePart(batches: Batch[]): { file: Buffer; spans: Span[] } {
  const head = Buffer.from(firstLine(batches.length));
  const bodies = batches.map((batch) => withChecksum(encodeBatch(batch)));
  let end = head.length;
  const spans = bodies.map(({ length }) => {
    end += length;
    return { offset: end - length, length };
  });
  return { file: Buffer.concat([head, ...bodies]), spans };
}

export function decodePart(file: Buffer): PartContent {
  const batches = [...checkedBodies(file)].map(({ offset, body }) => ({
    offset,
    length: WRAPPER_BYTES + body.length,
    batch: decodeBatch(body),
  }));
  const expected = firstLine(batches.length);
  const isDamaged = file.toString("latin1", 0, expected.length) !== expected;
  const isFormat1 = isDamaged && batches.length === 0 && !file.includes('"revision":');
  return isFormat1 ? decodeFormat1(file) : { format: 2, batches, isDamaged };
}

/** The batch at a span that `decodePart` gave. Undefined if the part has changed since. */
export function batchIn(bytes: Buffer, format: PartContent["format"]): Batch | undefined {
  const body = format === 1 ? bytes : checkedBody(bytes);
  return body && decodeBatch(body);
}

const HEADING_START = '{"agent":"';

/** Format 1 has one checksum for the whole part. Where that fails, each batch that still looks whole is kept. */
function decodeFormat1(file: Buffer): PartContent {
  const bodyAt = file.indexOf("\n") + 1;
  const checksum = sha1(file.subarray(bodyAt)).toString("hex");
  const isDamaged = file.toString("latin1", 0, bodyAt) !== `context-ring ledger 1 ${checksum}\n`;
  const batches: PartContent["batches"] = [];
  for (let offset = file.indexOf(HEADING_START), next = 0; offset >= 0; offset = next) {
    next = file.indexOf(HEADING_START, offset + 1);
    const bytes = file.subarray(offset, next < 0 ? undefined : next);
    const batch = isDamaged ? ifPlausible(bytes) : decodeBatch(bytes);
    if (batch) batches.push({ offset, length: bytes.length, batch });
  }
  return { format: 1, batches, isDamaged };
}

/** For bytes that no checksum of ours vouches for. */
export function ifPlausible(bytes: Buffer): Batch | undefined {
  const [text, orNull] = [z.string(), z.string().nullable()];
  const owner = z.object({ agent: text, id: text, parentId: orNull, homes: z.array(text), folder: orNull });
  try {
    const batch = decodeBatch(bytes);
    const time = z.number().min(0).max(LAST_TIME);
    owner.extend({ seenAt: time, createdAt: time.nullable() }).parse(batch.owner);
    z.object({ revision: z.int(), reads: z.array(z.tuple([z.int(), z.int()])) }).parse(batch);
    z.array(z.tuple([orNull, orNull])).parse(batch.rows.kinds);
    const isSound = (row: Row) =>
      row.at >= 0 && row.at <= LAST_TIME && [row.id, ...fieldsOf(row)].every(Number.isSafeInteger);
    return unpackRows(batch.rows).every(isSound) ? batch : undefined;
  } catch {
    // The caller reports it.
    return undefined;
  }
}
