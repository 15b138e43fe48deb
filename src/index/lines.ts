import { type Line, MAX_LINE_BYTES } from "../model/json-line";

const NEWLINE = 0x0a;

/** Cuts chunks into lines. It holds at most one line's limit in memory, however long the line is. */
export class LineSplitter {
  #pieces: Buffer[] = [];
  #pendingBytes = 0;

  constructor(private readonly maxLineBytes = MAX_LINE_BYTES) {}

  /** The lines that this chunk completes. They may be views of the chunk, which is not kept. */
  push(chunk: Buffer): Line[] {
    const lines: Line[] = [];
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      lines.push(this.#complete(chunk.subarray(start, end)));
      start = end + 1;
    }
    this.hold(chunk.subarray(start));
    return lines;
  }

  /** Adds bytes to the unfinished line without looking for its end. */
  hold(bytes: Buffer): void {
    this.#pendingBytes += bytes.length;
    if (this.#pendingBytes > this.maxLineBytes) this.#pieces = [];
    else if (bytes.length > 0) this.#pieces.push(Buffer.from(bytes));
  }

  get pendingBytes(): number {
    return this.#pendingBytes;
  }

  /** What follows the last newline. */
  rest(): Line {
    return this.#complete(Buffer.alloc(0));
  }

  #complete(end: Buffer): Line {
    const isTooLong = this.#pendingBytes + end.length > this.maxLineBytes;
    if (this.#pendingBytes === 0) return isTooLong ? null : end;
    const line = isTooLong ? null : Buffer.concat([...this.#pieces, end]);
    this.#pieces = [];
    this.#pendingBytes = 0;
    return line;
  }
}
