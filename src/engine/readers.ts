import os from "node:os";
import { Worker } from "node:worker_threads";
import type { Entry } from "../indexer/read";
import type { Helpers } from "../indexer/root-index";
import type { Root } from "./roots";

/** Below this, threads take longer to start than they save. */
const WORTH_THREADS_BYTES = 64 * 2 ** 20;
const MAX_THREADS = 4;
/** A thread has its next files at hand while its last answer travels. */
const JOBS_PER_THREAD = 4;

export interface ReaderSetup {
  agentId: string;
  root: string;
}
export interface ReaderJob {
  path: string;
  previous: Entry | undefined;
}
/** Jobs are answered in order; `entry` is missing if the read failed. */
export type ReaderReply = "progress" | { entry?: Entry };

class Reader {
  readonly jobs: { onProgress: () => void; resolve(entry: Entry | undefined): void }[] = [];
  readonly thread: Worker;
  hasEnded = false;

  constructor(script: string, workerData: ReaderSetup) {
    // Nearly all that a reader allocates is garbage by the next line, so a small nursery costs nothing.
    this.thread = new Worker(script, { workerData, resourceLimits: { maxYoungGenerationSizeMb: 8 } })
      .on("message", (reply: ReaderReply) => {
        if (reply !== "progress") this.jobs.shift()?.resolve(reply.entry);
        for (const job of this.jobs) job.onProgress();
      })
      .on("error", (error) => console.error("A reader thread failed; the scan goes on without it.", error))
      .on("exit", () => {
        this.hasEnded = true;
        for (const job of this.jobs.splice(0)) job.resolve(undefined);
      });
  }
}

/** Threads for one large scan. They also keep its work off the thread that serves live updates. */
export function hireReaders(script: string | undefined, { agent, dir }: Root, bytes: number): Helpers | undefined {
  if (script === undefined || bytes < WORTH_THREADS_BYTES) return undefined;
  const count = Math.min(MAX_THREADS, os.availableParallelism());
  const readers = Array.from({ length: count }, () => new Reader(script, { agentId: agent.id, root: dir }));
  return {
    capacity: count * JOBS_PER_THREAD,
    read: ({ path, onProgress = () => {} }, previous) =>
      new Promise((resolve) => {
        const free = readers.filter(({ hasEnded, jobs }) => !hasEnded && jobs.length < JOBS_PER_THREAD);
        const [reader] = free.sort((a, b) => a.jobs.length - b.jobs.length);
        if (!reader) return resolve(undefined);
        reader.jobs.push({ onProgress, resolve });
        reader.thread.postMessage({ path, previous } satisfies ReaderJob);
      }),
    dismiss: () => {
      for (const { thread } of readers) void thread.terminate();
    },
  };
}
