import fs from "node:fs";
import path from "node:path";
import { write } from "../../builders/files.mjs";
import { API_KEY, ChatRig, editCalls } from "../chat-rig.mjs";
import { OUTPUT_TOKENS, startMockChatApi } from "../mock-chat-api.mjs";

const CALLS = {
  ...editCalls((path) => ["edit", { path, old_str: "old", new_str: "new" }]),
  shell: ["bash", { command: "touch made.txt", description: "Make a file" }],
  question: ["ask_user", { message: "Which database?", requestedSchema: { properties: { name: { type: "string" } } } }],
  subagent: [
    "task",
    { name: "look", description: "Look around", prompt: "Look [in=9000] [hold]", agent_type: "explore", mode: "sync" },
  ],
};

class CopilotRig extends ChatRig {
  constructor(api) {
    super({ agent: "copilot", program: "@github/copilot/npm-loader.js", api });
    this.variables = {
      // Offline mode turns off sign-in, telemetry and updates.
      COPILOT_OFFLINE: "true",
      COPILOT_AUTO_UPDATE: "false",
      COPILOT_PROVIDER_BASE_URL: api.url,
      COPILOT_PROVIDER_API_KEY: API_KEY,
      COPILOT_MODEL: "claude-sonnet-4.5",
    };
    // The measured figure is shown only to a status line command.
    const script = write(
      path.join(this.home, "status.cjs"),
      'console.log("measured", JSON.parse(require("fs").readFileSync(0, "utf8")).context_window.used_percentage, "%")',
    );
    write(path.join(this.dir, "config.json"), { trustedFolders: [fs.realpathSync(this.project)] });
    write(path.join(this.dir, "settings.json"), { statusLine: { type: "command", command: `node ${script}` } });
  }

  /** Waits for the reply with this input, and for the status line to show the percent that we list. */
  async expectSameFigure(input) {
    await this.shows(new RegExp(`Reply at ${input}`));
    const session = await this.lists({ tokens: input + OUTPUT_TOKENS, liveness: "alive", activity: "idle" });
    await this.shows(new RegExp(`measured ${session.context.percent} %`));
    return session;
  }
}

export const startCopilot = async () => new CopilotRig(await startMockChatApi(CALLS));
