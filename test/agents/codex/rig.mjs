import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { write } from "../../builders/files.mjs";
import { startMockApi } from "../mock-api.mjs";
import { Rig } from "../rig.mjs";

/** The mock adds these to every reply's input. */
export const OUTPUT_TOKENS = 100;
export const ASKS_FIRST = 'approval_policy = "on-request"\nsandbox_mode = "read-only"\n';

const baseConfig = (url, project) => `
model_provider = "mock"
check_for_update_on_startup = false

[model_providers.mock]
name = "mock"
base_url = "${url}/v1"
wire_api = "responses"
env_key = "MOCK_KEY"

[analytics]
enabled = false

[features]
plugins = false

[tui]
status_line = ["context-remaining"]

[projects."${project}"]
trust_level = "trusted"
`;

class CodexRig extends Rig {
  constructor({ api, folder, config = "" }) {
    super({ agent: "codex", program: "@openai/codex/bin/codex.js", api, folder });
    this.variables = { MOCK_KEY: "made-up" };
    write(path.join(this.dir, "config.toml"), config + baseConfig(api.url, this.project));
    // Otherwise the background server starts an updater, which goes on running when the server is stopped.
    write(path.join(this.dir, "app-server-daemon", "settings.json"), { updater: { autoUpdateEnabled: false } });
  }

  /** Waits for the reply with this input, and for the footer to show the percent that we list. */
  async expectSameFigure(input) {
    await this.shows(new RegExp(`Reply at ${input}`));
    const session = await this.lists({ tokens: input + OUTPUT_TOKENS, liveness: "alive", activity: "idle" });
    await this.shows(new RegExp(`\\b${100 - session.context.percent}% (context )?left`));
    return session;
  }

  /** Opens a thread with no terminal. The function that it gives makes a turn, and says whether Codex compacted in it. */
  async startThread() {
    const server = this.converse(["app-server"]);
    let lastId = 0;
    const request = async (method, params) => {
      const id = ++lastId;
      server.send({ id, method, params });
      const { result, error } = await server.receive((message) => message.id === id);
      if (error) throw new Error(error.message);
      return result;
    };
    await request("initialize", { clientInfo: { name: "check", version: "1" } });
    const { thread } = await request("thread/start", { cwd: this.project });
    return async (tokens) => {
      const input = [{ type: "text", text: `Go on [in=${tokens - OUTPUT_TOKENS}]` }];
      await request("turn/start", { threadId: thread.id, input });
      let compacted = false;
      await server.receive(({ method, params }) => {
        compacted ||= params?.item?.type === "contextCompaction";
        return method === "turn/completed";
      });
      return compacted;
    };
  }

  /** The terminal UI starts a background server, which outlives it. */
  async close() {
    if (fs.existsSync(path.join(this.dir, "app-server-daemon", "daemon.pid"))) {
      this.variables.CODEX_HOME = this.dir;
      await once(this.spawn(["app-server", "daemon", "stop"]), "exit");
    }
    await super.close();
  }
}

/** `config` goes at the top of `config.toml`. With a `folder`, the agent must be launched with `CODEX_HOME`. */
export const startCodex = async (options) => new CodexRig({ ...options, api: options?.api ?? (await startMockApi()) });

/** A rig that is closed when the test ends. */
export async function codexFor(test, options) {
  const rig = await startCodex(options);
  test.after(() => rig.close());
  return rig;
}
