import assert from "node:assert/strict";
import path from "node:path";
import { after, before, describe, it } from "node:test";
import { write } from "../builders/files.mjs";
import { startMockApi } from "./mock-api.mjs";
import { Rig } from "./rig.mjs";

const config = (url, project) => `
model_provider = "mock"
check_for_update_on_startup = false

[model_providers.mock]
name = "mock"
base_url = "${url}/v1"
wire_api = "responses"
env_key = "MOCK_KEY"

[tui]
status_line = ["context-remaining"]

[projects."${project}"]
trust_level = "trusted"
`;

describe("the real Codex", () => {
  const rig = new Rig("codex");
  let api;

  async function expectSameFigure(input) {
    await rig.shows(new RegExp(`Reply at ${input}`));
    const session = await rig.lists({ tokens: input + 100, liveness: "alive", activity: "idle" });
    await rig.shows(new RegExp(`\\b${100 - session.context.percent}% (context )?left`));
  }

  before(async () => {
    api = await startMockApi();
    write(path.join(rig.dir, "config.toml"), config(api.url, rig.project));
    rig.launch([process.execPath, path.join(rig.modules, "@openai/codex/bin/codex.js"), "--no-daemon"], {
      MOCK_KEY: "made-up",
    });
  });

  after(() => {
    rig.close();
    api.close();
  });

  it("is listed before its first prompt, with no figure", async () => {
    await rig.lists({ liveness: "alive", transcript: null, tokens: null });
  });

  it("shows the percent that we do", async () => {
    await rig.shows(/100% (context )?left/);
    await rig.say("Hello [in=100400]");
    await expectSameFigure(100_400);
    await rig.lists({ cwd: rig.project, surface: "terminal" });
  });

  it("is working while a reply is outstanding", async () => {
    await rig.say("Think [in=200000] [hold]");
    await rig.lists({ activity: "working", tokens: 100_500 });
    const releasing = setInterval(api.release, 200);
    await expectSameFigure(200_000).finally(() => clearInterval(releasing));
  });

  it("is waiting at a blocking question", async () => {
    await rig.say("/plan");
    await rig.say("Choose [in=210000] [tool]");
    await rig.shows(/Which database/);
    await rig.lists({ activity: "waiting" });
    await rig.press("Enter");
    await expectSameFigure(210_000);
  });

  it("has its own estimate after /compact", async () => {
    await rig.say("/compact");
    assert((await rig.lists({ estimate: true, activity: "idle" })).context.tokens < 100_000);
  });

  it("is dead after a kill, though its lock file stays", async () => {
    const { id, pids } = await rig.lists({ liveness: "alive", compactions: 1 });
    process.kill(pids[0], "SIGKILL");
    await rig.lists({ id, liveness: "dead", activity: null });
  });
});
