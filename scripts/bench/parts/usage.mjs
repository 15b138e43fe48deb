// `usage --json` on a heavy user's history beside ccusage, and the ledger after years of such use.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { ClaudeSession } from "../../../test/builders/claude.mjs";
import { writeSession } from "../corpus.mjs";
import { ledgerCopier } from "../long-ledger.mjs";
import { bytesIn, bytesWrittenIn, compare, filesIn, report, reportRatio, run } from "../measure.mjs";

const REPLIES = { year: 3e6, most: 1e7 };

async function measureLongLedgers(scratch, usage, historyState, replies) {
  const [state, home] = [path.join(scratch, "year-state"), path.join(scratch, "year-home")];
  const folder = path.join(state, "usage");
  const session = new ClaudeSession(home).turn(20_000);
  const old = writeSession(home, 5e6);
  let expected = 1 + old.truth.turns;
  const addCopy = await ledgerCopier(scratch, { from: historyState, to: state, home: fs.realpathSync(home), replies });
  async function growTo(least) {
    for (; expected < least; expected += replies) await addCopy();
  }
  async function open() {
    const result = await usage(home, state);
    assert.deepEqual([result.json.total.replies, result.json.problems], [expected, []]);
    return result;
  }
  function recount() {
    fs.rmSync(path.join(folder, "cache"), { recursive: true, force: true });
    return open();
  }
  const reportCost = (measure, { ms, mb }, target) => report(measure, ms, " ms", target, `${Math.round(mb)} MB`);

  await growTo(REPLIES.year);
  const { recounted, opened } = await compare({ recounted: recount, opened: open }, 3);
  const ledgerMb = Math.round(bytesIn(filesIn(path.join(folder, "ledger.v2"))) / 1e6);
  const detail = `${expected} replies; ${ledgerMb} MB without the cache`;
  report("A year's ledger, size", bytesIn(filesIn(folder)) / 1e6, " MB", 100, detail);
  reportCost("A year's ledger, usage --json", opened, 1000);
  reportCost("The same with its cache deleted", recounted);
  session.turn(21_000);
  expected++;
  report("Written to it for one turn", await bytesWrittenIn(folder, open), " B", 1000);

  await growTo(REPLIES.most);
  reportCost("Seven million more replies copied in", await open());
  const flags = ["--json", "--claude-dir", home, "--state-dir", state];
  function reread() {
    // A file that was written without growing is read again from its start.
    fs.utimesSync(old.session.file, new Date(), new Date());
    return run(scratch, [process.execPath, "dist/cli.js", "sessions", ...flags]);
  }
  const costs = await compare({ reread }, 3);
  await open();
  report("Ten million replies, one file re-read, time", costs.reread.ms, " ms", 1000);
  report("Ten million replies, one file re-read, memory", costs.reread.mb, " MB", 200);
}

export async function measure({ scratch, history, peer }) {
  const state = path.join(scratch, "usage-state");
  const usage = (home, stateDir) =>
    run(scratch, [process.execPath, "dist/cli.js", "usage", "--json", "--claude-dir", home, "--state-dir", stateDir]);
  let expected;
  let total;
  async function ours() {
    const result = await usage(history(), state);
    const { rows, problems } = result.json;
    const days = rows.map(({ key, tokens }) => [key, tokens.input, tokens.cacheRead, tokens.cacheWrite, tokens.output]);
    const theirs = expected.daily.map((day) => [
      day.date,
      day.inputTokens,
      day.cacheReadTokens,
      day.cacheCreationTokens,
      day.outputTokens,
    ]);
    assert.deepEqual([days, problems], [theirs, []]);
    total = result.json.total;
    return result;
  }
  const { theirs, cold, warm } = await compare({
    async theirs() {
      const result = await peer(["claude", "daily"], { CLAUDE_CONFIG_DIR: history() });
      expected = result.json;
      return result;
    },
    cold() {
      fs.rmSync(state, { recursive: true, force: true });
      return ours();
    },
    warm: ours,
  });
  const difference = Number((100 * Math.abs(total.usd / expected.totals.totalCost - 1)).toFixed(6));
  report("Usage, difference in dollars", difference, "%", 0.1, `$${total.usd.toFixed(2)}; each day's tokens are equal`);
  reportRatio("Cold usage, time", cold, theirs, "ms", 1);
  reportRatio("Cold usage, peak memory", cold, theirs, "mb", 0.5);
  reportRatio("Warm usage, time", warm, theirs, "ms", 0.25);
  await measureLongLedgers(scratch, usage, state, total.replies);
}
