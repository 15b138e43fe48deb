// The write-ahead log, as https://sqlite.org/fileformat2.html#walformat describes it. Its `-shm` index is never opened.
import { readSync } from "node:fs";
import { setImmediate as nextTask } from "node:timers/promises";

const HEADER_BYTES = 32;
const FRAME_HEADER_BYTES = 24;
/** The lowest bit is set if the checksums are of big-endian words. */
const MAGIC = 0x377f0682;
const FRAMES_PER_TASK = 1024;

type Checksum = [number, number];

function checksum(bytes: Buffer, isBigEndian: boolean, [first, second]: Checksum): Checksum {
  const words = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  for (let at = 0; at < bytes.length; at += 8) {
    first = (first + words.getInt32(at, !isBigEndian) + second) | 0;
    second = (second + words.getInt32(at + 4, !isBigEndian) + first) | 0;
  }
  return [first, second];
}

const isStoredAt = (bytes: Buffer, at: number, [first, second]: Checksum) =>
  bytes.readInt32BE(at) === first && bytes.readInt32BE(at + 4) === second;

/** All zeros if there is no log, or too little of one. */
export function readHeader(descriptor: number | undefined): Buffer {
  const header = Buffer.alloc(HEADER_BYTES);
  const isWhole = descriptor !== undefined && readSync(descriptor, header, 0, HEADER_BYTES, 0) === HEADER_BYTES;
  return isWhole ? header : header.fill(0);
}

/** Where the newest committed copy of each page is. A log that restarts has a new header, and needs a new index. */
export class WalIndex {
  /** By page number: its frame, counted from 0. */
  readonly #frames = new Map<number, number>();
  readonly pageSize: number;
  /** The size of the database after the last commit, or 0 if the log holds none. */
  pageCount = 0;
  /** Just past the last commit. */
  end = HEADER_BYTES;

  readonly #isBigEndian: boolean;
  /** Undefined if the header is not valid. SQLite then takes the log for empty. */
  #checksum: Checksum | undefined;

  constructor(readonly header: Buffer) {
    const magic = header.readUInt32BE(0);
    this.#isBigEndian = magic === MAGIC + 1;
    this.pageSize = header.readUInt32BE(8);
    const sum = checksum(header.subarray(0, 24), this.#isBigEndian, [0, 0]);
    const isPageSize = this.pageSize >= 512 && this.pageSize <= 65_536 && Number.isInteger(Math.log2(this.pageSize));
    if ((magic & ~1) === MAGIC && isPageSize && isStoredAt(header, 24, sum)) this.#checksum = sum;
  }

  /** Where a page's contents are in the log, if they are. */
  offsetOf(page: number): number | undefined {
    const frame = this.#frames.get(page);
    return frame === undefined ? undefined : this.#startOf(frame) + FRAME_HEADER_BYTES;
  }

  /** The log's header, then as 32-bit words: the number of frames, the running checksum, and each page with its frame. */
  serialise(): Buffer {
    const words = new Int32Array(3 + 2 * this.#frames.size);
    words.set([this.#frameAt(this.end), ...(this.#checksum ?? [])]);
    let at = 3;
    for (const entry of this.#frames) for (const word of entry) words[at++] = word;
    return Buffer.concat([this.header, Buffer.from(words.buffer)]);
  }

  /**
   * Takes up where a serialised index ended, if the log still has the frame that it ended on. That frame's checksum
   * covers the header, whose salts change at each restart, and every frame before it.
   */
  restore(saved: Buffer, descriptor: number): void {
    if (!this.#checksum || !this.header.equals(saved.subarray(0, HEADER_BYTES))) return;
    const words = new Int32Array(new Uint8Array(saved.subarray(HEADER_BYTES)).buffer);
    const [count = 0, first = 0, second = 0] = words;
    const last = Buffer.alloc(FRAME_HEADER_BYTES + this.pageSize);
    const isWhole = readSync(descriptor, last, 0, last.length, this.#startOf(count - 1)) === last.length;
    if (!isWhole || !isStoredAt(last, 16, [first, second])) return;
    for (let at = 3; at < words.length; at += 2) this.#frames.set((words[at] as number) >>> 0, words[at + 1] as number);
    this.pageCount = last.readUInt32BE(4);
    this.end = this.#startOf(count);
    this.#checksum = [first, second];
  }

  #startOf(frame: number): number {
    return HEADER_BYTES + frame * (FRAME_HEADER_BYTES + this.pageSize);
  }

  #frameAt(start: number): number {
    return (start - HEADER_BYTES) / (FRAME_HEADER_BYTES + this.pageSize);
  }

  /** Takes in the transactions that have been committed since the last call. */
  async catchUp(descriptor: number | undefined, onProgress: () => void): Promise<void> {
    let sum = this.#checksum;
    if (descriptor === undefined || !sum) return;
    const frame = Buffer.allocUnsafe(FRAME_HEADER_BYTES + this.pageSize);
    const uncommitted = new Map<number, number>();
    for (let at = this.end, count = 1; ; at += frame.length, count++) {
      if (readSync(descriptor, frame, 0, frame.length, at) < frame.length) return;
      // A frame with other salts is left over from before the log restarted.
      if (frame.compare(this.header, 16, 24, 8, 16) !== 0) return;
      sum = checksum(frame.subarray(0, 8), this.#isBigEndian, sum);
      sum = checksum(frame.subarray(FRAME_HEADER_BYTES), this.#isBigEndian, sum);
      if (!isStoredAt(frame, 16, sum)) return;

      uncommitted.set(frame.readUInt32BE(0), this.#frameAt(at));
      const pageCount = frame.readUInt32BE(4);
      if (pageCount > 0) {
        for (const [page, number] of uncommitted) this.#frames.set(page, number);
        uncommitted.clear();
        this.pageCount = pageCount;
        this.end = at + frame.length;
        this.#checksum = sum;
      }
      if (count % FRAMES_PER_TASK === 0) {
        onProgress();
        await nextTask();
      }
    }
  }
}
