import { createHash } from "node:crypto";
import { closeSync, fstatSync, openSync, readSync, type Stats } from "node:fs";
import fs from "node:fs/promises";
import type { WorkControl } from "../system/watchdog";
import type { Cursor } from "./source";

/** Without O_NONBLOCK, opening a pipe would wait for a writer for ever. */
export const READ_ONLY = fs.constants.O_RDONLY | (fs.constants.O_NONBLOCK ?? 0);
const CHUNK_BYTES = 2 * 2 ** 20;
/** A blocking call costs little, so its chunk can be small enough to stay in the processor's cache while it is parsed. */
const BLOCKING_CHUNK_BYTES = 2 ** 19;
/** Records end alike, so the sample that tells one file's content from another's must span several. */
const SAMPLE_BYTES = 4096;
const CHUNK_SAMPLE_BYTES = 1024;

export interface FileCursor extends Cursor {
  /** Of the file as it was seen. `offset` is below it while the last line is half written. */
  size: number;
  inode: number;
  /** The number of the line at `offset`. */
  line: number;
  /** Of the first and last bytes of the `size` that were seen. */
  fingerprint: string;
  /** The last record that was read had no newline after it. */
  midLine: boolean;
}

export const versionOf = ({ ino, size, mtimeMs }: Stats): string => `${ino} ${size} ${mtimeMs}`;

export class RewrittenError extends Error {
  constructor() {
    super("it kept being rewritten while it was read");
  }
}

const fingerprintOf = (head: Buffer, tail: Buffer) => createHash("sha1").update(head).update(tail).digest("base64url");

/** Bytes to look for again, to tell an append from a rewrite. */
interface Sample {
  position: number;
  bytes: Buffer;
}

/** Around a line end, where records keep their ids and times. Their middles can be alike for megabytes. */
function sampleIn(chunk: Buffer, chunkPosition: number): Sample {
  const start = Math.max(0, chunk.lastIndexOf("\n") - CHUNK_SAMPLE_BYTES / 2);
  return { position: chunkPosition + start, bytes: Buffer.from(chunk.subarray(start, start + CHUNK_SAMPLE_BYTES)) };
}

/** As much of a `FileHandle` as we use. */
interface Handle {
  stat(): Promise<Stats>;
  read(buffer: Buffer, offset: number, length: number, position: number): Promise<{ bytesRead: number }>;
  close(): Promise<void>;
}

/** Blocking calls cost a fraction of a trip through the thread pool. */
function openBlocking(path: string, flags: number): Handle {
  const descriptor = openSync(path, flags);
  return {
    stat: async () => fstatSync(descriptor),
    read: async (buffer, offset, length, position) => ({
      bytesRead: readSync(descriptor, buffer, offset, length, position),
    }),
    close: async () => closeSync(descriptor),
  };
}

/** Allocating a chunk for each of thousands of files would cost more than reading them. */
const spareBuffers: Buffer[] = [];

/** An open transcript, as of the moment it was opened. */
export class OpenFile {
  #head: Buffer = Buffer.alloc(0);
  #tail: Buffer = Buffer.alloc(0);

  private constructor(
    private readonly handle: Handle,
    readonly stat: Stats,
    private readonly chunkBytes: number,
  ) {}

  static async using<Result>(
    path: string,
    mayBlock: boolean,
    use: (file: OpenFile) => Promise<Result>,
  ): Promise<Result> {
    const handle = await (mayBlock ? openBlocking : fs.open)(path, READ_ONLY);
    try {
      const stat = await handle.stat();
      if (!stat.isFile()) throw new Error("it is not an ordinary file");
      return await use(new OpenFile(handle, stat, mayBlock ? BLOCKING_CHUNK_BYTES : CHUNK_BYTES));
    } finally {
      await handle.close();
    }
  }

  /** Whether the file still begins with the bytes that the cursor has seen. */
  async extends(cursor: FileCursor): Promise<boolean> {
    if (cursor.size === 0) return true;
    if (this.stat.size < cursor.size) return false;
    const [head, tail] = await Promise.all([
      this.#sampleBefore(Math.min(cursor.size, SAMPLE_BYTES)),
      this.#sampleBefore(cursor.size),
    ]);
    if (fingerprintOf(head, tail) !== cursor.fingerprint) return false;
    if (!cursor.midLine || this.stat.size === cursor.size) return true;
    // Anything but a line end here makes the record that we took for whole a part of something else.
    const next = await this.#read(cursor.size, 2);
    return /^\r?(\n|$)/.test(next.toString("latin1"));
  }

