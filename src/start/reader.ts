// The entry point of a thread that `reader-pool.ts` starts.
import { on } from "node:events";
import { parentPort, workerData } from "node:worker_threads";
import { agents } from "../agents";
import type { ReaderReply, ReaderSetup } from "../engine/reader-pool";
import { prefilter } from "../features/search/prefilter";
import { SpendCollector } from "../features/usage/collector";
import { type EntryRequest, readEntry } from "../index/entry";
import { SECOND } from "../model/time";
import type { WorkControl } from "../system/watchdog";
import { Transcripts } from "../transcripts/transcripts";

const TASKS = {
  index: (transcripts: Transcripts, request: EntryRequest, control: WorkControl) =>
    readEntry(transcripts, request, control, () => new SpendCollector(transcripts.agent.id)),
  prefilter,
};

async function serve({ agentId, dir, task }: ReaderSetup & { task: keyof typeof TASKS }): Promise<void> {
  const agent = agents.find(({ id }) => id === agentId);
  if (!agent || !parentPort) throw new Error("This script only runs as a reader thread.");
  const transcripts = new Transcripts(agent, dir);
  let repliedAt = performance.now();
  const reply = (message: ReaderReply) => {
    repliedAt = performance.now();
    parentPort?.postMessage(message);
  };
  const options = {
    // A read here is stopped by ending the thread.
    signal: new AbortController().signal,
    onProgress: () => performance.now() - repliedAt > SECOND && reply("progress"),
    mayBlock: true,
  };

  for await (const [job] of on(parentPort, "message")) {
    // Whoever gave a job that failed here does it once more by itself, and so learns and reports the cause.
    reply({ result: await TASKS[task](transcripts, job, options).catch(() => undefined) });
  }
}

void serve(workerData);
