import { expect, it } from "vitest";
import { describeInEditor, textOf } from "./editor";

describeInEditor("A release that has not been observed", {}, (editor) => {
  it("still turns red, raises its notice and comes first, worded as likely", async () => {
    const { window } = editor;
    await window.openView();
    const next = await editor.claude({ model: "claude-opus-5-6", version: "2.1.999" }).turn(20_000, "Next").run();
    (await editor.claude().turn(20_000, "Busy").run()).status("busy");
    await textOf(window.rows).toMatch(/working · Busy.*~5% .*Next/);

    next.turn(357_000);
    await textOf(window.toast("“Next”")).toContain("is at ~89%, likely 10k tokens from auto-compaction");
    await textOf(window.rows).toMatch(/~89% .*Next.*working · Busy/);
    await textOf(window.ring).toContain("~89%");
    expect(await window.ring.getAttribute("class")).toContain("error-kind");
    await textOf(await window.tooltipOf(window.ring)).toContain("likely in 10k tokens");
  });
});
