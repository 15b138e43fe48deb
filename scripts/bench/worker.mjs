// The worker, started as the editor starts it.
import { EventEmitter, once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { Worker } from "node:worker_threads";
import { createBirpc } from "birpc";

export function startWorker(scratch, corpus, agent = "claude") {
  const stateDir = fs.mkdtempSync(path.join(scratch, "state-"));
  const workerData = {
    configuration: { settings: { [`${agent}.dirs`]: [corpus] }, discover: false, agentVariables: {} },
    workspaceFolders: [],
  };
  const thread = new Worker(path.resolve("dist/worker.js"), {
    workerData,
    env: { HOME: scratch, CONTEXT_RING_STATE_DIR: stateDir },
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

export const bytesRead = () => Number(/rchar: (\d+)/.exec(fs.readFileSync("/proc/self/io", "utf8"))[1]);
