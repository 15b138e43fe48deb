// A session's page: how soon it can be read and how it scrolls, in a real editor, and what a very large one costs.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { ClaudeSession } from "../../../test/builders/claude.mjs";
import { jsonLines } from "../../../test/builders/files.mjs";
import { connectTo } from "../../../test/editor/workbench.mjs";
import { installCodeServer, scratchEnvironment, startCodeServer } from "../../lib/code-server.mjs";
import { writeSession } from "../corpus.mjs";
import { against, median, percentile, report, run } from "../measure.mjs";

const OPENINGS = 3;
const REPLY =
  "The **handler** calls `limit()`:\n\n- once for each request\n- never for a retry\n\n```ts\nlimit(10);\n```";

function writeTurns(home, turns, title) {
  const session = new ClaudeSession(home, { clock: Date.UTC(2026, 9, 1) }).title(title);
  const turn = (_, index) => [session.userRow(`Step ${index}`), session.replyRow(9000 + index, { text: REPLY })];
  session.raw(jsonLines(Array.from({ length: turns }, turn).flat()));
}

/** The first 40 rows are shown while the rest is read. */
const SHOWN = { firstRows: "article.reply .markdown", allRows: 'article:not([aria-setsize="40"]) .markdown' };

/** The times from the key that opens a new page until each stage is shown. Closing a page drops all that was read for it. */
async function open(window, title) {
  await window.run("View: Close All Editors");
  await window.run("Context Ring: Show session");
  await window.page.locator(".quick-input-title:visible").waitFor();
  await window.type(title);
  await window.picks.filter({ hasText: title }).waitFor();
  const pressedAt = performance.now();
  await window.page.keyboard.press("Enter");
  const times = {};
  for (const [stage, selector] of Object.entries(SHOWN)) {
    // Playwright's own waiting looks again at ever longer intervals.
    const content = window.timeline.locator(selector).first();
    while (!(await content.isVisible().catch(() => false))) {
      assert(performance.now() - pressedAt < 30_000, "The page did not open.");
      await delay(20);
    }
    times[stage] = performance.now() - pressedAt;
  }
  return times;
}

/** The time between frames, while the conversation moves as it does under a fast wheel. */
async function scroll(window) {
  await window.timeline.locator(".conversation").dispatchEvent("wheel");
  return window.timeline.locator(".conversation").evaluate(async (area) => {
    const frame = () => new Promise(requestAnimationFrame);
    const gaps = [];
    area.scrollTop = area.scrollHeight / 3;
    for (let last = await frame(); gaps.length < 300; ) {
      area.scrollTop += 40;
      const now = await frame();
      gaps.push(now - last);
      last = now;
    }
    return gaps;
  });
}

async function measureEditor(scratch) {
  const home = fs.mkdtempSync(path.join(scratch, "editor-"));
  const claudeDir = path.join(home, ".claude");
  writeSession(claudeDir, 38e6).session.title("Heavy");
  writeTurns(claudeDir, 10_000, "Lengthy");
  writeTurns(claudeDir, 200, "Brief");
  const server = await startCodeServer({ prefix: installCodeServer(), runDir: home, env: scratchEnvironment(home) });
  const browser = await connectTo(server);
  try {
    const window = await browser.openWindow(home);
    await window.openView();
    await window.run("Context Ring: Rescan transcripts");
    await window
      .row(/3 sessions|Heavy|acme-api/)
      .first()
      .waitFor();
    const openings = { Brief: [], Heavy: [] };
    for (let round = 0; round < OPENINGS; round++)
      for (const [title, times] of Object.entries(openings)) times.push(await open(window, title));
    const timeOf = (title, stage) => median(openings[title].map((times) => times[stage]));
    const ofSmall = (stage) => `${Math.round(timeOf("Brief", stage))} ms for a small one`;
    report(
      "Page of a 38 MB session, its first 40 rows",
      timeOf("Heavy", "firstRows"),
      " ms",
      1000,
      ofSmall("firstRows"),
    );
    report(
      "The same, until all of it is read and shown",
      timeOf("Heavy", "allRows"),
      " ms",
      undefined,
      ofSmall("allRows"),
    );

    const frames = {};
    for (const title of ["Brief", "Lengthy"]) {
      await open(window, title);
      frames[title] = percentile(await scroll(window), 0.95);
    }
    const detail = `${against(frames.Lengthy, frames.Brief, "ms")} at 200 turns`;
    report("Scrolling 10,000 turns, p95 frame", frames.Lengthy, " ms", 34, detail);
  } finally {
    await browser.close();
    await server.stop();
  }
}

async function measureWorker(scratch, bytes) {
  const corpus = fs.mkdtempSync(path.join(scratch, "page-"));
  const { session, truth } = writeSession(corpus, bytes);
  const script = [process.execPath, "scripts/bench/page-worker.mjs", scratch, corpus, `claude:${session.id}`];
  const { mb, json } = await run(scratch, script);
  fs.rmSync(corpus, { recursive: true });
  assert.equal(json.turns, truth.turns);
  return { mb, ...json };
}

export async function measure({ scratch }) {
  await measureEditor(scratch);
  const [small, large] = [await measureWorker(scratch, 38e6), await measureWorker(scratch, 800e6)];
  const speeds = `read in ${Math.round(large.readMs)} ms against ${Math.round(small.readMs)} ms`;
  report("Page of an 800 MB file, peak memory", large.mb, " MB", 400, `${Math.round(small.mb)} MB at 38 MB; ${speeds}`);
  report("A jump to any place in it, p95", percentile(large.jumpsMs, 0.95), " ms", 100);
}
