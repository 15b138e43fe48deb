import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { claudeFor } from "./rig.mjs";

describe("the figure on Claude Code's status line", () => {
  for (const [settings, percent] of [
    [{ env: { CLAUDE_CODE_AUTO_COMPACT_WINDOW: "200k" } }, 20],
    [{ env: { CLAUDE_CODE_AUTO_COMPACT_WINDOW: "50000" } }, 40],
    [{ env: { DISABLE_COMPACT: "1" } }, 4],
    [{ model: "claude-mythos-5" }, 10],
  ]) {
    it(`is ours with ${JSON.stringify(settings)}`, async (test) => {
      const rig = await claudeFor(test, { settings });
      await rig.open();
      await rig.say("Hello [in=40000]");
      assert.equal((await rig.expectSameFigure(40_000)).context.percent, percent);
    });
  }

  it("is ours after a reply that a fallback model served", async (test) => {
    const rig = await claudeFor(test);
    await rig.open();
    await rig.say("Hello [in=80000] [fallback]");
    await rig.expectSameFigure(80_000);
  });
});
