import type { Lag } from "../model/staleness";
import { OpenFile } from "./file";
import { copyOf, type Entry, foldFrom, type Source } from "./read";

const FIRST_WINDOW_BYTES = 64 * 1024;

/**
 * Looks for turns on disk that the entry has not seen. It folds the file's end onto a copy of the entry, so a turn
 * here is exactly what it is to the indexer, and widens until it finds one that `isOldEnough` or meets the cursor.
 */
export function probeTranscript(
  source: Source,
  entry: Entry,
  isOldEnough: (at: number) => boolean,
): Promise<Lag | undefined> {
  return OpenFile.using(source, async (file) => {
    if (source.storage !== "log" || !(await file.extends(entry.cursor))) {
      const digest = source.blank();
      await foldFrom(file, 0, digest, source);
      const at = digest.facts.lastTurnAt;
      return at === null || at === entry.facts.lastTurnAt ? undefined : { firstTurnAt: at, newestTurnAt: at };
    }

    for (let window = FIRST_WINDOW_BYTES; ; window *= 4) {
      const from = Math.max(entry.cursor.offset, file.stat.size - window);
      const digest = copyOf(entry);
      let firstTurnAt: number | undefined;
      const onTurn = (at: number) => {
        firstTurnAt ??= at;
      };
      await foldFrom(file, from, digest, { ...source, listener: { onTurn } });
      if (from > entry.cursor.offset && (firstTurnAt === undefined || !isOldEnough(firstTurnAt))) continue;
      return firstTurnAt === undefined
        ? undefined
        : { firstTurnAt, newestTurnAt: digest.facts.lastTurnAt ?? firstTurnAt };
    }
  });
}
