import { MAX_RECORD_BYTES } from "./json-record";
import type { RawRecord } from "./source";

const NEWLINE = 0x0a;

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
  push(chunk: Buffer): RawRecord[] {
    const records: RawRecord[] = [];
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      const length = this.#pendingBytes + end - start;
      records.push(this.#complete(chunk.subarray(start, end)));
      this.line++;
      this.offset += length + 1;
      start = end + 1;
    }
    this.hold(chunk.subarray(start));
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
