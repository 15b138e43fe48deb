import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { startQwen } from "./rig.mjs";

describe("the conversation of Qwen Code, with its own calls on as they are by default", () => {
  let rig;

  before(async () => {
    rig = await startQwen({ makesOwnCalls: true });
    rig.writeFilesToEdit();
    rig.launch();
    await rig.shows(/Type your message/);
  });

  after(() => rig.close());

  it("has a prompt as it was typed, without the files that it mentions", async () => {
    await rig.say("Read @done.txt @failed.txt @refused.txt now [in=5000]");
    const { key } = await rig.expectSameFooter({ tokens: 5000 });
    const { markdown } = await rig.cli("show", key);
    assert.match(markdown, /Read @done.txt/);
    assert.doesNotMatch(markdown, /Content from/);
  });

  it("wants no attention after Esc, though a memory call has ended since the last reply", async () => {
    await rig.say("Think [in=6000] [pause]");
    await rig.shows(/Reply at 6000/);
    await rig.press("Escape");
    assert.equal((await rig.lists({ activity: "idle", lastWords: "Reply at 6000." })).attention, null);
    // Esc puts the prompt back into the input.
    await rig.press("C-u");
  });

  it("has a successful, a failed and a refused edit", async () => {
    await rig.say("Edit [in=10000] [call=done]");
    await rig.shows(/Apply this change/);
    await rig.press("Enter");
    await rig.expectSameFooter({ tokens: 10_000 });
    await rig.say("Edit [in=20000] [call=failed]");
    await rig.expectSameFooter({ tokens: 20_000 });
    await rig.say("Edit [in=30000] [call=refused]");
    await rig.shows(/Apply this change/);
    await rig.press("Escape");
    await rig.expectSameFooter({ tokens: 30_000 });
    await rig.expectEditOutcomes();
  });
});
