import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { startCopilot } from "./rig.mjs";

describe("the conversation of Copilot CLI", () => {
  let rig;

  before(async () => {
    rig = await startCopilot();
    rig.writeFilesToEdit();
    rig.launch();
    await rig.shows(/measured 0 %/);
  });

  after(() => rig.close());

  it("has a successful, a failed and a refused edit", async () => {
    await rig.say("Edit [in=10000] [call=done]");
    await rig.wants("approval");
    await rig.press("Enter");
    await rig.expectSameFigure(10_000);
    await rig.say("Edit [in=20000] [call=failed]");
    await rig.expectSameFigure(20_000);
    await rig.say("Edit [in=30000] [call=refused]");
    await rig.wants("approval");
    for (let step = 0; step < 2; step++) await rig.press("Down");
    await rig.say("Leave that one alone");
    await rig.expectSameFigure(30_000);
    await rig.expectEditOutcomes();
  });

  it("has what the user typed with the refusal, once", async () => {
    const { hits } = await rig.cli("search", "Leave that one alone");
    assert.deepEqual(
      hits.map(({ role }) => role),
      ["user"],
    );
  });
});
