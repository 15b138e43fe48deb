// What the rigs of the agents that talk to the Chat Completions mock have in common.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { Rig } from "./rig.mjs";

export const API_KEY = "sk-made-up-for-the-mock";

export class ChatRig extends Rig {
  listsSubagent(wanted) {
    return this.lists(wanted, (sessions) => sessions.flatMap(({ subagents }) => subagents));
  }

  /** Lets a `[hold]` reply go, however late its request arrives. */
  async releasing(wait) {
    const timer = setInterval(this.api.release, 200);
    return wait().finally(() => clearInterval(timer));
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
