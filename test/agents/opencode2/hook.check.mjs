import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { checkHook, checkSubagent } from "../hook-checks.mjs";
import { SCREEN } from "../opencode/rig.mjs";
import { startOpenCode2 } from "./rig.mjs";

describe("OpenCode 2's hook", () =>
  checkHook({ start: startOpenCode2, ...SCREEN }, ({ rig }) => {
    checkSubagent({ rig });

    it("waits at a question, until it is answered", async () => {
      await rig().say("Choose [in=120000] [call=question]");
      assert.equal(await rig().wants("question"), "Which database?");
      await rig().press("Enter");
      await rig().expectSameFigure(120_000);
    });
  }));
