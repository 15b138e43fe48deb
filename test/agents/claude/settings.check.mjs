import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { claudeFor } from "./rig.mjs";

const variable = (value) => ({ env: { CLAUDE_CODE_AUTO_COMPACT_WINDOW: value } });

describe("Claude Code's window and trigger are ours", () => {
  for (const [settings, window] of [
    [variable(" 0.5M "), 500_000],
    [variable("3e5"), 300_000],
    [variable("300,000"), 300_000],
    [variable("300000 tokens"), 300_000],
    [variable("300kb"), 100_000],
    [variable("2m"), 1_000_000],
    [{ ...variable("auto"), autoCompactWindow: 150_000 }, 150_000],
    [{ autoCompactWindow: 100_000 }, 100_000],
    [{ autoCompactWindow: 50_000 }, 400_000],
    [{ autoCompactWindow: "200k" }, 400_000],
    [{ autoCompactWindow: "200000" }, 400_000],
    [{ modelSettings: { "claude-opus-5-6": { autoCompactWindow: "200000" } } }, 400_000],
    [{ autoCompactWindow: 200_000, autoCompactEnabled: "false" }, 400_000],
    [{ env: { CLAUDE_CODE_MAX_OUTPUT_TOKENS: "8k" } }, 400_000],
    [{ env: { CLAUDE_AUTOCOMPACT_PCT_OVERRIDE: "150" } }, 400_000],
    [{ autoCompactWindow: 200_000, env: { DISABLE_COMPACT: "1" } }, 1_000_000],
    [{ env: { DISABLE_COMPACT: "1", CLAUDE_CODE_MAX_CONTEXT_TOKENS: "500k" } }, 500_000],
    [{ env: { DISABLE_COMPACT: "1", CLAUDE_CODE_MAX_CONTEXT_TOKENS: "2m" } }, 1_000_000],
  ]) {
    it(`with ${JSON.stringify(settings)}`, async (test) => {
      const rig = await claudeFor(test, { settings });
      assert.equal(await rig.expectSameWindow(), window);
    });
  }
});
