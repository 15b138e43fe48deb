import { MAX_RECORD_BYTES } from "./json-record";
import type { Projected, Projection } from "./projection";
import type { RawRecord } from "./source";

const NEWLINE = 0x0a;

/** Makes its view only on demand, since a line that was projected is seldom looked at again. */
class Line implements RawRecord {
  constructor(
    readonly line: number,
    readonly offset: number,
    readonly projected: Projected | undefined,
    private readonly chunk: Buffer | null,
    private readonly start: number,
    private readonly end: number,
  ) {}

  get bytes(): Buffer | null {
    return this.chunk?.subarray(this.start, this.end) ?? null;
  }
}

/** Cuts chunks into lines. It holds at most one line's limit in memory, however long the line is. */
export class LineSplitter {
  #pieces: Buffer[] = [];
  #pendingBytes = 0;

  /** `line` and `offset` are those of the line that is not finished yet. */
  constructor(
    public line = 1,
    public offset = 0,
    private readonly maxLineBytes = MAX_RECORD_BYTES,
  ) {}

  /** The lines that this chunk completes. They may be views of the chunk, which is not kept. */
  push(chunk: Buffer, projection?: Projection): RawRecord[] {
    const records: RawRecord[] = [];
    const last = chunk.lastIndexOf(NEWLINE);
    let start = 0;
    if (last >= 0 && this.#pendingBytes > 0) {
      start = chunk.indexOf(NEWLINE) + 1;
      const length = this.#pendingBytes + start;
      const record = this.#complete(chunk.subarray(0, start - 1));
      if (record.bytes) this.#cut(record.bytes, projection, records);
      else this.#add(record, length, records);
    }
    if (start <= last) this.#cut(chunk.subarray(start, last), projection, records);
    this.hold(chunk.subarray(last + 1));
    return records;
  }

  /** Adds bytes to the unfinished line without looking for its end. */
  hold(bytes: Buffer): void {
    this.#pendingBytes += bytes.length;
    if (this.#pendingBytes > this.maxLineBytes) this.#pieces = [];
    else if (bytes.length > 0) this.#pieces.push(Buffer.from(bytes));
  }

  /** What follows the last newline. */
  rest(): RawRecord {
    return this.#complete(Buffer.alloc(0));
  }

  /** Takes whole lines, less the last newline. */
  #cut(lines: Buffer, projection: Projection | undefined, records: RawRecord[]): void {
    const loaded = projection?.load(lines) ? projection : undefined;
    for (let start = 0, index = 0; start <= lines.length; index++) {
      const found = loaded?.endOf(index) ?? lines.indexOf(NEWLINE, start);
      const end = found < 0 ? lines.length : found;
      const text = end - start > this.maxLineBytes ? null : lines;
      const record = new Line(this.line, this.offset, loaded?.recordOf(index), text, start, end);
      this.#add(record, end + 1 - start, records);
      start = end + 1;
    }
  }

  #add(record: RawRecord, length: number, records: RawRecord[]): void {
    records.push(record);
    this.line++;
    this.offset += length;
  }

  #complete(end: Buffer): RawRecord {
    let bytes = this.#pendingBytes + end.length > this.maxLineBytes ? null : end;
    if (this.#pendingBytes > 0) {
      bytes &&= Buffer.concat([...this.#pieces, end]);
      this.#pieces = [];
      this.#pendingBytes = 0;
    }
    return { bytes, line: this.line, offset: this.offset };
  }
}
