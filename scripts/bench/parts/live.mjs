// The worker, as the editor runs it, on a history in which twenty sessions are live.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import v8 from "node:v8";
import { ClaudeSession } from "../../../test/builders/claude.mjs";
import { endStandIns } from "../../../test/builders/processes.mjs";
import { against, idlePercent, median, percentile, report, truthOf } from "../measure.mjs";
import { bytesRead, startWorker } from "../worker.mjs";

const LIVE = 20;

async function appendTurns(worker, session, count) {
  const samples = [];
  for (let turn = 0; turn < count; turn++) {
    const tokens = 30_000 + Math.floor(Math.random() * 100_000);
    const [startedAt, readBefore] = [performance.now(), bytesRead()];
    session.reply(tokens);
    const update = await worker.until(({ changed }) =>
      changed.some(({ context, id }) => id === session.id && context.tokens === tokens),
    );
    samples.push({
      ms: performance.now() - startedAt,
      read: bytesRead() - readBefore,
      message: v8.serialize(update).length,
    });
    await delay(150);
  }
  const of = (key) => samples.map((sample) => sample[key]);
  return { p95: percentile(of("ms"), 0.95), read: median(of("read")), message: median(of("message")) };
}

async function measureLive(scratch, corpus) {
  const files = Object.entries(truthOf(corpus)).map(([id, { file }]) => ({
    id,
    file: path.join(corpus, file),
    size: fs.statSync(path.join(corpus, file)).size,
  }));
  const [largest, ...rest] = files.sort((a, b) => b.size - a.size);
  const spread = rest.filter((_, rank) => rank % Math.floor(rest.length / LIVE) === 0).slice(1, LIVE);
  const live = await Promise.all(
    [largest, ...spread].map(({ id, file }) => new ClaudeSession(corpus, { id, file }).run()),
  );
  try {
    const firsts = [];
    for (let round = 0; round < 5; round++) {
      const startedAt = performance.now();
      const worker = startWorker(scratch, corpus);
      await worker.until(({ changed }) => changed.some(({ live, context }) => live && context.tokens));
      firsts.push(performance.now() - startedAt);
      await worker.stop();
    }

    const worker = startWorker(scratch, corpus);
    await worker.until(({ status }) => status?.isStarting === false);
    await delay(5000);
    const [root] = fs.readdirSync(path.join(worker.stateDir, "roots"));
    const savedAt = () => fs.statSync(path.join(worker.stateDir, "roots", root, "index.v2.json")).mtimeMs;
    const before = savedAt();
    const append = await appendTurns(worker, live[0], 60);
    assert.equal(savedAt(), before, "A turn rewrote the index");

    let isDone = false;
    const rebuilding = (async () => {
      while (!isDone) await worker.calls.rescan("rebuild");
    })();
    const duringRescan = await appendTurns(worker, live[1], 40);
    isDone = true;
    await rebuilding;

    const idle = await idlePercent();
    await worker.stop();
    return {
      firstMs: median(firsts),
      append,
      duringRescan,
      largestMb: largest.size / 1e6,
      idle,
    };
  } finally {
    for (const { pointerFile } of live) fs.rmSync(pointerFile);
    for (const { file, size } of [largest, ...spread]) fs.truncateSync(file, size);
    await endStandIns();
  }
}

export async function measure({ scratch, history, peer }) {
  const runs = [];
  for (let round = 0; round < 5; round++)
    runs.push(await peer(["claude", "session"], { CLAUDE_CONFIG_DIR: history() }));
  const peerMs = median(runs.map(({ ms }) => ms));
  const { firstMs, append, duringRescan, largestMb, idle } = await measureLive(scratch, history());
  report("Worker start to first live figure", firstMs / peerMs, "×", 0.2, against(firstMs, peerMs, "ms"));
  const bytes = `${append.read} bytes read, ${append.message} posted`;
  report(`Turn on a ${Math.round(largestMb)} MB file, p95`, append.p95, " ms", 100, bytes);
  report("Turn during a rebuild, p95", duringRescan.p95, " ms", 100);
  report("Idle with 20 live sessions, of a core", idle, "%", 0.5);
}
