// What the rigs of the agents that talk to the Chat Completions mock have in common.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { OUTPUT_TOKENS, SIDE_TOKENS } from "./mock-chat-api.mjs";
import { Rig } from "./rig.mjs";

export const API_KEY = "sk-made-up-for-the-mock";

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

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
    assert.match((await this.cli("show", key)).markdown, new RegExp(`## You\n\nHello.*\n\n## .+\n\n${reply}`));
    const { hits } = await this.cli("search", reply);
    assert.deepEqual(
      hits.map((hit) => [hit.key, hit.role]),
      [[key, "assistant"]],
    );
    const { parts } = await this.cli("inspect", key);
    assert.equal(sum(parts.map(({ tokens }) => tokens)), context.tokens);
    assert(parts.some(({ kind, name }) => kind === "prompt" && name.startsWith("Hello")));
  }

  /** We count each scripted request once. Of those that the agent makes for itself, it may log only some. */
  async expectUsageAsBilled() {
    const { tokens } = (await this.cli("usage")).total;
    const scripted = this.api.billed.filter((input) => input !== SIDE_TOKENS);
    const others = tokens.output / OUTPUT_TOKENS - scripted.length;
    assert(others >= 0 && others <= this.api.billed.length - scripted.length, `${others} unscripted requests`);
    assert.equal(tokens.input + tokens.cacheRead, sum(scripted) + others * SIDE_TOKENS);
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
