// Transcripts are files. One that an older version began is read together with its calls from the store.
import fs from "node:fs/promises";
import path from "node:path";
import { type FileCursor, READ_ONLY, versionOf } from "../../transcripts/open-file";
import type { BeginRead, Cursor, ReadOptions, Source } from "../../transcripts/source";
import { isOlder } from "../shared/versions";
import { FIRST_WITH_USAGE, STORED_CALLS } from "./state";

const HEAD_BYTES = 4096;

interface JoinedCursor extends FileCursor {
  /**
   * The transcript's version when it was read. The cursor's own `version` is the one from before the store was read, so
   * that a reply written between the two reads makes the unit look changed, and its stored call is fetched next time.
   */
  fileVersion: string;
  lastCallId: number;
  /** Set if the store could not be read. */
  lacksCalls: boolean;
}

const fileCursorIn = (cursor: Cursor): Cursor => ({
  ...cursor,
  version: (cursor as Partial<JoinedCursor>).fileVersion ?? cursor.version,
});

/** The file's version, or undefined if it needs nothing from the store. */
async function versionIfOlder(file: string): Promise<string | undefined> {
  const handle = await fs.open(file, READ_ONLY);
  try {
    const [stat, head] = [await handle.stat(), Buffer.alloc(HEAD_BYTES)];
    if (stat.isFile()) await handle.read(head, 0, HEAD_BYTES, 0);
    const writer = /"copilotVersion":\s*"([^"]+)"/.exec(head.toString())?.[1] ?? null;
    return isOlder(writer, FIRST_WITH_USAGE) ? versionOf(stat) : undefined;
  } finally {
    await handle.close();
  }
}

/** The new calls come first, as one record. The decoder holds each back until the transcript has reached its time. */
export function withStoredCalls(home: string, files: Required<Source>): Source {
  async function read(unit: string, options: ReadOptions, begin: BeginRead): Promise<Cursor> {
    const version = await versionIfOlder(unit);
    if (version === undefined) return files.read(unit, options, begin);

    const from = options.from as JoinedCursor | undefined;
    const [id, afterId] = [path.basename(path.dirname(unit)), from?.lastCallId ?? 0];
    const { storedCalls } = await import("./store");
    // A store that cannot be read must not cost the conversation. The home names the cause.
    const calls = await storedCalls(home, id, afterId, options.onProgress).catch(() => undefined);
    const readWhole = () => read(unit, { ...options, from: undefined, lastBytes: undefined }, begin);
    // The calls replace the estimates that stood in for them, and so must be read in step with their lines.
    if (from?.lacksCalls && calls?.length) return readWhole();
    let lacksEarlierCalls = false;
    const cursor = await files.read(unit, { ...options, from: from && fileCursorIn(from) }, (start) => {
      const take = begin(start);
      const { line = 1, offset = 0 } = (start !== "beginning" && from) || {};
      lacksEarlierCalls = start === "beginning" && afterId > 0;
      if (calls?.length) take([{ line, offset, bytes: Buffer.from(JSON.stringify({ type: STORED_CALLS, calls })) }]);
      return take;
    });
    if (lacksEarlierCalls) return readWhole();

    const joined = { fileVersion: cursor.version, lastCallId: calls?.at(-1)?.id ?? afterId, lacksCalls: !calls };
    return { ...cursor, ...joined, version: calls && !cursor.isPaused ? version : "" };
  }

  return {
    watchPlan: files.watchPlan,
    list: (onProgress) => files.list(onProgress),
    stamps: (units, onProgress) => files.stamps(units, onProgress),
    fits: (unit, cursor) => files.fits(unit, fileCursorIn(cursor)),
    mayHold: (unit, options, test) => files.mayHold(unit, options, test),
    read,
  };
}
