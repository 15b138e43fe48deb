import { Decompress } from "fzstd";
import type { Digest, FoldListener, Storage, Transcript, TranscriptFormat } from "../agents/agent";
import { mayBeHalfWritten } from "../model/json-line";
import { type Cursor, type Open, OpenFile, RewrittenError } from "./file";
import { LineSplitter } from "./lines";

const ATTEMPTS = 3;

export interface Entry extends Transcript {
  cursor: Cursor;
}

/** A transcript file, and how to read it. */
export interface Source {
  path: string;
  storage: Storage;
  format: TranscriptFormat;
  /** Called each time that reading starts from the first byte. */
  blank(): Digest;
  listener?: FoldListener;
  onProgress?(): void;
  open?: Open;
}

/** A digest is saved as JSON, and this is quicker than `structuredClone`. */
export const copyOf = ({ facts, memo }: Digest): Digest => JSON.parse(JSON.stringify({ facts, memo }));

/** Folds from an offset to the end of the file into `digest`. */
export async function foldFrom(file: OpenFile, from: number, digest: Digest, source: Source): Promise<Cursor> {
  const splitter = new LineSplitter();
  const fold = source.format.fold(digest, source.listener);
  const unzip = new Decompress((bytes) => fold.push(splitter.push(Buffer.from(bytes))));

  for await (const chunk of file.chunks(from)) {
    if (source.storage === "log") fold.push(splitter.push(chunk));
    else if (source.storage === "document") splitter.hold(chunk);
    else unzip.push(Uint8Array.from(chunk));
    source.onProgress?.();
  }
  if (source.storage === "zstd-log") unzip.push(new Uint8Array(), true);

  // A last line with no newline is either half written, and waits for the rest, or a whole record.
  const { pendingBytes } = splitter;
  const rest = splitter.rest();
  const isWhole = source.storage !== "log" || !mayBeHalfWritten(rest);
  if (isWhole && pendingBytes > 0) fold.push([rest]);
  fold.finish();
  return file.cursorAt(file.stat.size - (isWhole ? 0 : pendingBytes), isWhole && pendingBytes > 0);
}

/** Reads what is new since `previous`, or everything if the file is no longer the one that was read. */
export async function readTranscript(source: Source, previous?: Entry, attemptsLeft = ATTEMPTS): Promise<Entry> {
  try {
    return await OpenFile.using(source, async (file) => {
      const resumes = previous && source.storage === "log" && (await file.resumes(previous.cursor));
      const digest = resumes ? copyOf(previous) : source.blank();
      const cursor = await foldFrom(file, resumes ? previous.cursor.offset : 0, digest, source);
      // The copy lets go of the lines that the digest's strings were cut from.
      return { path: source.path, ...copyOf(digest), cursor };
    });
  } catch (error) {
    if (!(error instanceof RewrittenError) || attemptsLeft === 1) throw error;
    return readTranscript(source, undefined, attemptsLeft - 1);
  }
}
