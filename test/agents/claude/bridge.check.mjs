import assert from "node:assert/strict";
import fs from "node:fs";
import { describe, it } from "node:test";
import { claudeFor } from "./rig.mjs";

describe("Claude Code with the bridge connected", () => {
  it("delivers reports, and still shows the user's status line", async (test) => {
    const rig = await claudeFor(test);
    const original = fs.readFileSync(rig.settingsFile, "utf8");
    await rig.open();
    await rig.cli("statusline", "install");
    await rig.say("Hello [in=120000]");
    await rig.expectSameFigure(120_000);
    assert((await rig.lists({ windowSource: "agent" })).cost.usd > 0);
    const findings = (await rig.cli("doctor")).sections.flatMap((section) => section.findings);
    assert(findings.some(({ text }) => text.startsWith("The last status line report arrived")));
    assert.deepEqual(
      findings.filter(({ level }) => level === "problem"),
      [],
    );
    await rig.cli("statusline", "uninstall");
    assert.equal(fs.readFileSync(rig.settingsFile, "utf8"), original);
  });

  it("has the earlier turn's figure after /rewind, and then the next turn's", async (test) => {
    const rig = await claudeFor(test);
    await rig.cli("statusline", "install");
    await rig.open();
    for (const tokens of [60_000, 300_000]) {
      await rig.say(`Go on [in=${tokens}]`);
      await rig.expectSameFigure(tokens);
    }
    await rig.say("/rewind");
    await rig.shows(/\(current\)/);
    await rig.press("Up");
    await rig.press("Enter");
    await rig.shows(/Restore conversation/);
    await rig.press("Enter");
    await rig.expectSameFigure(60_000);

    // The prompt that was taken back is in the input box again.
    await rig.press("C-u");
    await rig.say("Try another way [in=80000]");
    await rig.expectSameFigure(80_000);
  });
});
