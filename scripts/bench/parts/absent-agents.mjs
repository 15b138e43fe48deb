// What OpenCode, Copilot CLI, Pi and Qwen Code cost a user who has none of them: this build beside one without them.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { compare, report, reportRatio, run } from "../measure.mjs";

const ABSENT = ["opencode", "copilot", "pi", "qwen"];
const SESSIONS = 200;
/** Two runs of one build differ by about this much. */
const NOISE = 1.05;
const IDLE = { settleMs: 20_000, measureMs: 60_000 };

function buildWithout(folder) {
  fs.cpSync("src", path.join(folder, "src"), { recursive: true });
  for (const name of ["assembly", "package.json", "node_modules"])
    fs.symlinkSync(path.resolve(name), path.join(folder, name));
  const list = path.join(folder, "src", "agents", "index.ts");
  const mentions = new RegExp(`^import .+"\\./(${ABSENT.join("|")})";$|, (${ABSENT.join("|")})\\b`, "gm");
  fs.writeFileSync(list, fs.readFileSync(list, "utf8").replace(mentions, ""));
  execFileSync(process.execPath, [path.resolve("scripts/build.mjs")], { cwd: folder });
  const cli = path.join(folder, "dist", "cli.js");
  assert(!fs.readFileSync(cli, "utf8").includes("QWEN_HOME"), "The other build has the four agents too");
  return cli;
}

/** Over all of a process's threads. */
function cpuMsOf(pid) {
  const nanoseconds = (thread) => Number.parseInt(fs.readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8"), 10);
  return fs.readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => sum + nanoseconds(thread) / 1e6, 0);
}

async function idleShare(command, env) {
  const child = spawn(command[0], command.slice(1), { env, stdio: "ignore" });
  const ended = once(child, "exit");
  await delay(IDLE.settleMs);
  const before = cpuMsOf(child.pid);
  await delay(IDLE.measureMs);
  const usedMs = cpuMsOf(child.pid) - before;
  child.kill();
  await ended;
  return (100 * usedMs) / IDLE.measureMs;
}

export async function measure({ scratch, corpus }) {
  const builds = { ours: path.resolve("dist/cli.js"), without: buildWithout(path.join(scratch, "without")) };
  // Every agent's usual folder is looked for, and only Claude Code's is found.
  const variables = { HOME: fs.mkdtempSync(path.join(scratch, "home-")), CLAUDE_CONFIG_DIR: corpus(SESSIONS, 2e7) };
  const commandOf = (build, name) => {
    const state = path.join(scratch, `state-${build}`);
    return [process.execPath, builds[build], name, "--json", "--state-dir", state];
  };

  for (const [measure, name] of [
    ["listing", "sessions"],
    ["start-up", "status"],
  ]) {
    const runner = (build) => () => run(scratch, commandOf(build, name), variables);
    const { ours, without } = await compare({ ours: runner("ours"), without: runner("without") }, 21);
    reportRatio(`None of the four, ${measure}`, ours, without, "ms", NOISE);
    if (name === "sessions") reportRatio("None of the four, peak memory", ours, without, "mb", NOISE);
  }
  const [ours, without] = await Promise.all(
    Object.keys(builds).map((build) => idleShare(commandOf(build, "watch"), variables)),
  );
  const detail = `${ours.toFixed(3)}% of a core against ${without.toFixed(3)}%`;
  report("None of the four, added when idle", ours - without, "%", 0.05, detail);
}
