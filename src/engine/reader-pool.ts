import os from "node:os";
import { Worker } from "node:worker_threads";
import type { EntryRead, EntryRequest } from "../index/entry";
import type { ReaderPool } from "../index/scan";
import { errorMessage, type ReportProblems } from "../model/problem";
import type { RootFolder } from "./discovery";

/** Below this, threads take longer to start than they save. */
const WORTH_THREADS_BYTES = 64 * 2 ** 20;
const MAX_THREADS = 4;
/** A thread has its next files at hand while its last answer travels. */
const JOBS_PER_THREAD = 16;
const TOPIC = "reader threads";

export interface ReaderSetup {
  agentId: string;
  dir: string;
}
/** Jobs are answered in order; `entry` is missing if the read failed. */
export type ReaderReply = "progress" | { entry?: EntryRead };

class ReaderThread {
  readonly jobs: { onProgress(): void; resolve(entry: EntryRead | undefined): void }[] = [];
  readonly thread: Worker;
  hasEnded = false;

  constructor(script: string, workerData: ReaderSetup) {
    // Nearly all that a reader allocates is garbage by the next line, so a small nursery costs nothing.
    this.thread = new Worker(script, { workerData, resourceLimits: { maxYoungGenerationSizeMb: 8 } })
      .on("message", (reply: ReaderReply) => {
        if (reply !== "progress") this.jobs.shift()?.resolve(reply.entry);
        for (const job of this.jobs) job.onProgress();
      })
      .on("exit", () => this.retire());
  }

  /** Hands its jobs back, and restarts their watchdogs. */
  retire(): void {
    this.hasEnded = true;
    for (const job of this.jobs.splice(0)) {
      job.onProgress();
      job.resolve(undefined);
    }
  }
}

/** Starts threads for one scan, if it is large enough. With `usesThisThread` the calling thread counts as one of them. */
export function openReaderPool(
  { bytes, usesThisThread, script }: { bytes: number; usesThisThread: boolean; script: string | undefined },
  { agent, dir }: RootFolder,
  report: ReportProblems,
): ReaderPool | undefined {
  const ownReads = usesThisThread ? 1 : 0;
  const count = Math.min(MAX_THREADS, os.availableParallelism()) - ownReads;
  if (script === undefined || bytes < WORTH_THREADS_BYTES || count === 0) return undefined;

  report(TOPIC, []);
  const readers = Array.from({ length: count }, () => new ReaderThread(script, { agentId: agent.id, dir }));
  for (const { thread } of readers) {
    thread.on("error", (error) => {
      const fix = "The scan went on without it, more slowly. If this happens again, please report it.";
      report(TOPIC, [
        {
          code: "failed",
          path: dir,
          message: `A reader thread failed: ${errorMessage(error)}`,
          fix,
          affectsFigures: false,
        },
      ]);
    });
  }
  return {
    capacity: count * JOBS_PER_THREAD + ownReads,
    read: (request, { onProgress, signal }) =>
      new Promise((resolve) => {
        const free = readers.filter(({ hasEnded, jobs }) => !hasEnded && jobs.length < JOBS_PER_THREAD);
        const [reader] = free.sort((a, b) => a.jobs.length - b.jobs.length);
        if (!reader) return resolve(undefined);
        reader.jobs.push({ onProgress, resolve });
        // A file that hangs would hold up every job behind it.
        signal.addEventListener("abort", () => reader.retire());
        reader.thread.postMessage(request satisfies EntryRequest);
      }),
    close: () => {
      for (const { thread } of readers) void thread.terminate();
    },
  };
}
