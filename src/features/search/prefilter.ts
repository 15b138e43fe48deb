// Sorts one root's transcripts into those that may match and those that cannot, on several threads at once.
import os from "node:os";
import { Worker } from "node:worker_threads";
import type { ReaderSetup } from "../../engine/reader-pool";
import { NO_PROGRESS_MS, withWatchdog } from "../../system/watchdog";
import type { Transcripts } from "../../transcripts/transcripts";
import { SearchPattern } from "./pattern";
import { mayHoldMatch } from "./transcript";

/** With fewer, threads take longer to start than they save. */
const WORTH_THREADS_UNITS = 200;
const MAX_THREADS = 4;
const [NEXT_UNIT, CANDIDATES, THREADS_BEGUN] = [0, 1, 2];

/** Its arrays are shared by the threads. */
export interface Prefilter {
  text: string;
  tools: boolean;
  units: string[];
  /** The work stops after this many that may match. */
  mostCandidates: number;
  counters: Int32Array;
  /** For each unit, 1 once it is known to hold no match. */
  ruledOut: Uint8Array;
}

export type PrefilterSetup = ReaderSetup & { prefilter: Prefilter };

/** Takes units until none is left. One that cannot be read is not ruled out, so the search will name the cause. */
export function prefilterUnits(transcripts: Transcripts, prefilter: Prefilter): Promise<void> {
  const { text, tools, units, mostCandidates, counters, ruledOut } = prefilter;
  const pattern = new SearchPattern(text, tools);
  Atomics.add(counters, THREADS_BEGUN, 1);
  return withWatchdog(NO_PROGRESS_MS, async ({ signal, onProgress }) => {
    const options = { signal, onProgress, mayBlock: true };
    while (Atomics.load(counters, CANDIDATES) <= mostCandidates) {
      const index = Atomics.add(counters, NEXT_UNIT, 1);
      const unit = units[index];
      if (unit === undefined) return;
      if (await mayHoldMatch(transcripts, unit, pattern, options).catch(() => true))
        Atomics.add(counters, CANDIDATES, 1);
      else Atomics.store(ruledOut, index, 1);
    }
  }).catch(() => {});
}

/** The units that are known to hold no match. `script` is the reader threads'. */
export async function ruleOut(
  transcripts: Transcripts,
  task: Pick<Prefilter, "text" | "tools" | "units" | "mostCandidates">,
  script: string | undefined,
): Promise<string[]> {
  const { agent, dir, source } = transcripts;
  const prefilter = {
    ...task,
    counters: new Int32Array(new SharedArrayBuffer(3 * Int32Array.BYTES_PER_ELEMENT)),
    ruledOut: new Uint8Array(new SharedArrayBuffer(task.units.length)),
  };
  const workerData: PrefilterSetup = { agentId: agent.id, dir, prefilter };
  // Each thread would load a database's engine and read its log.
  const isWorthThreads = script !== undefined && source.mayHold && task.units.length >= WORTH_THREADS_UNITS;
  const threads = isWorthThreads
    ? Array.from({ length: Math.min(MAX_THREADS, os.availableParallelism()) - 1 }, () => {
        return new Worker(script, { workerData, resourceLimits: { maxYoungGenerationSizeMb: 4 } });
      })
    : [];
  // A thread that fails rules nothing out, and what it had taken is read here later.
  const ends = threads.map((thread) => new Promise((end) => thread.on("error", end).on("exit", end)));

  await prefilterUnits(transcripts, prefilter);
  const count = (counter: number) => Atomics.load(prefilter.counters, counter);
  if (count(CANDIDATES) <= task.mostCandidates && count(THREADS_BEGUN) > 1) await Promise.all(ends);
  for (const thread of threads) void thread.terminate();
  return task.units.filter((_, index) => Atomics.load(prefilter.ruledOut, index) === 1);
}
