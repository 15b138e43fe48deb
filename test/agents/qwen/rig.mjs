import path from "node:path";
import { write } from "../../builders/files.mjs";
import { API_KEY, ChatRig, editCalls } from "../chat-rig.mjs";
import { startMockChatApi } from "../mock-chat-api.mjs";

const options = ["Postgres", "SQLite"].map((label) => ({ label, description: label }));
const CALLS = {
  slow: ["run_shell_command", { command: "sh slow.sh" }],
  delegate: [
    "agent",
    {
      description: "Work",
      prompt: "Work [in=9000] [call=slow]",
      subagent_type: "general-purpose",
      run_in_background: false,
    },
  ],
  shell: ["run_shell_command", { command: "touch made.txt" }],
  question: ["ask_user_question", { questions: [{ header: "Database", question: "Which database?", options }] }],
  subagent: [
    "agent",
    {
      description: "Look around",
      prompt: "Look [in=9000] [hold]",
      subagent_type: "general-purpose",
      run_in_background: false,
    },
  ],
};

/** By default it asks the model for suggestions and memories too. */
const NO_OWN_CALLS = {
  ui: { enableFollowupSuggestions: false, hideTips: true },
  memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false },
};

class QwenRig extends ChatRig {
  constructor(api, { makesOwnCalls = false } = {}) {
    super({ agent: "qwen", program: ".bin/qwen", api });
    const generationConfig = { maxRetries: 0, contextWindowSize: 200_000 };
    write(path.join(this.dir, "settings.json"), {
      $version: 4,
      general: { enableAutoUpdate: false },
      privacy: { usageStatisticsEnabled: false },
      telemetry: { enabled: false },
      env: { MOCK_KEY: API_KEY },
      security: { auth: { selectedType: "openai" } },
      model: { name: "large" },
      modelProviders: { openai: [{ id: "large", baseUrl: api.url, envKey: "MOCK_KEY", generationConfig }] },
      tools: { approvalMode: "default" },
      ...(!makesOwnCalls && NO_OWN_CALLS),
    });
  }

  /** Waits for a session with these fields, and for the footer to show its fill. */
  async expectSameFooter(wanted) {
    const session = await this.lists({ liveness: "alive", activity: "idle", ...wanted });
    const { tokens, window } = session.context;
    await this.shows(new RegExp(` ${Number(((tokens / window) * 100).toFixed(1))}(\\.0)?% (context )?used`));
    return session;
  }
}

export async function startQwen(options) {
  const calls = { ...CALLS };
  const rig = new QwenRig(await startMockChatApi(calls), options);
  // Its tools take only absolute paths.
  const editOf = (file) => ["edit", { file_path: path.join(rig.project, file), old_string: "old", new_string: "new" }];
  Object.assign(calls, editCalls(editOf));
  return rig;
}
