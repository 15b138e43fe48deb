import type { Lag } from "../model/staleness";
import type { WorkControl } from "../system/watchdog";
import type { ReadStart } from "../transcripts/source";
import type { Transcripts } from "../transcripts/transcripts";
import type { Entry } from "./entry";

const FIRST_LOOK_BYTES = 64 * 1024;

/**
 * Looks for turns and compactions that the entry has not seen. It decodes the transcript's end as the index would,
 * and widens until it finds one that `isOldEnough`, or meets what was already read.
 */
export async function probe(
  transcripts: Transcripts,
  entry: Entry,
  isOldEnough: (at: number) => boolean,
  control: WorkControl,
): Promise<Lag | undefined> {
  for (let lastBytes = FIRST_LOOK_BYTES; ; lastBytes *= 4) {
    let found: { start: ReadStart; first?: number | undefined; newest?: number | undefined } = { start: "beginning" };
    const options = { ...control, needs: "figures" as const, from: entry.bookmark };
    await transcripts.tail(entry.path, lastBytes, options, (start) => {
      found = { start };
      return (event) => {
        if (event.type === "turn" || event.type === "compaction") found.first ??= event.at ?? undefined;
        if (event.type === "turn" || event.type === "revision" || event.type === "compaction")
          found.newest = event.at ?? found.newest;
      };
    });

    const { start, first, newest = first } = found;
    if (start === "middle" && (first === undefined || !isOldEnough(first))) continue;
    if (first === undefined || newest === undefined) return undefined;
    if (start !== "beginning") return { firstTurnAt: first, newestTurnAt: newest };
    // The transcript was replaced, and only its end tells whether the figure still holds.
    return newest === entry.facts.figureAt ? undefined : { firstTurnAt: newest, newestTurnAt: newest };
  }
}
