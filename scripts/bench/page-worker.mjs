// node page-worker.mjs SCRATCH CLAUDE_DIR KEY: what the worker does for a page, in a process whose memory can be measured.
import assert from "node:assert/strict";
import { startWorker } from "./worker.mjs";

const JUMPS = 50;

const [scratch, corpus, key] = process.argv.slice(2);
const { calls, until, stop } = startWorker(scratch, corpus);
await until(({ status }) => status?.isStarting === false);
await calls.rescan("force");

async function timed(work) {
  const startedAt = performance.now();
  return [await work(), performance.now() - startedAt];
}

const [{ rowCount }, readMs] = await timed(() => calls.readPage({ key }));
const jumpsMs = [];
for (let jump = 0; jump < JUMPS; jump++) {
  const start = Math.floor((((jump * 31) % JUMPS) / JUMPS) * (rowCount - 40));
  const [rows, ms] = await timed(() => calls.pageRows({ key }, start, start + 40));
  assert(rows.some(({ text }) => text?.includes("handler(request)")));
  jumpsMs.push(ms);
}
const { fills } = await calls.pageTimeline({ key });
await calls.pageBreakdown({ key });
await calls.pageFiles({ key });
await stop();
console.log(JSON.stringify({ turns: fills.length, readMs, jumpsMs }));
