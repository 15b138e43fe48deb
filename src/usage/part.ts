// The body of one part of the ledger. Every later release must read this format, which docs/ledger.md describes.
import { ByteReader, ByteWriter } from "./bytes";
import { AT, type Batch, fieldOf, ID, KIND, type Kind, type Owner, ROW_WIDTH } from "./rows";

export const PART_FORMAT = "ledger 1";

interface Heading extends Owner {
  kinds: Kind[];
  count: number;
}

function writeRows(writer: ByteWriter, rows: Float64Array): void {
  writer.reserve(rows.length + rows.length / ROW_WIDTH);
  let time = 0;
  for (let row = 0; row < rows.length; row += ROW_WIDTH) {
    writer.number(fieldOf(rows, row + ID));
    writer.signed(fieldOf(rows, row + AT) - time);
    time = fieldOf(rows, row + AT);
    let present = 0;
    for (let field = KIND; field < ROW_WIDTH; field++) if (rows[row + field] !== 0) present |= 1 << (field - KIND);
    writer.number(present);
    for (let field = KIND; field < ROW_WIDTH; field++)
      if (rows[row + field] !== 0) writer.number(fieldOf(rows, row + field));
  }
}

function readRows(reader: ByteReader, count: number): Float64Array {
  const rows = new Float64Array(count * ROW_WIDTH);
  let time = 0;
  for (let row = 0; row < rows.length; row += ROW_WIDTH) {
    rows[row + ID] = reader.number();
    time += reader.signed();
    rows[row + AT] = time;
    for (let present = reader.number(), field = KIND; present !== 0; present >>>= 1, field++) {
      if (!(present & 1)) continue;
      const value = reader.number();
      // A later release may add fields.
      if (field < ROW_WIDTH) rows[row + field] = value;
    }
  }
  return rows;
}

/** A body is a run of batches, so bodies can be joined without being decoded. */
export function encodeBatches(batches: Iterable<Batch>): Buffer {
  const writer = new ByteWriter();
  for (const { owner, kinds, rows } of batches) {
    const { agent, id, parentId, homes, folder, seenAt, createdAt } = owner;
    const count = rows.length / ROW_WIDTH;
    writer.jsonLine({ agent, id, parentId, homes, folder, seenAt, createdAt, kinds, count } satisfies Heading);
    writeRows(writer, rows);
  }
  return writer.written;
}

export function* decodeBatches(body: Buffer): Generator<Batch> {
  const reader = new ByteReader(body);
  while (!reader.isAtEnd) {
    const { agent, id, parentId, homes, folder, seenAt, createdAt, kinds, count } = reader.jsonLine<Heading>();
    yield { owner: { agent, id, parentId, homes, folder, seenAt, createdAt }, kinds, rows: readRows(reader, count) };
  }
}
