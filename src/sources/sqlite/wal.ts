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
  /** By page number. */
  readonly offsets = new Map<number, number>();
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

      uncommitted.set(frame.readUInt32BE(0), at + FRAME_HEADER_BYTES);
      const pageCount = frame.readUInt32BE(4);
      if (pageCount > 0) {
        for (const [page, offset] of uncommitted) this.offsets.set(page, offset);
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
