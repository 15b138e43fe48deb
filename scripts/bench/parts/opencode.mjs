// OpenCode's database, while a real SQLite writer commits to it.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { OpenCodeDatabase } from "../../../test/builders/opencode.mjs";
import { compare, median, percentile, report, reportRatio, run } from "../measure.mjs";
import { bytesRead, startWorker } from "../worker.mjs";

const SESSIONS = 600;
const SESSIONS_PER_COMMIT = 50;
const [PROMPTS, REPLIES_PER_PROMPT] = [12, 5];
const COMMIT_EVERY_MS = 22;
const ROUNDS = 5;
/** The new frames of the log, the table of sessions and the last reply. A whole session would add 300 KB. */
const MAX_TURN_KB = 400;

const LONG_LOG_BYTES = 400e6;

const tokensAt = (session, reply) => 20_000 + 1000 * reply + session;

/** 72 messages a session. Most bytes are in tool results and in the `event` table, as in real databases. */
function writeSession(database, rank) {
  const session = database.session({
    clock: Date.now() - (SESSIONS - rank) * 3_600_000,
    cwd: path.join(path.dirname(database.file), `project-${rank % 20}`),
  });
  for (let reply = 0; reply < PROMPTS * REPLIES_PER_PROMPT; reply++) {
    if (reply % REPLIES_PER_PROMPT === 0) session.prompt(`Step ${reply} of task ${rank}`);
    session.begin({ path: { cwd: session.cwd, root: session.cwd }, mode: "build", agent: "build" });
    session.call("read", { filePath: "src/app.ts" }).result({ output: "A line of code.\n".repeat(250) });
    session.finish(tokensAt(rank, reply), { cost: 0.01 });
  }
  return session.at(undefined);
}

function writeHistory(dir) {
  const database = new OpenCodeDatabase(dir);
  const sessions = [];
  while (sessions.length < SESSIONS) {
    database.together(() => {
      for (let count = 0; count < SESSIONS_PER_COMMIT; count++) sessions.push(writeSession(database, sessions.length));
    });
    database.checkpoint();
  }
  return { database, sessions };
}

function growTo(database, bytes) {
  database.checkpoint();
  const rows = Math.ceil((bytes - fs.statSync(database.file).size) / 20_000);
  const fill = `INSERT INTO event SELECT hex(randomblob(8)), zeroblob(20000) FROM generate_series(1, ${rows});`;
  database.run(`PRAGMA journal_mode = OFF; ${fill} PRAGMA journal_mode = WAL;`);
}

/** From now on the builder's rows go through one process that keeps the database open, and checkpoints as usual. */
async function startWriter(database) {
  const holder = await database.hold();
  let written = Promise.resolve();
  database.execute = (sql) => {
    written = written.then(() => holder.run(sql));
  };
  return {
    async end() {
      await written;
      await holder.end();
      delete database.execute;
    },
  };
}

async function measureListing(scratch, { database, sessions }) {
  const state = path.join(scratch, "opencode-state");
  const flags = ["--json", "--opencode-dir", path.dirname(database.file), "--state-dir", state];
  const writer = await startWriter(database);
  const busy = sessions.at(-1).begin();
  const commits = setInterval(() => busy.say("More words."), COMMIT_EVERY_MS);
  const runs = { cold: [], warm: [] };
  try {
    for (let round = 0; round < ROUNDS; round++) {
      fs.rmSync(state, { recursive: true, force: true });
      for (const kept of Object.values(runs)) {
        const { json, ...cost } = await run(scratch, [process.execPath, "dist/cli.js", "sessions", ...flags]);
        const tokens = new Map(json.sessions.map(({ id, context }) => [id, context.tokens]));
        assert.deepEqual(json.problems, []);
        for (const [rank, { id }] of sessions.entries())
          assert.equal(tokens.get(id), tokensAt(rank, PROMPTS * REPLIES_PER_PROMPT - 1));
        kept.push(cost);
      }
    }
  } finally {
    clearInterval(commits);
    await writer.end();
  }
  const summary = (costs) => ({ ms: median(costs.map(({ ms }) => ms)), mb: median(costs.map(({ mb }) => mb)) });
  return { cold: summary(runs.cold), warm: summary(runs.warm) };
}

