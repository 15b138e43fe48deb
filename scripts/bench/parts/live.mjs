// The worker, as the editor runs it, on a history in which twenty sessions are live.
import fs from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import v8 from "node:v8";
import { ClaudeSession } from "../../../test/builders/claude.mjs";
import { endStandIns } from "../../../test/builders/processes.mjs";
import { against, bytesWrittenIn, idlePercent, median, percentile, report, run, truthOf } from "../measure.mjs";
import { bytesRead, bytesReadByOtherThreads, startWorker } from "../worker.mjs";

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

/** A command reads and saves one turn. The window follows no file, so all that it reads is for that save. */
async function measureSaving(scratch, corpus, stateDir, session) {
  const settings = { follow: false, "rescan.automatic": false };
  const worker = startWorker(scratch, corpus, "claude", { stateDir, settings });
  await worker.until(({ status }) => status?.isStarting === false);
  const flags = ["--json", "--claude-dir", corpus, "--state-dir", stateDir];
  const samples = [];
  for (let tokens = 140_000; tokens < 140_005; tokens++) {
    const shown = worker.until(({ changed }) => changed.some(({ context }) => context?.tokens === tokens));
    const readBefore = bytesReadByOtherThreads();
    const written = await bytesWrittenIn(stateDir, async () => {
      session.reply(tokens);
      await Promise.all([shown, run(scratch, [process.execPath, "dist/cli.js", "sessions", ...flags])]);
    });
    samples.push({ written, read: bytesReadByOtherThreads() - readBefore });
  }
  await worker.stop();
  return { written: median(samples.map(({ written }) => written)), read: median(samples.map(({ read }) => read)) };
}

async function measureStart(scratch, corpus, stateDir) {
  const runs = [];
  for (let round = 0; round < 5; round++)
    runs.push(await run(scratch, [process.execPath, "scripts/bench/window.mjs", scratch, corpus, stateDir]));
  return { cpuMs: median(runs.map(({ json }) => json.cpuMs)), mb: median(runs.map(({ mb }) => mb)) };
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
    const append = await appendTurns(worker, live[0], 60);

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
      start: await measureStart(scratch, corpus, worker.stateDir),
      saving: await measureSaving(scratch, corpus, worker.stateDir, live[2]),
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
  const { firstMs, start, saving, append, duringRescan, largestMb, idle } = await measureLive(scratch, history());
  report("Worker start to first live figure", firstMs / peerMs, "×", 0.2, against(firstMs, peerMs, "ms"));
  report("A window starts on a saved index, CPU", start.cpuMs, " ms", 770);
  report("A window starts on a saved index, memory", start.mb, " MB", 100);
  report("Written for one turn", saving.written / 1000, " KB", 200);
  report("Read for it by another window", saving.read / 1000, " KB", 200);
  const bytes = `${append.read} bytes read, ${append.message} posted`;
  report(`Turn on a ${Math.round(largestMb)} MB file, p95`, append.p95, " ms", 100, bytes);
  report("Turn during a rebuild, p95", duringRescan.p95, " ms", 100);
  report("Idle with 20 live sessions, of a core", idle, "%", 0.5);
}
