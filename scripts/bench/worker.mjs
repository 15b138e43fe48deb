// The worker, started as the editor starts it.
import { EventEmitter, once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { Worker } from "node:worker_threads";
import { createBirpc } from "birpc";

export function startWorker(scratch, corpus, agent = "claude", options = {}) {
  const { stateDir = fs.mkdtempSync(path.join(scratch, "state-")), settings, variables } = options;
  const workerData = {
    configuration: {
      settings: { [`${agent}.dirs`]: [corpus], ...settings },
      discover: false,
      withHosts: true,
      agentVariables: {},
    },
    workspaceFolders: [],
  };
  const thread = new Worker(path.resolve("dist/worker.js"), {
    workerData,
    env: { HOME: scratch, CONTEXT_RING_STATE_DIR: stateDir, ...variables },
  });
  const updates = new EventEmitter();
  const port = {
    post: (message) => thread.postMessage(message),
    on: (listener) => thread.on("message", listener),
    timeout: -1,
  };
  const calls = createBirpc({ onUpdate: (update) => void updates.emit("update", update) }, port);
  return {
    calls,
    stateDir,
    async until(matches) {
      for (;;) {
        const [update] = await once(updates, "update");
        if (matches(update)) return update;
      }
    },
    stop: () => calls.stop().then(() => thread.terminate()),
  };
}

const readBy = (task) => Number(/rchar: (\d+)/.exec(fs.readFileSync(`${task}/io`, "utf8"))[1]);

export const bytesRead = () => readBy("/proc/self");

/** The process's own count takes in what the benchmark reads, and what its children did once they have ended. */
export const bytesReadByOtherThreads = () =>
  fs
    .readdirSync("/proc/self/task")
    .filter((id) => Number(id) !== process.pid)
    .reduce((sum, id) => sum + readBy(`/proc/self/task/${id}`), 0);
