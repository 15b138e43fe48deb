// Overlaps among many live sessions, the changes of a large one, and `touched` in a heavy user's history.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { ClaudeSession } from "../../../test/builders/claude.mjs";
import { claudeEdit, numberedLines, repository } from "../../../test/builders/edits.mjs";
import { endStandIns } from "../../../test/builders/processes.mjs";
import { compare, median, percentile, report, reportRatio, run } from "../measure.mjs";
import { startWorker } from "../worker.mjs";

const NAMES = Array.from({ length: 50 }, (_, index) => `zanzibar${index}.ts`);
const checkout = (scratch) =>
  repository(
    fs.mkdtempSync(path.join(scratch, "checkout-")),
    Object.fromEntries(NAMES.map((name) => [name, numberedLines(500)])),
  );

async function measureOverlaps(scratch) {
  const [home, { folder, file }] = [fs.mkdtempSync(path.join(scratch, "overlaps-")), checkout(scratch)];
  const sessions = [];
  for (let nth = 0; nth < 20; nth++) sessions.push(await new ClaudeSession(home, { cwd: folder }).turn(9000).run());
  const worker = startWorker(scratch, home);
  try {
    await worker.until(({ status }) => status?.isStarting === false);
    const times = [];
    for (const [nth, session] of sessions.entries()) {
      const edited = file(NAMES[nth]);
      claudeEdit(session, edited, "line 3.", "one");
      await delay(400);
      claudeEdit(sessions.at(nth - 1), edited, "line 30.", "another");
      const startedAt = performance.now();
      await worker.until(({ changed }) =>
        changed.some(({ overlaps }) => overlaps?.some((each) => each.path === edited)),
      );
      times.push(performance.now() - startedAt);
    }
    report("An overlap among 20 live sessions, p95", percentile(times, 0.95), " ms", 500);
  } finally {
    await worker.stop();
    await endStandIns();
  }
}

async function measureLargeSession(scratch) {
  const [home, { folder, file }] = [fs.mkdtempSync(path.join(scratch, "large-")), checkout(scratch)];
  const session = new ClaudeSession(home, { cwd: folder }).turn(9000);
  for (let nth = 0; nth < 500; nth++) {
    claudeEdit(session, file(NAMES[nth % NAMES.length]), `line ${nth + 1}.`, `edit ${nth}`);
    while (fs.statSync(session.file).size < (38e6 * (nth + 1)) / 500)
      session.reply(9000, { tool: ["Bash", { command: "npm test" }] }).toolResult(numberedLines(600));
  }
  const worker = startWorker(scratch, home);
  try {
    await worker.until(({ status }) => status?.isStarting === false && status.unread === 0);
    const times = [];
    for (let round = 0; round < 3; round++) {
      const startedAt = performance.now();
      const changes = await worker.calls.changesOf(`claude:${session.id}`, "all");
      times.push(performance.now() - startedAt);
      assert.deepEqual(
        changes.map(({ added, doubt }) => [added, doubt]),
        NAMES.map(() => [10, null]),
      );
    }
    report(
      "The changes of a 38 MB session with 500 edits",
      times[0],
      " ms",
      1000,
      `later ${Math.round(median(times))} ms`,
    );
  } finally {
    await worker.stop();
  }
}

async function measureTouched(scratch, history) {
  const [home, { folder, file }] = [path.join(scratch, "touched"), checkout(scratch)];
  fs.mkdirSync(path.join(home, "projects"), { recursive: true });
  for (const name of fs.readdirSync(path.join(history, "projects")))
    fs.symlinkSync(path.join(history, "projects", name), path.join(home, "projects", name));
  for (let nth = 1; nth <= 3; nth++)
    claudeEdit(
      new ClaudeSession(home, { cwd: folder }).turn(9000, `Mend line ${nth} of ${NAMES[0]}`),
      file(NAMES[0]),
      `line ${nth}.`,
      "mended",
    );
  const flags = ["--json", "--claude-dir", home, "--state-dir", path.join(scratch, "touched-state")];
  const cli = async (list, ...args) => {
    const { json, ...cost } = await run(scratch, [process.execPath, "dist/cli.js", ...args, ...flags]);
    assert.equal(json[list].length, 3);
    return cost;
  };
  const { search, touched } = await compare({
    search: () => cli("hits", "search", NAMES[0]),
    touched: () => cli("sessions", "touched", file(NAMES[0])),
  });
  reportRatio("touched, against a search for the file's name", touched, search, "ms", 1);
}

export async function measure({ scratch, history }) {
  await measureOverlaps(scratch);
  await measureLargeSession(scratch);
  await measureTouched(scratch, history());
}
