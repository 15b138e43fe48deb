// What the rigs of the agents that talk to the Chat Completions mock have in common.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { ccusageTotals } from "./ccusage.mjs";
import { changedFiles } from "./changed-files.mjs";
import { CACHED_TOKENS, OUTPUT_TOKENS, SIDE_TOKENS } from "./mock-chat-api.mjs";
import { Rig } from "./rig.mjs";

export const API_KEY = "sk-made-up-for-the-mock";

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** The files of the edits that succeed, fail and are refused. The second lacks the text that is to be replaced. */
const EDITED = { done: "old\n", failed: "other\n", refused: "old\n" };

/** For `[call=done]` and the others. `callFor` gives the agent's call that replaces "old" with "new" in a file. */
export const editCalls = (callFor) =>
  Object.fromEntries(Object.keys(EDITED).map((name) => [name, callFor(`${name}.txt`)]));

export class ChatRig extends Rig {
  listsSubagent(wanted) {
    return this.lists(wanted, (sessions) => sessions.flatMap(({ subagents }) => subagents));
  }

  /** Lets a `[hold]` reply go, however late its request arrives. */
  async releasing(wait) {
    const timer = setInterval(this.api.release, 200);
    return wait().finally(() => clearInterval(timer));
  }

  /** The conversation, its parts and a search, for a session whose first prompt was "Hello" and got this input. */
  async expectReadable(input) {
    const { key, context } = await this.lists({ activity: "idle" });
    const reply = `Reply at ${input}.`;
    assert.match(
      (await this.cli("show", key)).markdown,
      new RegExp(`## You .+\n\n(\`+text\n)?Hello.*\n(\`+\n)?\n## .+\n\n${reply}`),
    );
    const { hits } = await this.cli("search", reply);
    assert.deepEqual(
      hits.map((hit) => [hit.key, hit.role]),
      [[key, "assistant"]],
    );
    const { parts } = await this.cli("inspect", key);
    assert.equal(sum(parts.map(({ tokens }) => tokens)), context.tokens);
    assert(parts.some(({ kind, name }) => kind === "prompt" && name.startsWith("Hello")));
  }

  /** What to read for a session's events. */
  unitOf({ transcript }) {
    return transcript;
  }

  writeFilesToEdit() {
    for (const [name, text] of Object.entries(EDITED)) fs.writeFileSync(path.join(this.project, `${name}.txt`), text);
  }

  /** Each of `editCalls` has its own outcome, and only the one that changed its file counts as a change. */
  async expectEditOutcomes() {
    const names = Object.keys(EDITED).map((name) => `${name}.txt`);
    const texts = names.map((name) => fs.readFileSync(path.join(this.project, name), "utf8"));
    assert.deepEqual(texts, ["new\n", EDITED.failed, EDITED.refused]);
    const session = await this.lists({ activity: "idle" });
    const { markdown } = await this.cli("show", session.key);
    const rows = [...markdown.matchAll(/^> \*\*\w+\*\* `.*?(\w+\.txt)` \((failed)?/gm)];
    assert.deepEqual(
      rows.filter(([, name]) => names.includes(name)).map(([, name, failed]) => [name, Boolean(failed)]),
      names.map((name, index) => [name, index > 0]),
    );
    assert.deepEqual(await changedFiles({ ...session, transcript: this.unitOf(session) }, this.home), ["done.txt"]);
  }

  /** We count each scripted request once. Of those that the agent makes for itself, it may log only some. */
  async expectUsageAsBilled() {
    const { tokens } = (await this.cli("usage")).total;
    const scripted = this.api.billed.filter((input) => input !== SIDE_TOKENS);
    const others = tokens.output / OUTPUT_TOKENS - scripted.length;
    assert(others >= 0 && others <= this.api.billed.length - scripted.length, `${others} unscripted requests`);
    assert.equal(tokens.input + tokens.cacheRead, sum(scripted) + others * SIDE_TOKENS);
  }

  /** The input of each request that the agent made for itself, such as for a summary. */
  get sideRequests() {
    return this.api.billed.filter((input) => input === SIDE_TOKENS);
  }

  /**
   * ccusage gives our tokens on the same files, less the requests that it is known to leave out, which are given by their
   * input. `variables` lead it to the files, and `correct` undoes what it is known to count differently.
   */
  async expectUsageAsCcusage({ variables, leftOut = [], correct = (totals) => totals }) {
    const theirs = correct(ccusageTotals(this.agent, { ...this.env, ...variables }));
    const { tokens, usd } = (await this.cli("usage")).total;
    assert.deepEqual(tokens, {
      input: theirs.inputTokens + sum(leftOut) - leftOut.length * CACHED_TOKENS,
      cacheRead: theirs.cacheReadTokens + leftOut.length * CACHED_TOKENS,
      cacheWrite: theirs.cacheCreationTokens,
      output: theirs.outputTokens + leftOut.length * OUTPUT_TOKENS,
    });
    return { ours: usd, theirs: theirs.totalCost };
  }

  /** A headless run is a job while its reply is outstanding, and has ended once that has come. */
  async expectJob(...args) {
    this.spawn([...args, "One job [in=7000] [hold]"]);
    const { id } = await this.lists({ surface: "job", liveness: "alive", activity: "working" });
    await this.releasing(() => this.lists({ id, liveness: "dead", tokens: 7000 + OUTPUT_TOKENS }));
  }

  /** Fails if any of these is in what we print or save. */
  async expectNoLeak(...secrets) {
    const state = path.join(this.home, "state");
    const printed = JSON.stringify([await this.cli("sessions"), await this.cli("doctor")]);
    const files = fs.readdirSync(state, { recursive: true }).map((name) => path.join(state, name));
    const saved = files.filter((file) => fs.statSync(file).isFile()).map((file) => fs.readFileSync(file, "utf8"));
    assert(saved.length > 0);
    for (const secret of secrets) assert(![printed, ...saved].some((text) => text.includes(secret)));
  }
}
