// What the settings and the launcher add to `status`, and what `top` costs beside `watch` while nothing happens.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { createBirpc } from "birpc";
import { ClaudeSession } from "../../../test/builders/claude.mjs";
import { write } from "../../../test/builders/files.mjs";
import { endStandIns } from "../../../test/builders/processes.mjs";
import { against, compare, report, reportRatio, run } from "../measure.mjs";

const CLI = path.resolve("dist/cli.js");
const LIVE = 20;

/** Has the worker write its launcher and its copy of the settings, as it does for an editor. */
async function noteEditor(env) {
  const settings = { "contextRing.prices": { "house-model": { input: 1, output: 5 } } };
  const dataFolder = path.join(env.HOME, ".config", "Code");
  const others = Object.fromEntries(Array.from({ length: 300 }, (_, index) => [`other.setting${index}`, "a value"]));
  write(path.join(dataFolder, "User", "settings.json"), { ...others, ...settings });
  write(path.join(env.HOME, ".config", "context-ring", "config.json"), { "stall.jobMinutes": 10 });
  const workerData = { configuration: { settings: {}, discover: false, agentVariables: {} }, workspaceFolders: [] };
  const worker = new Worker(path.resolve("dist/worker.js"), { workerData, env });
  const calls = createBirpc(
    { onUpdate() {} },
    { post: (message) => worker.postMessage(message), on: (listener) => worker.on("message", listener) },
  );
  await calls.noteEditor({ editor: "Code", dataFolder, settings });
  await calls.stop();
  await worker.terminate();
}

async function measureStatus(scratch, env) {
  const status =
    (command, ...args) =>
    async () => {
      const result = await run(scratch, [...command, "status", "--json", ...args], env);
      assert.deepEqual([result.json.live, result.json.problems], [LIVE, []]);
      return result;
    };
  const launcher = [path.join(env.CONTEXT_RING_STATE_DIR, "bin", "context-ring")];
  const { bare, installed, today } = await compare(
    {
      bare: status([process.execPath, CLI], "--no-config"),
      installed: status(launcher),
      today: status(launcher, "--format", "{today}"),
    },
    21,
  );
  reportRatio("status with launcher and settings", installed, bare, "ms", 1.1);
  reportRatio("The same with {today}", today, bare, "ms");
}

/** Of all its threads. */
const cpuMs = (pid) =>
  fs
    .readdirSync(`/proc/${pid}/task`)
    .reduce(
      (sum, id) => sum + Number.parseInt(fs.readFileSync(`/proc/${pid}/task/${id}/schedstat`, "utf8"), 10) / 1e6,
      0,
    );

/**
 * Both run at once, each in a pane of tmux. V8 first gets time to shrink its heap.
 * Each has a state folder of its own, or one would do the rescans for both.
 */
async function measureIdle(env) {
  const socket = path.join(env.HOME, "tmux");
  const tmux = (...args) => execFileSync("tmux", ["-S", socket, "-f", "/dev/null", ...args], { env, encoding: "utf8" });
  const pids = ["top", "watch"].map((name) => {
    const command = [process.execPath, CLI, name, "--state-dir", path.join(env.HOME, name)];
    return Number(tmux("new-session", "-dP", "-F", "#{pane_pid}", "-s", name, "-x", "160", "-y", "50", ...command));
  });
  try {
    await delay(40_000);
    const before = pids.map(cpuMs);
    await delay(120_000);
    const [top, watch] = pids.map((pid, index) => cpuMs(pid) - before[index]);
    assert.match(tmux("capture-pane", "-p", "-t", "top:"), new RegExp(`${LIVE} live`));
    report("top's idle CPU against watch's", top / watch, "×", 1.2, `${against(top, watch, "ms")} in two minutes`);
  } finally {
    tmux("kill-server");
  }
}

export async function measure({ scratch, corpus }) {
  const home = path.join(scratch, "terminal");
  const env = { PATH: process.env.PATH, HOME: home, CONTEXT_RING_STATE_DIR: path.join(home, "state") };
  const claudeDir = path.join(home, ".claude");
  fs.cpSync(corpus(1000, 1e4), claudeDir, { recursive: true });
  const yesterday = new Date(Date.now() - 24 * 3600_000);
  for (const name of fs.readdirSync(claudeDir, { recursive: true }))
    fs.utimesSync(path.join(claudeDir, name), yesterday, yesterday);
  try {
    for (let count = 0; count < LIVE; count++)
      await new ClaudeSession(claudeDir, { clock: Date.now() - 3600_000 }).turn(50_000).run();
    await noteEditor(env);
    await run(scratch, [process.execPath, CLI, "sessions", "--json"], env);
    await measureStatus(scratch, env);
    await measureIdle(env);
  } finally {
    await endStandIns();
  }
}
