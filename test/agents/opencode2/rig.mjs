import { once } from "node:events";
import { editCalls } from "../chat-rig.mjs";
import { startMockChatApi } from "../mock-chat-api.mjs";
import { OpenCodeRig, CALLS as VERSION_1_CALLS } from "../opencode/rig.mjs";

const CALLS = {
  ...editCalls((path) => ["edit", { path, oldString: "old", newString: "new" }]),
  question: VERSION_1_CALLS.question,
  slow: ["shell", { command: "sh slow.sh" }],
  delegate: ["subagent", { description: "Work", prompt: "Work [in=9000] [call=slow]", agent: "general" }],
  shell: ["shell", { command: "touch made.txt" }],
  subagent: ["subagent", { description: "Look around", prompt: "List the files [in=9000]", agent: "general" }],
};

/** It has the settings of version 1, as a user does after the upgrade. */
class OpenCode2Rig extends OpenCodeRig {
  unitOf(session) {
    return `${super.unitOf(session)}~2`;
  }

  /** The background service outlives the terminal, and an open terminal would start it again. */
  async stopService() {
    this.launch({ program: "true" });
    await once(this.spawn(["service", "stop"]), "exit");
  }

  async close() {
    await this.stopService();
    await super.close();
  }
}

export const startOpenCode2 = async () =>
  new OpenCode2Rig(await startMockChatApi(CALLS), `@opencode/cli-linux-${process.arch}/bin/opencode`);
