// Sorts one root's transcripts into those that may match and those that cannot, on several threads at once.
import { setImmediate as nextTurn } from "node:timers/promises";
import { openReaderPool } from "../../engine/reader-pool";
import type { Root } from "../../engine/root";
import { NO_PROGRESS_MS, type WorkControl, withWatchdog } from "../../system/watchdog";
import type { Transcripts } from "../../transcripts/transcripts";
import { SearchPattern } from "./pattern";
import { mayHoldMatch } from "./transcript";

/** Finding the real sizes would take a tenth as long as the search. */
const USUAL_UNIT_BYTES = 300_000;
/** A message between threads costs as much as a small file does. */
const UNITS_PER_JOB = 16;
/** Jobs are large, so a full queue would leave a thread much to do after this one has finished. */
const SHARE_OF_QUEUE = 1 / 4;

export interface Prefilter {
  text: string;
  tools: boolean;
  units: string[];
}

let last: { query: string; pattern: SearchPattern } | undefined;

/** The units that hold no match. One that cannot be read is not among them, so the search will name the cause. */
export async function prefilter(transcripts: Transcripts, { text, tools, units }: Prefilter, control: WorkControl) {
  const query = `${tools} ${text}`;
  if (last?.query !== query) last = { query, pattern: new SearchPattern(text, tools) };
  const [{ pattern }, options, ruledOut] = [last, { ...control, mayBlock: true }, [] as string[]];
  for (const unit of units)
    if (!(await mayHoldMatch(transcripts, unit, pattern, options).catch(() => true))) ruledOut.push(unit);
  return ruledOut;
}

/** The units that are known to hold no match. It stops once more than `mostCandidates` may. */
export async function ruleOut(
  { transcripts, folder, report }: Root,
  { mostCandidates, units, ...query }: Prefilter & { mostCandidates: number },
  script: string | undefined,
): Promise<string[]> {
  // Each thread would load a database's engine and read its log.
  const bytes = transcripts.source.mayHold ? units.length * USUAL_UNIT_BYTES : 0;
  const options = { bytes, usesThisThread: true, script, task: "prefilter" };
  const pool = openReaderPool<Prefilter, string[]>(options, folder, report);
  const ruledOut: string[] = [];
  let [next, candidates] = [0, 0];

  async function work(threads: typeof pool): Promise<void> {
    while (next < units.length && candidates <= mostCandidates) {
      const job = { ...query, units: units.slice(next, next + UNITS_PER_JOB) };
      next += UNITS_PER_JOB;
      const found = await withWatchdog(NO_PROGRESS_MS, async (control) => {
        const answer = await threads?.read(job, control);
        // Reads here block, so the threads' answers get their turn first.
        if (!answer) await nextTurn();
        return answer ?? (candidates > mostCandidates ? [] : prefilter(transcripts, job, control));
      }).catch(() => []);
      ruledOut.push(...found);
      candidates += job.units.length - found.length;
    }
    if (candidates > mostCandidates) pool?.close();
  }
  await Promise.all([
    work(undefined),
    ...Array.from({ length: (pool?.capacity ?? 0) * SHARE_OF_QUEUE }, () => work(pool)),
  ]);
  pool?.close();
  return ruledOut;
}
