// Codex histories: a heavy one beside ccusage, and one with unanswered forks of a long thread.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { CodexThread } from "../../../test/builders/codex.mjs";
import { jsonLines } from "../../../test/builders/files.mjs";
import { sizesByRank, TEXT } from "../corpus.mjs";
import { compare, reportRatio, run } from "../measure.mjs";

/** Holds its records back, since a write for each would take minutes. */
class BulkThread extends CodexThread {
  append(...records) {
    this.pending = `${this.pending ?? ""}${jsonLines(records)}`;
    return this;
  }
}

/** About 14 KB a request. Codex records a command's output twice: for the model, and for its own screen. */
function writeThread(home, bytes) {
  const thread = new BulkThread(home, { clock: Date.UTC(2026, 9, 1) });
  let [written, tokens] = [0, 0];
  for (let turn = 0; written < bytes; turn++) {
    if (turn % 20 === 0) thread.prompt("A task");
    tokens = 20_000 + ((turn * 700) % 200_000);
    const output = TEXT.slice(0, turn % 400 === 399 ? 40_000 : 500 + ((turn * 977) % 8000));
    thread
      .record("response_item", { type: "reasoning", summary: [], encrypted_content: "gAAAAAB".repeat(250) })
      .call("exec_command", { cmd: "npm test" })
      .event("item_completed", { item: { type: "CommandExecution", command: "npm test", aggregated_output: output } })
      .output(output)
      .count(tokens);
    written += thread.pending.length;
    thread.raw(thread.pending).pending = "";
    thread.clock += 2000;
  }
  return Object.assign(thread, { tokens });
}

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
  const threads = sizesByRank(2300, 1.4e9).map((bytes) => writeThread(home, bytes));
  const { theirs, ours } = await compare({
    theirs: () => peer(["codex", "session"], { CODEX_HOME: home }),
    ours: () => list(scratch, home, threads, { cold: true }),
  });
  reportRatio("Cold Codex listing, time", ours, theirs, "ms", 1);
  fs.rmSync(home, { recursive: true });

  const withForks = (count) => {
    const home = path.join(scratch, `forks-${count}`);
    const base = writeThread(home, 80e6);
    const history_base = { thread_id: base.id, end_ordinal_exclusive: base.ordinal };
    const fork = () => ({ id: new CodexThread(home, { history_base, clock: base.clock }).id, tokens: base.tokens });
    const threads = [base, ...Array.from({ length: count }, fork)];
    return () => list(scratch, home, threads, { cold: false });
  };
  const { none, eight } = await compare({ none: withForks(0), eight: withForks(8) });
  reportRatio("Warm, 8 forks of 80 MB against none", eight, none, "ms", 1.2);
}
