// node window.mjs SCRATCH CORPUS STATE: starts a window's worker in a process of its own, and prints what it cost.
import { setTimeout as delay } from "node:timers/promises";
import { cpuMsOf } from "./measure.mjs";
import { startWorker } from "./worker.mjs";

const [scratch, corpus, stateDir] = process.argv.slice(2);
let worker;
const cpuMs = await cpuMsOf(async () => {
  // Without the throttle every start has its rescan, as the first window of the day does.
  worker = startWorker(scratch, corpus, "claude", { stateDir, settings: { "rescan.minIntervalSeconds": 0 } });
  await worker.until(({ status }) => status?.isStarting === false);
  // Some of a start's work can come after it has been announced.
  await delay(2000);
});
await worker.stop();
console.log(JSON.stringify({ cpuMs }));
