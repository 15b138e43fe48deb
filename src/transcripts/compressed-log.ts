// A line log in Zstandard form. It is never appended to, so it is always read whole.
import { Decompress } from "fzstd";
import { errorMessage } from "../model/problem";
import { MalformedError } from "../system/errors";
import { LineSplitter } from "./lines";
import type { FileCursor, OpenFile } from "./open-file";
import type { BeginRead, ReadOptions } from "./source";

const MB = 2 ** 20;
/** Transcripts unpack to about ten times their size. */
const MAX_UNPACKED = { times: 200, leastBytes: 64 * MB };
/** The decompressor moves its whole window for each block. Zstandard's ordinary levels use at most 8 MB. */
const MAX_WINDOW_BYTES = 16 * MB;
/** Small, so that other work gets its turn while a well-packed file unpacks. */
const SLICE_BYTES = 64 * 1024;

/** fzstd neither limits nor exposes the window that a frame asks for. */
const windowBytesOf = (decompressor: Decompress): number => Reflect.get(decompressor, "s")?.w?.length ?? 0;

export async function readCompressedLog(file: OpenFile, options: ReadOptions, begin: BeginRead): Promise<FileCursor> {
  const take = begin("beginning");
  const splitter = new LineSplitter();
  const limit = Math.max(MAX_UNPACKED.leastBytes, MAX_UNPACKED.times * file.stat.size);
  let unpackedBytes = 0;
  const decompressor: Decompress = new Decompress((bytes) => {
    unpackedBytes += bytes.length;
    if (unpackedBytes > limit) throw new Error(`it unpacks to more than the limit of ${Math.round(limit / MB)} MB`);
    if (windowBytesOf(decompressor) > MAX_WINDOW_BYTES)
      throw new Error(`it was packed with a window above the limit of ${MAX_WINDOW_BYTES / MB} MB`);
    take(splitter.push(Buffer.from(bytes), options.projection));
  });
  const unpack = (bytes: Uint8Array, isLast: boolean) => {
    try {
      decompressor.push(bytes, isLast);
    } catch (error) {
      throw new MalformedError(errorMessage(error));
    }
  };

  for await (const chunk of file.chunks(0, options)) {
    for (let from = 0; from < chunk.length; from += SLICE_BYTES) {
      unpack(new Uint8Array(chunk.subarray(from, from + SLICE_BYTES)), false);
      await new Promise(setImmediate);
      options.signal.throwIfAborted();
      options.onProgress();
    }
  }
  unpack(new Uint8Array(), true);
  take([splitter.rest()]);
  return file.cursorAt();
}
