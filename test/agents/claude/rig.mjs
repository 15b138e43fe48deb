import assert from "node:assert/strict";
import path from "node:path";
import { write } from "../../builders/files.mjs";
import { startMockApi } from "../mock-api.mjs";
import { Rig } from "../rig.mjs";

const KEY = "sk-ant-made-up-key-for-a-mock-0000";
/** Prints the agent's own figures, so that the screen shows both them and that the user's command still runs. */
const STATUS_LINE = `node -e 'const w = JSON.parse(require("fs").readFileSync(0)).context_window; console.log("agent says", w.total_input_tokens, w.used_percentage + "%")'`;

class ClaudeRig extends Rig {
  settingsFile = path.join(this.dir, "settings.json");

  constructor({ api, folder, settings }) {
    super({ agent: "claude", program: `@anthropic-ai/claude-code-linux-${process.arch}/claude`, api, folder });
    this.variables = {
      ANTHROPIC_BASE_URL: api.url,
      ANTHROPIC_API_KEY: KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    };
    write(this.settingsFile, { statusLine: { type: "command", command: STATUS_LINE }, ...settings });
    write(path.join(folder ? this.dir : this.home, ".claude.json"), {
      hasCompletedOnboarding: true,
      customApiKeyResponses: { approved: [KEY.slice(-20)], rejected: [] },
      projects: { [this.project]: { hasTrustDialogAccepted: true } },
    });
  }

  /** Launches the terminal UI, and waits until it takes a prompt. */
  async open(launch) {
    this.launch(launch);
    await this.shows(/agent says/);
  }

  /** Waits for the status line to show these tokens, and for us to list them with its percent. */
  async expectSameFigure(tokens) {
    const [, percent] = await this.shows(new RegExp(`agent says ${tokens} (\\d+)%`));
    return this.lists({ tokens, percent: Number(percent), liveness: "alive", activity: "idle" });
  }

  /** Makes one turn with no terminal, and compares our window and trigger with those that the agent then states. */
  async expectSameWindow({ model = "opus", cwd } = {}) {
    const formats = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"];
    const agent = this.converse(["-p", "--model", model, ...formats], cwd);
    agent.send({ type: "user", message: { role: "user", content: "Hello [in=55003]" } });
    await agent.receive(({ type }) => type === "result");
    agent.send({ type: "control_request", request_id: "1", request: { subtype: "get_context_usage" } });
    const { response } = await agent.receive(({ type }) => type === "control_response");
    const { maxTokens, autoCompactThreshold = null } = response.response;

    const { window, compactsAt } = (await this.lists({ tokens: 55_003 })).context;
    assert.deepEqual({ window, compactsAt }, { window: maxTokens, compactsAt: autoCompactThreshold });
    return window;
  }
}

/** `settings` are the user's. With a `folder`, the agent must be launched with `CLAUDE_CONFIG_DIR`. */
export const startClaude = async (options) =>
  new ClaudeRig({ ...options, api: options?.api ?? (await startMockApi()) });

/** A rig that is closed when the test ends. */
export async function claudeFor(test, options) {
  const rig = await startClaude(options);
  test.after(() => rig.close());
  return rig;
}
