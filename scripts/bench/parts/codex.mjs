// Codex histories: a heavy one beside ccusage, and one with unanswered forks of a long thread.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { CodexThread } from "../../../test/builders/codex.mjs";
import { sizesByRank } from "../corpus.mjs";
import { writeCodexThread } from "../history.mjs";
import { compare, reportRatio, run } from "../measure.mjs";

async function list(scratch, home, threads, { cold }) {
  const state = `${home}-state`;
  if (cold) fs.rmSync(state, { recursive: true, force: true });
  const args = ["sessions", "--json", "--codex-dir", home, "--state-dir", state];
  const { json, ...cost } = await run(scratch, [process.execPath, "dist/cli.js", ...args]);
  const figures = (sessions) => new Map(sessions.map(({ id, tokens, context }) => [id, tokens ?? context.tokens]));
  assert.deepEqual([json.problems, figures(json.sessions)], [[], figures(threads)]);
  return cost;
}

export async function measure({ scratch, peer }) {
  const home = path.join(scratch, "codex");
  const threads = sizesByRank(2300, 1.4e9).map((bytes) => writeCodexThread(home, bytes));
  const { theirs, ours } = await compare({
    theirs: () => peer(["codex", "session"], { CODEX_HOME: home }),
    ours: () => list(scratch, home, threads, { cold: true }),
  });
  reportRatio("Cold Codex listing, time", ours, theirs, "ms", 2);
  fs.rmSync(home, { recursive: true });

  const withForks = (count) => {
    const home = path.join(scratch, `forks-${count}`);
    const base = writeCodexThread(home, 80e6);
    const history_base = { thread_id: base.id, end_ordinal_exclusive: base.ordinal };
    const fork = () => ({ id: new CodexThread(home, { history_base, clock: base.clock }).id, tokens: base.tokens });
    const threads = [base, ...Array.from({ length: count }, fork)];
    return () => list(scratch, home, threads, { cold: false });
  };
  const { none, eight } = await compare({ none: withForks(0), eight: withForks(8) });
  reportRatio("Warm, 8 forks of 80 MB against none", eight, none, "ms", 1.2);
}
