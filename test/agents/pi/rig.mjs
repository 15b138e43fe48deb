import path from "node:path";
import { write } from "../../builders/files.mjs";
import { API_KEY, ChatRig, editCalls } from "../chat-rig.mjs";
import { OUTPUT_TOKENS, startMockChatApi } from "../mock-chat-api.mjs";

const CALLS = {
  ...editCalls((path) => ["edit", { path, edits: [{ oldText: "old", newText: "new" }] }]),
  shell: ["bash", { command: "seq 1000" }],
  slow: ["bash", { command: "sh slow.sh" }],
};

class PiRig extends ChatRig {
  constructor(api) {
    super({ agent: "pi", program: ".bin/pi", api, folder: ".pi" });
    this.dir = path.join(this.dir, "agent");
    this.variables = { PI_OFFLINE: "1", PI_SKIP_VERSION_CHECK: "1", PI_TELEMETRY: "0" };
    const cost = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 0 };
    const models = [
      { id: "large", contextWindow: 200_000, cost },
      { id: "small", contextWindow: 100_000, cost },
    ];
    const mock = { baseUrl: api.url, api: "openai-completions", apiKey: API_KEY, models };
    write(path.join(this.dir, "models.json"), { providers: { mock } });
    write(path.join(this.dir, "settings.json"), {
      defaultProvider: "mock",
      defaultModel: "large",
      enableInstallTelemetry: false,
      compaction: { keepRecentTokens: 1 },
    });
  }

  /** Waits for a session with these fields, and for the footer to show its fill and cost. */
  async expectSameFooter(wanted) {
    const session = await this.lists(wanted);
    const { tokens, window } = session.context;
    await this.shows(new RegExp(`${((tokens / window) * 100).toFixed(1)}%/${window / 1000}k`));
    if (session.cost) await this.shows(new RegExp(`\\$${session.cost.usd.toFixed(3)}`));
    return session;
  }

  expectSameFigure(input) {
    return this.expectSameFooter({ tokens: input + OUTPUT_TOKENS, estimate: false, activity: "idle" });
  }
}

export const startPi = async () => new PiRig(await startMockChatApi(CALLS));
