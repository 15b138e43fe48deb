import { expect, it } from "vitest";
import { describeInEditor, entryOf, textOf } from "./editor";

describeInEditor("A release that has not been observed", {}, (editor) => {
  it("still turns red, raises its notice and comes first, worded as likely", async () => {
    const { window } = editor;
    await window.openView();
    const next = await editor.claude({ model: "claude-opus-5-6", version: "2.1.999" }).turn(20_000, "Next").run();
    next.status("busy");
    (await editor.runningClaude()).turn(20_000, "Other");
    await entryOf(window, "Next").toContain("WORKING | ~5% Next");
    await entryOf(window, "Other").toContain("FINISHED");

    next.turn(357_000);
    await textOf(window.toast("“Next”")).toContain("is at ~89%, likely 10k tokens from auto-compaction");
    await entryOf(window, "Next").toContain("CLOSE TO COMPACTION | ~89% Next | Compacts likely in 10k tokens");
    await textOf(window.ring).toContain("~89%");
    expect(await window.ring.getAttribute("class")).toContain("error-kind");
    await textOf(await window.tooltipOf(window.ring)).toContain("likely in 10k tokens");
  });
});
