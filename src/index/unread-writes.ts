// Notices an agent that has moved its conversations to files that we do not read, where no decoder could tell.
import type { Problem } from "../model/problem";
import { DAY, MINUTE } from "../model/time";
import type { Source, Stamp } from "../transcripts/source";
import { stampFiles } from "../transcripts/stats";

/** An agent that still writes transcripts does so within this time of its other files. */
const SAME_TURN_MS = 10 * MINUTE;
/** Smaller files are pointers and the like, which an agent writes when it starts. */
const LEAST_BYTES = 400;

/** `clues` are a listing's. `units` are tried in order, so those that were active last should be first. */
export async function unreadWrites(source: Source, clues: string[], units: () => string[]): Promise<Problem[]> {
  const isFresh = (stamp: Stamp | "gone"): stamp is Stamp =>
    stamp !== "gone" && stamp.size >= LEAST_BYTES && Math.abs(Date.now() - stamp.modifiedAt) < DAY;
  const [newest] = [...(await stampFiles(clues, () => {}))]
    .flatMap(([path, stamp]) => (isFresh(stamp) ? { path, at: stamp.modifiedAt } : []))
    .sort((a, b) => b.at - a.at);
  if (!newest) return [];

  const all = units();
  for (const some of [all.slice(0, 16), all.slice(16)]) {
    const stamps = [...(await source.stamps(some, () => {})).values()];
    if (stamps.some((stamp) => stamp !== "gone" && stamp.modifiedAt > newest.at - SAME_TURN_MS)) return [];
  }
  return [
    {
      code: "format-drift",
      path: newest.path,
      message:
        "This was written lately, but no transcript that we can read was. Sessions may be missing or out of date.",
      fix: "Update Context Ring. If it is current, and the agent has been used, its format has moved: please report it.",
      affectsFigures: true,
    },
  ];
}
