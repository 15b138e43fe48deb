import path from "node:path";
import { write } from "../../builders/files.mjs";
import { API_KEY, ChatRig, editCalls } from "../chat-rig.mjs";
import { startMockGeminiApi } from "../mock-gemini-api.mjs";

const options = ["Postgres", "SQLite"].map((label) => ({ label, description: label }));
const CALLS = {
  shell: ["run_shell_command", { command: "touch made.txt" }],
  slow: ["run_shell_command", { command: "sh slow.sh" }],
  question: ["ask_user", { questions: [{ header: "Database", question: "Which database?", type: "choice", options }] }],
  ...editCalls((file_path) => ["replace", { file_path, instruction: "Edit", old_string: "old", new_string: "new" }]),
};

class GeminiRig extends ChatRig {
  constructor(api, model) {
    super({ agent: "gemini", program: ".bin/gemini", api });
    this.variables = { GEMINI_API_KEY: API_KEY, GOOGLE_GEMINI_BASE_URL: api.url };
    write(path.join(this.dir, "settings.json"), {
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      privacy: { usageStatisticsEnabled: false },
      security: { auth: { selectedType: "gemini-api-key" }, folderTrust: { enabled: false } },
      model: { name: "gemini-2.5-pro", ...model },
      tools: { useRipgrep: false },
      ui: { hideTips: true, hideBanner: true, footer: { hideContextPercentage: false } },
    });
  }

  /** Makes a turn whose reply has this input. */
  async turn(text, tokens) {
    await this.say(`${text} [in=${tokens}]`);
    return this.answered(tokens);
  }

  async answered(tokens) {
    await this.shows(new RegExp(`Reply at ${tokens}`));
    return this.lists({ tokens, activity: "idle" });
  }
}

/** `model` goes into the settings of that name. */
export const startGemini = async (model) => new GeminiRig(await startMockGeminiApi(CALLS), model);
