import os from "node:os";
import { Worker } from "node:worker_threads";
import type { Entry } from "../index/read";
import type { Helpers } from "../index/root-index";
import { errorMessage, type Problem } from "../model/problem";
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
      .on("exit", () => {
        this.hasEnded = true;
        for (const job of this.jobs.splice(0)) job.resolve(undefined);
      });
  }
}

/** A thread that serves live updates stands aside. One with nothing else to do joins in, and saves starting another. */
export type OwnThread = "stands-aside" | "joins-in";

/** Hires threads for each of one root's large scans. */
export class Readers {
  #problem: Problem | undefined;

  constructor(
    private readonly script: string | undefined,
    private readonly root: Root,
  ) {}

  problems(): Problem[] {
    return this.#problem ? [this.#problem] : [];
  }

  hire(bytes: number, ownThread: OwnThread): Helpers | undefined {
    const { script, root } = this;
    const ownReads = ownThread === "joins-in" ? 1 : 0;
    const count = Math.min(MAX_THREADS, os.availableParallelism()) - ownReads;
    if (script === undefined || bytes < WORTH_THREADS_BYTES || count === 0) return undefined;
    this.#problem = undefined;
    const readers = Array.from({ length: count }, () => new Reader(script, { agentId: root.agent.id, root: root.dir }));
    for (const { thread } of readers) thread.on("error", (error) => this.#noteFailure(error));
    return {
      capacity: count * JOBS_PER_THREAD + ownReads,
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

  #noteFailure(error: unknown): void {
    this.#problem = {
      path: this.root.dir,
      message: `A reader thread failed: ${errorMessage(error)}`,
      fix: "The scan went on without it, more slowly. If this happens again, please report it.",
      affectsFigures: false,
    };
  }
}