  /** Whether reading may go on from the cursor. A file written to without growing may have changed anywhere. */
  async resumes(cursor: FileCursor): Promise<boolean> {
    if (cursor.version === versionOf(this.stat)) return true;
    return cursor.inode === this.stat.ino && this.stat.size > cursor.size && this.extends(cursor);
  }

  /** The bytes from an offset to the end. Each chunk overwrites the last. Throws if the file is rewritten meanwhile. */
  async *chunks(from: number, control: WorkControl): AsyncGenerator<Buffer> {
    this.#tail = await this.#sampleBefore(from);
    this.#head = from > SAMPLE_BYTES ? await this.#sampleBefore(SAMPLE_BYTES) : this.#tail;
    const buffer = spareBuffers.pop() ?? Buffer.allocUnsafeSlow(CHUNK_BYTES);
    const samples: Sample[] = [];
    try {
      for (let position = from; position < this.stat.size; ) {
        const { bytesRead } = await this.handle.read(
          buffer,
          0,
          Math.min(this.chunkBytes, this.stat.size - position),
          position,
        );
        control.signal.throwIfAborted();
        control.onProgress();
        if (bytesRead === 0) throw new RewrittenError();
        const chunk = buffer.subarray(0, bytesRead);
        if (position < SAMPLE_BYTES)
          this.#head = Buffer.concat([this.#head, chunk.subarray(0, SAMPLE_BYTES - position)]);
        this.#tail = Buffer.concat([this.#tail, chunk.subarray(-SAMPLE_BYTES)]).subarray(-SAMPLE_BYTES);
        if (position + bytesRead < this.stat.size) samples.push(sampleIn(chunk, position));
        position += bytesRead;
        yield chunk;
      }
    } finally {
      if (spareBuffers.length < 4) spareBuffers.push(buffer);
    }
    if (samples.length === 0 || versionOf(this.stat) === versionOf(await this.handle.stat())) return;
    for (const { position, bytes } of samples) {
      if (!bytes.equals(await this.#read(position, bytes.length))) throw new RewrittenError();
    }
  }

  /** Whether a test passes some run of whole lines. It copies nothing, so a line longer than a chunk passes untested. */
  async someLines(test: (bytes: Buffer) => boolean, control: WorkControl): Promise<boolean> {
    const buffer = spareBuffers.pop() ?? Buffer.allocUnsafeSlow(CHUNK_BYTES);
    try {
      for (let position = 0; position < this.stat.size; ) {
        const { bytesRead } = await this.handle.read(buffer, 0, CHUNK_BYTES, position);
        control.signal.throwIfAborted();
        control.onProgress();
        const isLast = position + bytesRead >= this.stat.size;
        const length = isLast ? bytesRead : buffer.subarray(0, bytesRead).lastIndexOf("\n") + 1;
        if (length === 0 || test(buffer.subarray(0, length))) return true;
        position += length;
      }
      return false;
    } finally {
      if (spareBuffers.length < 4) spareBuffers.push(buffer);
    }
  }

  /** The cursor after `chunks` has run to the end. Its fingerprint is of the bytes that were actually handed out. */
  cursorAt(offset = this.stat.size, line = 1, midLine = false): FileCursor {
    const { size, ino: inode, birthtimeMs, mtimeMs } = this.stat;
    const fingerprint = fingerprintOf(this.#head, this.#tail);
    const cursor = {
      version: versionOf(this.stat),
      modifiedAt: Math.floor(mtimeMs),
      offset,
      size,
      inode,
      line,
      fingerprint,
      midLine,
    };
    return birthtimeMs > 0 ? { ...cursor, createdAt: Math.floor(birthtimeMs) } : cursor;
  }

  #sampleBefore(end: number): Promise<Buffer> {
    const length = Math.min(end, SAMPLE_BYTES);
    return this.#read(end - length, length);
  }

  async #read(position: number, length: number): Promise<Buffer> {
    const buffer = Buffer.alloc(length);
    return length === 0 ? buffer : buffer.subarray(0, (await this.handle.read(buffer, 0, length, position)).bytesRead);
  }
}
