import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";

export const percentile = (values, share) => values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];
export const median = (values) => percentile(values, 0.5);

/** Of this process, with its threads. */
export async function cpuMsOf(work) {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

/** Of a core, over a minute. It first lets V8 finish shrinking its heap. */
export async function idlePercent() {
  await delay(30_000);
  return (100 * (await cpuMsOf(() => delay(60_000)))) / 60_000;
}

export const truthOf = (corpus) => JSON.parse(fs.readFileSync(path.join(corpus, "truth.json"), "utf8"));

export const filesIn = (folder) =>
  fs
    .readdirSync(folder, { recursive: true })
    .map((name) => ({ file: path.join(folder, name), stat: fs.statSync(path.join(folder, name)) }))
    .filter(({ stat }) => stat.isFile());

export const bytesIn = (files) => files.reduce((sum, { stat }) => sum + stat.size, 0);

/** The size of the files in a folder that the work makes or replaces. */
export async function bytesWrittenIn(folder, work) {
  const before = new Map(filesIn(folder).map(({ file, stat }) => [file, stat.mtimeMs]));
  await work();
  return bytesIn(filesIn(folder).filter(({ file, stat }) => before.get(file) !== stat.mtimeMs));
}

/** Whole-process wall time and peak memory. Output goes to a file, so that reading it takes no core from the run. */
export async function run(scratch, [program, ...args], variables = {}) {
  const outputFile = path.join(scratch, "output.json");
  const output = fs.openSync(outputFile, "w");
  const env = { PATH: process.env.PATH, HOME: scratch, ...variables };
  const startedAt = performance.now();
  const child = spawn("/usr/bin/time", ["-f", "%M", "-o", `${outputFile}.kb`, program, ...args], {
    env,
    stdio: ["ignore", output, "inherit"],
  });
  const [code] = await once(child, "exit");
  const ms = performance.now() - startedAt;
  fs.closeSync(output);
  assert.equal(code, 0, `${program} failed`);
  return {
    ms,
    mb: Number(fs.readFileSync(`${outputFile}.kb`, "utf8")) / 1024,
    json: JSON.parse(fs.readFileSync(outputFile, "utf8")),
  };
}

/** Runs `sessions --json`, and checks every answer. */
export async function listSessions(scratch, corpus, { cold, truth = truthOf(corpus) }) {
  const state = path.join(scratch, "state");
  if (cold) fs.rmSync(state, { recursive: true, force: true });
  const { json, ...cost } = await run(scratch, [
    process.execPath,
    "dist/cli.js",
    "sessions",
    "--json",
    "--claude-dir",
    corpus,
    "--state-dir",
    state,
  ]);
  assert.deepEqual([json.problems, json.sessions.length], [[], Object.keys(truth).length]);
  for (const session of json.sessions) {
    const found = {
      ...session,
      tokens: session.context.tokens,
      subagents: session.subagents.length,
      file: path.relative(session.home, session.transcript),
    };
    for (const [key, value] of Object.entries(truth[session.id]))
      assert.equal(found[key], value, `${key} of ${session.id}`);
  }
  return cost;
}

export function report(measure, value, unit, target, detail = "") {
  const verdict = target === undefined ? "" : `${value <= target ? "meets" : "MISSES"} ${target}`;
  console.log(
    `${measure.padEnd(44)}${`${Number(value.toPrecision(3))}${unit}`.padStart(10)}  ${verdict.padEnd(12)}${detail}`,
  );
}
export const against = (ours, theirs, unit) => `${Math.round(ours)} ${unit} against ${Math.round(theirs)} ${unit}`;

/** Runs the contenders in turn, round after round, and gives each one's median cost. The first round only fills caches. */
export async function compare(contenders, rounds = 7) {
  const runs = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round <= rounds; round++)
    for (const [name, runOnce] of Object.entries(contenders)) {
      const { ms, mb } = await runOnce();
      if (round > 0) runs[name].push({ ms, mb });
    }
  const medianOf = (costs) => ({ ms: median(costs.map(({ ms }) => ms)), mb: median(costs.map(({ mb }) => mb)) });
  return Object.fromEntries(Object.entries(runs).map(([name, costs]) => [name, medianOf(costs)]));
}

/** Reports one cost as a multiple of another. `key` is "ms" or "mb". */
export const reportRatio = (measure, ours, theirs, key, target) =>
  report(measure, ours[key] / theirs[key], "×", target, against(ours[key], theirs[key], key === "mb" ? "MB" : "ms"));