async function measureTurns(scratch, { database, sessions: [session] }) {
  const writer = await startWriter(database);
  const worker = startWorker(scratch, path.dirname(database.file), "opencode");
  const samples = [];
  try {
    await worker.until(({ status }) => status?.isStarting === false);
    await delay(2000);
    for (let tokens = 100_000; tokens < 100_060; tokens++) {
      const [startedAt, readBefore] = [performance.now(), bytesRead()];
      session.turn(tokens);
      await worker.until(({ changed }) => changed.some(({ context }) => context.tokens === tokens));
      samples.push({ ms: performance.now() - startedAt, read: bytesRead() - readBefore });
      await delay(150);
    }
  } finally {
    await Promise.all([worker.stop(), writer.end()]);
  }
  return {
    p95: percentile(
      samples.map(({ ms }) => ms),
      0.95,
    ),
    read: median(samples.map(({ read }) => read)),
  };
}

/** A log grows like this while some reader keeps OpenCode from restarting it. Each database has a holder. */
export async function measureLongLog(scratch) {
  const [long, short] = ["long", "short"].map((name) => new OpenCodeDatabase(path.join(scratch, `opencode-${name}`)));
  const absent = fs.mkdtempSync(path.join(scratch, "opencode-absent-"));
  for (const database of [long, short]) database.together(() => writeSession(database, 0));
  long.run(`PRAGMA wal_autocheckpoint = 0;
    INSERT INTO event SELECT value, zeroblob(20000) FROM generate_series(1, ${LONG_LOG_BYTES / 20_000});`);
  const holders = await Promise.all([long.hold(), short.hold()]);
  assert(fs.statSync(`${long.file}-wal`).size > LONG_LOG_BYTES);
  const runner = (dir, command) => () =>
    run(scratch, [
      process.execPath,
      "dist/cli.js",
      ...command,
      "--json",
      "--opencode-dir",
      dir,
      "--state-dir",
      `${dir}-state`,
    ]);
  try {
    const dirs = { long: path.dirname(long.file), short: path.dirname(short.file), absent };
    for (const dir of Object.values(dirs)) await runner(dir, ["sessions"])();
    for (const command of [["status"], ["sessions", "--live"]]) {
      const costs = await compare(
        Object.fromEntries(Object.entries(dirs).map(([name, dir]) => [name, runner(dir, command)])),
        11,
      );
      reportRatio(`OpenCode, ${command.join(" ")}, 400 MB log to a short`, costs.long, costs.short, "ms", 1.3);
      reportRatio("OpenCode, the same to no database", costs.long, costs.absent, "ms", 1.3);
    }
  } finally {
    await Promise.all(holders.map((holder) => holder.end()));
  }
}

export async function measure({ scratch }) {
  await measureLongLog(scratch);
  const history = writeHistory(path.join(scratch, "opencode"));
  growTo(history.database, 1e9);
  const { cold, warm } = await measureListing(scratch, history);
  report(`OpenCode, ${SESSIONS} sessions in 1 GB, cold`, cold.ms, " ms", 1000);
  report("OpenCode, the same, peak memory", cold.mb, " MB", 200);
  report("OpenCode, the same, warm", warm.ms, " ms");

  growTo(history.database, 2e9);
  const larger = (await measureListing(scratch, history)).cold;
  report("OpenCode, 2 GB against 1 GB, peak memory", larger.mb / cold.mb, "×", 1.1);
  const { p95, read } = await measureTurns(scratch, history);
  report("OpenCode, a turn, p95", p95, " ms", 100);
  report("OpenCode, a turn, read", read / 1024, " KB", MAX_TURN_KB, "of a 2 GB database");
}
