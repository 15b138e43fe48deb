import path from "node:path";
import { write } from "../../builders/files.mjs";
import { API_KEY, ChatRig, editCalls } from "../chat-rig.mjs";
import { OUTPUT_TOKENS, startMockChatApi } from "../mock-chat-api.mjs";

const options = ["Postgres", "SQLite"].map((label) => ({ label, description: label }));
export const CALLS = {
  ...editCalls((filePath) => ["edit", { filePath, oldString: "old", newString: "new" }]),
  question: ["question", { questions: [{ header: "Database", question: "Which database?", options }] }],
  slow: ["bash", { command: "sh slow.sh", description: "Take a while" }],
  delegate: ["task", { description: "Work", prompt: "Work [in=9000] [call=slow]", subagent_type: "general" }],
  shell: ["bash", { command: "touch made.txt", description: "Make a file" }],
  subagent: ["task", { description: "Look around", prompt: "List the files [in=9000]", subagent_type: "general" }],
};

const settings = (url) => ({
  model: "mock/large",
  enabled_providers: ["mock"],
  autoupdate: false,
  share: "disabled",
  permission: { bash: "ask", edit: { "*": "allow", "*refused.txt": "ask" } },
  provider: {
    mock: {
      npm: "@ai-sdk/openai-compatible",
      options: { baseURL: url, apiKey: API_KEY },
      models: {
        large: { limit: { context: 200_000, output: 64_000 }, cost: { input: 3, output: 15, cache_read: 0.3 } },
      },
    },
  },
});
const TURNED_OFF = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "SHARE"];

// The launcher in `opencode-ai` is put in place by an install script, and none is run.
export const VERSION_1 = `opencode-linux-${process.arch}/bin/opencode`;

export class OpenCodeRig extends ChatRig {
  constructor(api, program = VERSION_1) {
    super({ agent: "opencode", program, api, folder: "opencode" });
    this.variables = {
      XDG_DATA_HOME: this.home,
      // At start-up it would install its plugin library from npm.
      npm_config_offline: "true",
      npm_config_registry: api.url,
      ...Object.fromEntries(TURNED_OFF.map((name) => [`OPENCODE_DISABLE_${name}`, "1"])),
    };
    write(path.join(this.home, ".config", "opencode", "opencode.json"), settings(api.url));
  }

  /** Waits for the reply with this input, and for the sidebar to show the tokens and percent that we list. */
  async expectSameFigure(input, wanted = {}) {
    const session = await this.lists({ tokens: input + OUTPUT_TOKENS, activity: "idle", ...wanted });
    await this.shows(new RegExp(`${session.context.tokens.toLocaleString("en-US")} tokens`));
    await this.shows(new RegExp(`\\b${session.context.percent}% used`));
    return session;
  }

  unitOf({ transcript, id }) {
    return path.join(transcript, id);
  }

  async expectEdits() {
    this.writeFilesToEdit();
    for (const [input, name] of [
      [126_000, "done"],
      [127_000, "failed"],
    ]) {
      await this.say(`Edit [in=${input}] [call=${name}]`);
      await this.expectSameFigure(input);
    }
    await this.say("Edit [in=128000] [call=refused]");
    await this.shows(/Permission required/);
    await this.press("Escape");
    await this.expectSameFigure(128_000);
    await this.expectEditOutcomes();
  }
}

export const startOpenCode = async () => new OpenCodeRig(await startMockChatApi(CALLS));

export const SCREEN = { ready: /Ask anything/, prompt: /Permission required/, denyKeys: ["Left", "Enter"] };
