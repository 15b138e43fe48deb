import assert from "node:assert/strict";
import { once } from "node:events";
import { after, before, describe, it } from "node:test";
import { startClaude } from "./rig.mjs";

describe("a session of Claude Code", () => {
  let rig;

  before(async () => {
    rig = await startClaude();
    rig.launch({ args: ["--permission-mode", "default"] });
  });

  after(() => rig.close());

  it("is listed before its first prompt, with no figure", async () => {
    await rig.shows(/agent says/);
    await rig.lists({ liveness: "alive", transcript: null, tokens: null, cwd: rig.project });
  });

  it("shows the tokens and percent that we derive from the transcript alone", async () => {
    await rig.say("Hello [in=55003]");
    assert.equal((await rig.expectSameFigure(55_003)).context.windowSource, "model");
  });

  it("is working while a reply is outstanding", async () => {
    await rig.say("Think [in=90000] [hold]");
    await rig.lists({ activity: "working", tokens: 55_003 });
    rig.api.release();
    await rig.expectSameFigure(90_000);
  });

  it("is waiting at a permission prompt", async () => {
    await rig.say("Make a file [in=95000] [tool]");
    await rig.lists({ activity: "waiting", activityDetail: "permission prompt" });
    await rig.shows(/Yes/);
    await rig.press("Enter");
    await rig.expectSameFigure(95_000);
  });

  it("states its window in /context", async () => {
    await rig.say("/context");
    await rig.lists({ windowSource: "agent" });
    await rig.press("Escape");
  });

  it("measures against the model that /model chooses, before and after its first reply", async () => {
    for (const [model, tokens] of [
      ["claude-sonnet-4-6", 96_000],
      ["sonnet", 97_000],
      ["claude-sonnet-4-6", 98_000],
      ["opus", 99_000],
    ]) {
      const [before] = await rig.shows(/agent says \d+ \d+%/);
      await rig.say(`/model ${model}`);
      await rig.shows(/Yes/);
      await rig.press("Enter");
      await rig.shows(new RegExp(`(?!${before})agent says`));
      await rig.expectSameFigure(tokens - 1000);
      await rig.say(`Go on [in=${tokens}]`);
      await rig.expectSameFigure(tokens);
    }
  });

  it("uses the window that /autocompact sets", async () => {
    await rig.say("/autocompact 500k");
    await rig.say("Go on [in=100000]");
    assert.equal((await rig.expectSameFigure(100_000)).context.window, 500_000);
  });

  it("has an estimate after /compact", async () => {
    await rig.say("/compact");
    assert((await rig.lists({ estimate: true })).context.tokens < 100_000);
  });

  it("is dead after a kill", async () => {
    const { id, pids } = await rig.lists({ liveness: "alive" });
    process.kill(pids[0], "SIGKILL");
    await rig.lists({ id, liveness: "dead", activity: null });
  });

  it("is a job under -p", async () => {
    const job = rig.spawn(["-p", "Run [in=30000] [hold]"]);
    const { id } = await rig.lists({ liveness: "alive", activity: "working", surface: "job" });
    const releasing = setInterval(rig.api.release, 200);
    await once(job, "exit");
    clearInterval(releasing);
    await rig.lists({ id, liveness: "dead", tokens: 30_000 });
  });
});
