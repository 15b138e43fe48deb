// The threads that share a large scan or search. `start/reader.ts` is what they run.
import os from "node:os";
import { Worker } from "node:worker_threads";
import type { ReaderPool } from "../index/scan";
import { errorMessage, type ReportProblems } from "../model/problem";
import type { RootFolder } from "./discovery";

/** Below this, threads take longer to start than they save. */
const WORTH_THREADS_BYTES = 64 * 2 ** 20;
const MAX_THREADS = 4;
/** A thread has its next files at hand while the one that gives them out is busy. */
const JOBS_PER_THREAD = 16;
const TOPIC = "reader threads";

export interface ReaderSetup {
  agentId: string;
  dir: string;
  /** Which of the reader's tasks the jobs are for. */
  task: string;
}
/** Jobs are answered in order; `result` is missing if the job failed. */
export type ReaderReply<Result = unknown> = "progress" | { result?: Result };

interface PoolOptions {
  /** About how much there is to read. */
  bytes: number;
  /** Whether the calling thread reads too, and so needs a core. */
  usesThisThread: boolean;
  script: string | undefined;
  task?: string;
}

class ReaderThread<Result> {
  readonly jobs: { onProgress(): void; resolve(result: Result | undefined): void }[] = [];
  readonly thread: Worker;
  hasEnded = false;

  constructor(script: string, workerData: ReaderSetup) {
    // Nearly all that a reader allocates is garbage by the next line, so a small nursery costs nothing.
    this.thread = new Worker(script, { workerData, resourceLimits: { maxYoungGenerationSizeMb: 8 } })
      .on("message", (reply: ReaderReply<Result>) => {
        if (reply !== "progress") this.jobs.shift()?.resolve(reply.result);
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

/** Starts threads, if there is enough to read. */
export function openReaderPool<Job, Result>(
  { bytes, usesThisThread, script, task = "index" }: PoolOptions,
  { agent, dir }: RootFolder,
  report: ReportProblems,
): ReaderPool<Job, Result> | undefined {
  const count = Math.min(MAX_THREADS, os.availableParallelism()) - Number(usesThisThread);
  if (script === undefined || bytes < WORTH_THREADS_BYTES || count === 0) return undefined;

  report(TOPIC, []);
  const readers = Array.from(
    { length: count },
    () => new ReaderThread<Result>(script, { agentId: agent.id, dir, task }),
  );
  for (const { thread } of readers) {
    thread.on("error", (error) => {
      const fix = "Reading went on without it, more slowly. If this happens again, please report it.";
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
    capacity: count * JOBS_PER_THREAD,
    usesThisThread,
    read: (job, { onProgress, signal }) =>
      new Promise((resolve) => {
        const free = readers.filter(({ hasEnded, jobs }) => !hasEnded && jobs.length < JOBS_PER_THREAD);
        const [reader] = free.sort((a, b) => a.jobs.length - b.jobs.length);
        if (!reader) return resolve(undefined);
        reader.jobs.push({ onProgress, resolve });
        // A file that hangs would hold up every job behind it.
        signal.addEventListener("abort", () => reader.retire());
        reader.thread.postMessage(job);
      }),
    close: () => {
      for (const { thread } of readers) void thread.terminate();
    },
  };
}
