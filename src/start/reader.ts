// The entry point of a thread that `reader-pool.ts` or `search-prefilter.ts` starts.
import { on } from "node:events";
import { parentPort, workerData } from "node:worker_threads";
import { agents } from "../agents";
import type { ReaderReply, ReaderSetup } from "../engine/reader-pool";
import { type PrefilterSetup, prefilterUnits } from "../features/search/prefilter";
import { SpendCollector } from "../features/usage/collector";
import { readEntry } from "../index/entry";
import { SECOND } from "../model/time";
import { Transcripts } from "../transcripts/transcripts";

async function serve({ agentId, dir, prefilter }: ReaderSetup & Partial<PrefilterSetup>): Promise<void> {
  const agent = agents.find(({ id }) => id === agentId);
  if (!agent || !parentPort) throw new Error("This script only runs as a reader thread.");
  const transcripts = new Transcripts(agent, dir);
  if (prefilter) return prefilterUnits(transcripts, prefilter);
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

  for await (const [request] of on(parentPort, "message")) {
    // The scan reads a transcript that failed here once more by itself, and so learns and reports the cause.
    const entry = await readEntry(transcripts, request, options, () => new SpendCollector(agentId)).catch(
      () => undefined,
    );
    reply(entry ? { entry } : {});
  }
}

void serve(workerData);
