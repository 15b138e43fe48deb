// The bytes of one part of the ledger. Every later release must read this format: docs/usage.md describes it.
import { createHash } from "node:crypto";
import { AT, type Batch, fieldOf, ID, KIND, ROW_WIDTH } from "./rows";

const NEWLINE = 0x0a;
const ID_BYTES = 7;
const MOST_ROW_BYTES = ID_BYTES + 8 * ROW_WIDTH;

const firstLineFor = (body: Buffer) => `context-ring ${createHash("sha1").update(body).digest("hex")}\n`;
const FIRST_LINE_BYTES = "context-ring \n".length + 40;

export const withChecksum = (body: Buffer): Buffer => Buffer.concat([Buffer.from(firstLineFor(body)), body]);

/** Undefined if the file is damaged. The checksum stands in for a schema: what it matches, this format wrote. */
export function checkedBody(file: Buffer): Buffer | undefined {
  const body = file.subarray(FIRST_LINE_BYTES);
  return file.toString("latin1", 0, FIRST_LINE_BYTES) === firstLineFor(body) ? body : undefined;
}

/** Seven bits a byte, lowest first. Returns where the next number goes. */
function writeNumber(bytes: Buffer, from: number, value: number): number {
  let at = from;
  let rest = value;
  for (; rest >= 128; rest = Math.floor(rest / 128)) bytes[at++] = (rest & 127) | 128;
  bytes[at] = rest;
  return at + 1;
}

function writeRows(rows: Float64Array, bytes: Buffer, from: number): number {
  let at = from;
  let time = 0;
  for (let row = 0; row < rows.length; row += ROW_WIDTH) {
    const id = fieldOf(rows, row + ID);
    bytes.writeUInt32LE(id >>> 0, at);
    bytes.writeUIntLE(Math.floor(id / 2 ** 32), at + 4, ID_BYTES - 4);
    const step = fieldOf(rows, row + AT) - time;
    time += step;
    at = writeNumber(bytes, at + ID_BYTES, step < 0 ? -2 * step - 1 : 2 * step);
    let present = 0;
    for (let field = KIND; field < ROW_WIDTH; field++) if (rows[row + field] !== 0) present |= 1 << (field - KIND);
    at = writeNumber(bytes, at, present);
    for (let field = KIND; field < ROW_WIDTH; field++)
      if (rows[row + field] !== 0) at = writeNumber(bytes, at, fieldOf(rows, row + field));
  }
  return at;
}

/** A body is a run of batches, so bodies can be joined without being decoded. */
export function encodeBatches(batches: Iterable<Batch>): Buffer {
  const pieces: Buffer[] = [];
  let scratch = Buffer.alloc(0);
  for (const { owner, kinds, rows } of batches) {
    const count = rows.length / ROW_WIDTH;
    if (scratch.length < count * MOST_ROW_BYTES) scratch = Buffer.allocUnsafe(count * MOST_ROW_BYTES);
    const bytes = Buffer.from(scratch.subarray(0, writeRows(rows, scratch, 0)));
    pieces.push(Buffer.from(`${JSON.stringify({ ...owner, kinds, count })}\n`), bytes);
  }
  return Buffer.concat(pieces);
}

export function* decodeBatches(body: Buffer): Generator<Batch> {
  const reader = new RowReader(body);
  while (reader.at < body.length) {
    const lineEnd = body.indexOf(NEWLINE, reader.at);
    const { kinds, count, ...owner } = JSON.parse(body.toString("utf8", reader.at, lineEnd));
    reader.at = lineEnd + 1;
    yield { owner, kinds, rows: reader.readRows(count) };
  }
}

class RowReader {
  at = 0;

  constructor(private readonly bytes: Buffer) {}

  readRows(count: number): Float64Array {
    const rows = new Float64Array(count * ROW_WIDTH);
    let time = 0;
    for (let row = 0; row < rows.length; row += ROW_WIDTH) {
      rows[row + ID] = this.bytes.readUInt32LE(this.at) + this.bytes.readUIntLE(this.at + 4, ID_BYTES - 4) * 2 ** 32;
      this.at += ID_BYTES;
      const step = this.#readNumber();
      time += step & 1 ? -(step + 1) / 2 : step / 2;
      rows[row + AT] = time;
      for (let present = this.#readNumber(), field = KIND; present !== 0; present >>= 1, field++)
        if (present & 1) rows[row + field] = this.#readNumber();
    }
    return rows;
  }

  #readNumber(): number {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.bytes[this.at++] ?? 0;
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }
}
