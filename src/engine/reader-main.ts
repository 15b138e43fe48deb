// The entry point of a thread that `readers.ts` starts.
import { on } from "node:events";
import { parentPort, workerData } from "node:worker_threads";
import { agents } from "../agents";
import { openBlocking } from "../index/file";
import { Layout } from "../index/layout";
import { readTranscript } from "../index/read";
import { SECOND } from "../model/time";
import type { ReaderJob, ReaderReply, ReaderSetup } from "./readers";

async function serve({ agentId, root }: ReaderSetup): Promise<void> {
  const agent = agents.find(({ id }) => id === agentId);
  if (!agent || !parentPort) throw new Error("This script only runs as a reader thread.");
  const layout = new Layout(root, agent.format);
  let repliedAt = performance.now();
  const reply = (message: ReaderReply) => {
    repliedAt = performance.now();
    parentPort?.postMessage(message);
  };
  const onProgress = () => performance.now() - repliedAt > SECOND && reply("progress");

  for await (const [job] of on(parentPort, "message")) {
    const { path, previous }: ReaderJob = job;
    const source = layout.sourceAt(path);
    // The scan reads a file that failed here once more by itself, and so learns and reports the cause.
    const entry =
      source && (await readTranscript({ ...source, onProgress, open: openBlocking }, previous).catch(() => undefined));
    reply(entry ? { entry } : {});
  }
}

void serve(workerData);
