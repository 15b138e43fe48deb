import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";

export const percentile = (values, share) => values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];
export const median = (values) => percentile(values, 0.5);

export const truthOf = (corpus) => JSON.parse(fs.readFileSync(path.join(corpus, "truth.json"), "utf8"));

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
export async function listSessions(scratch, corpus, { cold }) {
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
  const truth = truthOf(corpus);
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
