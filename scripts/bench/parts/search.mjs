// Search in a heavy user's history: the CLI beside ripgrep, and the editor.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { ClaudeSession } from "../../../test/builders/claude.mjs";
import { endStandIns } from "../../../test/builders/processes.mjs";
import { connectTo } from "../../../test/editor/workbench.mjs";
import { installCodeServer, scratchEnvironment, startCodeServer } from "../../lib/code-server.mjs";
import { findProgram } from "../../lib/programs.mjs";
import { compare, median, percentile, report, reportRatio, run } from "../measure.mjs";
import { startWorker } from "../worker.mjs";

const [RARE_WORD, RARE_HITS] = ["zanzibar", 3];
const COMMON_WORDS = ["handler", "request", "const", "await", "usage"];

/** The history, linked and not copied, with a few more sessions that hold the rare word. */
function withRareWord(scratch, history) {
  const home = path.join(scratch, "searched");
  fs.mkdirSync(path.join(home, "projects"), { recursive: true });
  for (const name of fs.readdirSync(path.join(history, "projects")))
    fs.symlinkSync(path.join(history, "projects", name), path.join(home, "projects", name));
  for (let nth = 0; nth < RARE_HITS; nth++)
    new ClaudeSession(home, { clock: Date.UTC(2020, nth) }).turn(9000, `A trip to ${RARE_WORD.toUpperCase()}`);
  return home;
}

async function measureCli(scratch, home) {
  if (!findProgram("rg")) throw new Error("This part needs ripgrep (Debian's package is `ripgrep`).");
  const flags = ["--json", "--claude-dir", home, "--state-dir", path.join(scratch, "search-state")];
  const search = async (word, count) => {
    const { json, ...cost } = await run(scratch, [process.execPath, "dist/cli.js", "search", word, ...flags]);
    assert.deepEqual([json.hits.length, json.problems], [count, []]);
    return cost;
  };
  const { theirs, rare, common } = await compare({
    // It prints a line for each file that matches, so the count of lines is its answer as JSON.
    async theirs() {
      const { json, ...cost } = await run(scratch, ["sh", "-c", 'rg -icFL "$0" "$1" | wc -l', RARE_WORD, home]);
      assert.equal(json, RARE_HITS);
      return cost;
    },
    rare: () => search(RARE_WORD, RARE_HITS),
    common: () => search(COMMON_WORDS[0], 50),
  });
  reportRatio("Search for a rare word, time", rare, theirs, "ms", 5);
  report("Search for a rare word, peak memory", rare.mb, " MB", 150);
  report("Search for a common word", common.ms, " ms", undefined, `${Math.round(common.mb)} MB`);
}

async function measureTurnsMeanwhile(scratch, home) {
  const session = await new ClaudeSession(home).turn(9000).run();
  const worker = startWorker(scratch, home);
  let isDone = false;
  try {
    await worker.until(({ status }) => status?.isStarting === false && status.unread === 0);
    await delay(3000);
    // The word is in nearly every record, as a key, so every record is decoded and none is a hit.
    const searching = (async () => {
      for (let id = 1; !isDone; id++) {
        await worker.calls.startSearch(id, { text: "sessionId", tools: true, limit: 200 });
        while (!isDone && !(await Promise.race([worker.calls.searchProgress(id), delay(500)]))?.isDone);
      }
    })();
    const times = [];
    for (let tokens = 10_000; tokens < 10_040; tokens++) {
      const startedAt = performance.now();
      session.reply(tokens);
      await worker.until(({ changed }) => changed.some(({ context }) => context?.tokens === tokens));
      times.push(performance.now() - startedAt);
      await delay(150);
    }
    isDone = true;
    await searching;
    report("A turn during a search, p95", percentile(times, 0.95), " ms", 100);
  } finally {
    await worker.stop();
    await endStandIns();
    fs.rmSync(session.file);
  }
}

/** Runs in the page. From the word's arrival in the box until a row shows it. */
function timeFirstHit(input, word) {
  return new Promise((resolve) => {
    const startedAt = performance.now();
    const look = () => {
      const shown = document.querySelector(".quick-input-list .monaco-list-row .highlight")?.textContent;
      if (shown === word) resolve(performance.now() - startedAt);
      else requestAnimationFrame(look);
    };
    input.value = word;
    input.dispatchEvent(new Event("input", { bubbles: true }));
    look();
  });
}

async function measureEditor(scratch, history) {
  const runDir = fs.mkdtempSync(path.join(scratch, "editor-"));
  const env = { ...scratchEnvironment(runDir), CLAUDE_CONFIG_DIR: history };
  const server = await startCodeServer({ prefix: installCodeServer(), runDir, env });
  const browser = await connectTo(server);
  try {
    const window = await browser.openWindow(fs.mkdtempSync(path.join(scratch, "project-")));
    const open = async () => {
      await window.run("Context Ring: Search sessions");
      await window.page.locator(".quick-input-title", { hasText: /^Search sessions/ }).waitFor();
      await window.type("");
      await window.page.locator(".quick-input-title", { hasText: /^Search sessions$/ }).waitFor();
    };
    // The oldest sessions are the last to be listed.
    await open();
    await window.type(RARE_WORD);
    await window.page.getByText(`: ${RARE_HITS} hits`).waitFor({ timeout: 120_000 });
    await delay(5000);
    const times = [];
    for (const word of COMMON_WORDS) {
      await window.page.keyboard.press("Escape");
      await open();
      times.push(await window.page.locator(".quick-input-box input").evaluate(timeFirstHit, word));
      await delay(1000);
    }
    report("First hit of a common word, in the editor", median(times), " ms", 200, times.map(Math.round).join(", "));
  } finally {
    await browser.close();
    await server.stop();
  }
}

export async function measure({ scratch, history }) {
  const home = withRareWord(scratch, history());
  await measureCli(scratch, home);
  await measureTurnsMeanwhile(scratch, home);
  await measureEditor(scratch, home);
}
