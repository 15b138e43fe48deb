// What one event costs the worker when there is a great deal that it does not concern.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as delay } from "node:timers/promises";
import v8 from "node:v8";
import { ClaudeSession } from "../../../test/builders/claude.mjs";
import { GeminiChat } from "../../../test/builders/gemini.mjs";
import { endStandIns } from "../../../test/builders/processes.mjs";
import { cpuMsOf, idlePercent, median, report } from "../measure.mjs";
import { startWorker } from "../worker.mjs";

const OLD = { clock: Date.now() - 86_400_000 };
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

function writeHistory(scratch, count) {
  const home = fs.mkdtempSync(path.join(scratch, "claude-"));
  const sessions = times(count, (index) => new ClaudeSession(home, { ...OLD, cwd: `/app-${index % 50}` }).turn(9000));
  return { home, sessions };
}

async function withWorker(scratch, home, agent, use) {
  const worker = startWorker(scratch, home, agent);
  await worker.until(({ status }) => status?.isStarting === false);
  // The watcher's first walk, and the collection of start-up's garbage.
  await delay(10_000);
  return use(worker).finally(worker.stop);
}

const untilShown = (worker, { id }, matches) =>
  worker.until(({ changed }) => changed.some((session) => session.id === id && matches(session)));

async function waitAfterDeletions(scratch) {
  const { home, sessions } = writeHistory(scratch, 2300);
  const live = await new ClaudeSession(home).turn(9000).run({ status: "busy" });
  const ms = await withWorker(scratch, home, "claude", async (worker) => {
    for (const { file } of sessions.slice(0, 1000)) fs.rmSync(file);
    const startedAt = performance.now();
    live.status("waiting", { waitingFor: "permission prompt" });
    await untilShown(worker, live, ({ activity }) => activity === "waiting");
    return performance.now() - startedAt;
  });
  report("A wait, just after 1,000 deletions", ms, " ms", 200);
}

async function oldChats(scratch) {
  const home = path.join(scratch, "gemini");
  const then = new Date(OLD.clock);
  for (const { file } of times(4000, (index) => new GeminiChat(home, { ...OLD, cwd: `/app-${index % 50}` }).turn(9000)))
    fs.utimesSync(file, then, then);
  report("Idle with 4,000 old Gemini chats", await withWorker(scratch, home, "gemini", idlePercent), "%", 0.3);
}

async function watchedTurnMs(scratch, home, parent) {
  const args = ["watch", "--json", "--claude-dir", home, "--state-dir", path.join(scratch, "watch-state")];
  const watch = spawn(process.execPath, ["dist/cli.js", ...args], { env: { HOME: scratch } });
  const lines = createInterface({ input: watch.stdout });
  await delay(10_000);
  const samples = [];
  for (let turn = 0; turn < 30; turn++) {
    const startedAt = performance.now();
    parent.reply(90_000 + turn);
    while (!(await once(lines, "line"))[0].includes(`"tokens":${90_000 + turn},`));
    samples.push(performance.now() - startedAt);
    await delay(150);
  }
  watch.kill();
  return median(samples);
}

async function manySubagents(scratch) {
  const { home, sessions } = writeHistory(scratch, 1);
  const [parent] = sessions;
  times(2000, (index) => parent.subagent(`a${index}`, { finished: true }).turn(5000));
  await parent.at(undefined).run({ status: "busy", startedAt: OLD.clock });
  const [cpu, bytes] = [[], []];
  await withWorker(scratch, home, "claude", async (worker) => {
    for (let tokens = 20_000; tokens < 20_030; tokens++) {
      const turn = async () => {
        parent.reply(tokens);
        bytes.push(v8.serialize(await untilShown(worker, parent, ({ context }) => context.tokens === tokens)).length);
        await delay(150);
      };
      cpu.push(await cpuMsOf(turn));
    }
  });
  report("A turn beside 2,000 subagents, CPU", median(cpu), " ms", 10);
  report("The same, posted", median(bytes) / 1000, " KB", 5);
  report("The same, until `watch --json` prints it", await watchedTurnMs(scratch, home, parent), " ms", 30);
}

async function startAndEndMs(scratch, count) {
  const { home } = writeHistory(scratch, count);
  return withWorker(scratch, home, "claude", async (worker) => {
    const samples = [];
    for (let round = 0; round < 15; round++) {
      const session = new ClaudeSession(home, { cwd: "/app-0" });
      const hasLiveness = (wanted) => untilShown(worker, session, ({ liveness }) => liveness === wanted);
      const startAndEnd = async () => {
        await Promise.all([hasLiveness("alive"), session.turn(9000).run()]);
        await Promise.all([hasLiveness("dead"), session.exit()]);
        await delay(150);
      };
      samples.push(await cpuMsOf(startAndEnd));
    }
    return median(samples);
  });
}

export async function measure({ scratch }) {
  try {
    await waitAfterDeletions(scratch);
    await oldChats(scratch);
    await manySubagents(scratch);
    const [few, many] = [await startAndEndMs(scratch, 1000), await startAndEndMs(scratch, 10_000)];
    const detail = `${many.toFixed(1)} ms of CPU against ${few.toFixed(1)} ms`;
    report("A start and an end, 10,000 against 1,000", many / few, "×", 1.5, detail);
  } finally {
    await endStandIns();
  }
}
