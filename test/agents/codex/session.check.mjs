import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { startCodex } from "./rig.mjs";

describe("a session of Codex", () => {
  let rig;

  before(async () => {
    rig = await startCodex();
    rig.launch({ args: ["--no-daemon"] });
  });

  after(() => rig.close());

  it("is listed before its first prompt, with no figure", async () => {
    await rig.lists({ liveness: "alive", transcript: null, tokens: null });
  });

  it("shows the percent that we do", async () => {
    await rig.shows(/100% (context )?left/);
    await rig.say("Hello [in=100400]");
    await rig.expectSameFigure(100_400);
    await rig.lists({ cwd: rig.project, surface: "terminal" });
  });

  it("is working while a reply is outstanding", async () => {
    await rig.say("Think [in=200000] [hold]");
    await rig.lists({ activity: "working", tokens: 100_500 });
    const releasing = setInterval(rig.api.release, 200);
    await rig.expectSameFigure(200_000).finally(() => clearInterval(releasing));
  });

  it("is waiting at a blocking question", async () => {
    await rig.say("/plan");
    await rig.say("Choose [in=210000] [ask]");
    await rig.shows(/Which database/);
    await rig.lists({ activity: "waiting" });
    await rig.press("Enter");
    await rig.expectSameFigure(210_000);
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
