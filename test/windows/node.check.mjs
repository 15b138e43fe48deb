// Runs under Windows Node, and knows the product only by the CLI's output and the worker's protocol.
import assert from "node:assert/strict";
import { execSync, spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import { test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { createBirpc } from "birpc";
import { ClaudeSession } from "../builders/claude.mjs";
import { CodexThread } from "../builders/codex.mjs";
import { write } from "../builders/files.mjs";
import { GeminiChat } from "../builders/gemini.mjs";
import { CLI, run, scratchHome, until } from "./rig.mjs";

assert.equal(process.platform, "win32");
const HOUR = 3_600_000;
/** libuv's flag for opening a file that nobody else may open. */
const EXCLUSIVE = 0x10000000;

const tokensById = (sessions) => Object.fromEntries(sessions.map(({ id, context }) => [id, context.tokens]));

function rootState({ state }) {
  const roots = path.join(state, "roots");
  return path.join(roots, fs.readdirSync(roots)[0]);
}

function watching(t, { env }) {
  const child = spawn(process.execPath, [CLI, "watch", "--json"], { env });
  t.after(() => child.kill());
  const sessions = new Map();
  readline.createInterface(child.stdout).on("line", (line) => {
    const { event, session } = JSON.parse(line);
    if (event === "removed") sessions.delete(session.id);
    else sessions.set(session.id, session);
  });
  return () => tokensById([...sessions.values()]);
}

test("the CLI lists each agent's sessions, and the same from the saved index", async () => {
  const world = scratchHome();
  const claude = new ClaudeSession(world.claudeDir, { cwd: "C:\\work\\app" }).turn(50_000);
  const codex = new CodexThread(world.codexDir).turn(60_000);
  new GeminiChat(path.join(world.home, ".gemini")).turn(70_000);
  const { sessions, problems } = await world.json("sessions");
  assert.deepEqual(problems, []);
  assert.deepEqual(sessions.map(({ agent }) => agent).sort(), ["claude", "codex", "gemini"]);
  assert.deepEqual([tokensById(sessions)[claude.id], tokensById(sessions)[codex.id]], [50_000, 60_000]);
  assert.deepEqual(tokensById((await world.json("sessions", "--cached")).sessions), tokensById(sessions));
});

test("a rescan is refused while the lock is fresh, and takes over a stale one", async () => {
  const world = scratchHome();
  new ClaudeSession(world.claudeDir).turn(9000);
  assert.equal((await world.json("rescan")).outcome, "scanned");
  assert.equal((await world.json("rescan")).outcome, "throttled");
  const lock = path.join(rootState(world), "lock");
  fs.mkdirSync(lock);
  const refresher = setInterval(() => fs.utimesSync(lock, new Date(), new Date()), 500);
  const refused = await world.json("rescan", "--force").finally(() => clearInterval(refresher));
  assert.equal(refused.outcome, "locked");
  fs.utimesSync(lock, new Date(Date.now() - HOUR), new Date(Date.now() - HOUR));
  assert.equal((await world.json("rescan", "--force")).outcome, "scanned");
  assert.equal(fs.existsSync(lock), false);
});

test("a rescan waits for a reader of the index, and names one that never lets go", async () => {
  const world = scratchHome();
  const session = new ClaudeSession(world.claudeDir).turn(9000);
  await world.json("rescan");
  const folder = rootState(world);
  const index = fs.readdirSync(folder).find((name) => name.startsWith("index"));
  const reader = fs.openSync(path.join(folder, index), "r");
  session.turn(20_000);
  const refused = await world.json("rescan", "--force");
  assert.equal(refused.outcome, "failed");
  assert.match(JSON.stringify(refused), /another program keeps .* open/);

  const rescan = world.json("rescan", "--force");
  const hasDraft = () =>
    fs.readdirSync(path.join(folder, "desks"), { recursive: true }).some((name) => name.endsWith(".tmp"));
  await until(hasDraft, true);
  await delay(200);
  fs.closeSync(reader);
  assert.equal((await rescan).outcome, "scanned");
  assert.deepEqual(tokensById((await world.json("sessions", "--cached")).sessions), { [session.id]: 20_000 });
});

// Wine does not enforce byte-range locks. An exclusive handle gives the same error.
test("a quiet Codex session is live for as long as its lock is held", async () => {
  const world = scratchHome();
  const lock = new CodexThread(world.codexDir, { clock: Date.now() - HOUR }).turn(20_000).leaveLock();
  const verdict = async () => (await world.json("sessions")).sessions.map(({ liveness, live }) => [liveness, live]);
  const holder = fs.openSync(lock, fs.constants.O_RDWR | EXCLUSIVE);
  assert.deepEqual(await verdict(), [["alive", true]]);
  fs.closeSync(holder);
  assert.deepEqual(await verdict(), [["unknown", false]]);
  fs.rmSync(lock);
  assert.deepEqual(await verdict(), [["dead", false]]);
});

test("an ended process is dead, another PC's is unknown, and the current folder's powershell.exe is not run", async () => {
  const world = scratchHome();
  // Node would answer PowerShell's flags with an error, which would be among the problems.
  fs.copyFileSync(process.execPath, path.join(world.home, "powershell.exe"));
  const pointed = (pid, host) =>
    new ClaudeSession(world.claudeDir).turn(9000).point(pid, { pidDomain: `win32:${host.toLowerCase()}` });
  const all = [pointed(2_000_000, os.hostname()), pointed(2_000_004, "other-pc"), pointed(process.pid, os.hostname())];
  const { sessions, problems } = await world.json("sessions");
  const [gone, elsewhere, running] = all.map(({ id }) => sessions.find((session) => session.id === id));
  assert.deepEqual([gone.liveness, elsewhere.liveness, running.live, problems], ["dead", "unknown", true, []]);
});

test("watch follows a new session, its next turn and its removal", async (t) => {
  const world = scratchHome();
  const first = new ClaudeSession(world.claudeDir).turn(9000);
  const shown = watching(t, world);
  await until(shown, { [first.id]: 9000 });
  const second = new ClaudeSession(world.claudeDir, { cwd: "C:\\other" }).turn(10_000);
  await until(shown, { [first.id]: 9000, [second.id]: 10_000 });
  second.turn(30_000);
  fs.rmSync(first.file);
  await until(shown, { [second.id]: 30_000 });
});

test("watch follows a writer that keeps its file open, while the file's time stands still", async (t) => {
  const world = scratchHome();
  const thread = new CodexThread(world.codexDir).turn(20_000);
  const handles = [fs.openSync(thread.leaveLock(), fs.constants.O_RDWR | EXCLUSIVE), fs.openSync(thread.file, "r+")];
  t.after(() => handles.map((handle) => fs.closeSync(handle)));
  const [rollout, frozenAt] = [handles[1], new Date(Date.now() - HOUR)];
  fs.futimesSync(rollout, frozenAt, frozenAt);
  thread.raw = (text) => {
    fs.writeSync(rollout, text, fs.fstatSync(rollout).size);
    fs.futimesSync(rollout, frozenAt, frozenAt);
    return thread;
  };
  const shown = watching(t, world);
  await until(shown, { [thread.id]: 20_000 });
  for (const tokens of [30_000, 40_000]) {
    thread.turn(tokens);
    await until(shown, { [thread.id]: tokens });
  }
});

test("the worker places every spelling of a folder in the workspace, rescans and stops", async (t) => {
  const world = scratchHome();
  const app = path.join(world.home, "app");
  write(path.join(app, ".git", "HEAD"), "");
  const spellings = [app, `\\\\?\\${app}`, app[0].toLowerCase() + app.slice(1), app.replaceAll("\\", "/")];
  const threads = [...spellings, "D:\\elsewhere"].map((cwd) => new CodexThread(world.codexDir, { cwd }).turn(20_000));
  const configuration = { settings: { "codex.dirs": [world.codexDir] }, discover: false, agentVariables: {} };
  const workerData = { configuration, workspaceFolders: [spellings[2]] };
  const worker = new Worker(path.resolve("dist/worker.js"), { workerData, env: world.env });
  t.after(() => worker.terminate());
  const placed = new Map();
  const onUpdate = ({ changed }) => {
    for (const { id, project, inWorkspace } of changed) placed.set(id, [project, inWorkspace]);
  };
  const calls = createBirpc(
    { onUpdate },
    { post: (message) => worker.postMessage(message), on: (listener) => worker.on("message", listener) },
  );
  await until(
    () => threads.map(({ id }) => placed.get(id)),
    [...spellings.map(() => [app, true]), ["D:\\elsewhere", false]],
  );
  await until(async () => (await calls.rescan("force")).outcome, "scanned");
  await calls.stop();
  assert.equal(fs.existsSync(path.join(rootState(world), "lock")), false);
});

test("Doctor faults a bridge that needs Git Bash; connecting mends it, and disconnecting restores the file", async () => {
  const world = scratchHome();
  const settingsWith = (command) => JSON.stringify({ statusLine: { type: "command", command } });
  const script = path.join(world.state, "statusline", "save.sh");
  const quoted = write(script, "").replaceAll("\\", "/").replaceAll("'", "'\\''");
  const released = `{ /bin/sh '${quoted}' || command -p cat; } 2>/dev/null | eval 'my-line' # context-ring`;
  const file = write(path.join(world.claudeDir, "settings.json"), settingsWith(released));
  const before = (await world.cli("doctor")).stdout;
  assert.match(before, /needs Git Bash/);
  assert.doesNotMatch(before, /bridge is connected/);

  await world.cli("statusline", "install");
  assert.match((await world.cli("doctor")).stdout, /bridge is connected/);
  await world.cli("statusline", "uninstall");
  assert.equal(fs.readFileSync(file, "utf8"), settingsWith("my-line"));
});

test("the uninstall hook finds the usual state folder, and removes only the bridge's files", async () => {
  const { home, env } = scratchHome();
  const usual = { env: { ...env, CONTEXT_RING_STATE_DIR: "", LOCALAPPDATA: path.join(home, "Local") } };
  await run(process.execPath, [CLI, "statusline", "install"], usual);
  const state = path.join(home, "Local", "context-ring", "Data");
  write(path.join(state, "other"), "");
  assert.deepEqual(fs.readdirSync(path.join(state, "statusline")), ["reports", "save.ps1", "save.sh"]);
  await run(process.execPath, ["dist/uninstall.js"], usual);
  assert.deepEqual(fs.readdirSync(state), ["connections", "other"]);
});

test("the shell command runs from cmd.exe in a home with an awkward name, and passes on the exit code", async (t) => {
  const { home, env: scratch } = scratchHome();
  const env = { ...scratch, LOCALAPPDATA: path.join(home, "Local") };
  fs.cpSync("dist", path.join(home, "dist"), { recursive: true });
  const workerData = { configuration: { settings: {}, discover: false, agentVariables: {} }, workspaceFolders: [] };
  // A thread's home is that of its process.
  const userProfile = process.env.USERPROFILE;
  process.env.USERPROFILE = home;
  const worker = new Worker(path.join(home, "dist", "worker.js"), { workerData, env });
  t.after(() => {
    process.env.USERPROFILE = userProfile;
    return worker.terminate();
  });
  const calls = createBirpc(
    { onUpdate() {} },
    { post: (message) => worker.postMessage(message), on: (listener) => worker.on("message", listener) },
  );
  await calls.noteEditor({ editor: "Code", dataFolder: home, settings: {} });
  const { file } = await calls.findCommandPlace();
  await calls.installCommand(file);
  const options = { env, cwd: path.dirname(file), encoding: "utf8", stdio: "pipe" };
  assert.equal(execSync('context-ring status --format "{live} live"', options), "0 live\n");
  assert.throws(() => execSync("context-ring no-such-command", options), { status: 2 });
  assert.deepEqual(await calls.uninstallCommand(), [file]);
  await calls.stop();
});
