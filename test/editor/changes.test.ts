import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { CodexThread } from "../builders/codex.mjs";
import { claudeCall, claudeEdit, claudeWrite, codexEdit, numberedLines, repository } from "../builders/edits.mjs";
import { write } from "../builders/files.mjs";
import { countOf, describeInEditor, entryOf, textOf, visibleTextOf } from "./editor";

const TITLE = "Add rate limiting to the public API";
const ORIGINAL = numberedLines(40);
const arrange = ({ workspace }) => repository(workspace, { "app.ts": ORIGINAL, "lib.ts": ORIGINAL });

describeInEditor("Changes", { arrange, resets: true }, (editor) => {
  const find = (selector) => editor.window.page.locator(selector);
  const file = (name) => path.join(editor.workspace, name);
  const page = () => editor.window.page.frameLocator("iframe.webview.ready:visible").frameLocator("#active-frame");
  const diffs = () => find(".multiDiffEntry:visible");

  async function begin() {
    write(file("app.ts"), ORIGINAL);
    const session = await editor.claude().turn(9000, TITLE).run({ status: "busy" });
    await entryOf(editor.window, TITLE).toContain("WORKING");
    return claudeEdit(session, file("app.ts"), "line 3.", "by Claude");
  }

  it("opens a finished session's net change from its row, read-only, and hands it off", async () => {
    const { window } = editor;
    const session = await begin();
    fs.rmSync(file("new.ts"), { force: true });
    claudeWrite(session, file("new.ts"), "one\ntwo\n").reply(9100, { text: "It is in." }).status("idle");
    await visibleTextOf(window, window.row("in 2 files")).toBe("+3 −1 in 2 files");
    await window.click(window.row("in 2 files"));
    await textOf(diffs()).toMatch(/app\.ts.*by Claude.*new\.ts.*one/);
    await textOf(find(".tab.active")).toContain("+3 −1 in 2 files");
    await diffs().locator(".view-line", { hasText: "Claude" }).click();
    await window.page.keyboard.type("x");
    await textOf(find(".monaco-editor-overlaymessage")).toContain("read-only");

    await window.chooseFromMenu(window.row(TITLE), "Copy hand-off");
    await expect
      .poll(() => window.page.evaluate(() => navigator.clipboard.readText()))
      .toMatch(/## The task.*app\.ts.*It is in/s);
  });

  it("brings a diff back after a reload", async () => {
    const { window } = editor;
    await begin();
    await window.chooseFromMenu(window.row(TITLE), "Show changes since last prompt");
    await textOf(diffs()).toContain("by Claude");
    await find(".tab.active").dblclick();
    await window.reload();
    await textOf(diffs()).toMatch(/app\.ts.*by Claude/);
  });

  it("tells long names and files of one name apart in an overlap", async () => {
    const { window } = editor;
    const names = ["client", "server"].map((folder) => `${folder}/PaymentReconciliationService.ts`);
    const sessions = [await begin(), await editor.claude().turn(9000, "Tidy up the logging").run({ status: "busy" })];
    for (const name of names) {
      write(file(name), ORIGINAL);
      for (const [index, session] of sessions.entries())
        claudeEdit(session, file(name), `line ${9 * index + 1}.`, "new");
    }
    await visibleTextOf(window, window.row("+1 also by").filter({ hasText: "Tidy" })).toMatch(/^Payment.*also by Tidy/);
    await window.click(window.row("+1 also by").filter({ hasText: "Tidy" }));
    await textOf(diffs()).toMatch(/client · Claude Code “Add rate.*client · Claude Code “Tidy up/);
  });

  it("names an overlap in one notice and on both rows, and leads to both diffs", async () => {
    const { window } = editor;
    await begin();
    const thread = new CodexThread(path.join(editor.home, ".codex"), { cwd: editor.workspace });
    codexEdit(await thread.prompt("Refactor the checkout").count(9000).run(), file("app.ts"), "line 30.", "by Codex");
    await visibleTextOf(window, window.toast("both changed")).toMatch(
      /(Claude Code.*Codex|Codex.*Claude Code).*have both changed app\.ts/,
    );
    await visibleTextOf(window, window.row("also by")).toMatch(
      /^(?=.*app\.ts also by Codex)(?=.*app\.ts also by Claude Code)/s,
    );
    await countOf(window.toasts).toBe(1);
    await window.toasts.getByRole("button", { name: "Show both diffs" }).click();
    await countOf(diffs()).toBe(2);
    await textOf(diffs().filter({ hasText: "Refactor the checkout" })).toMatch(/^(?!.*by Claude).*by Codex/);
    await textOf(diffs().filter({ hasText: "Add rate limiting" })).toMatch(/^(?!.*by Codex).*by Claude/);
  });

  it("has an old copy in Worth a look, with no notice, and the total in the Files view", async () => {
    const { window } = editor;
    const session = claudeCall(await begin(), "Read", { file_path: file("lib.ts") });
    claudeEdit(await editor.claude().turn(9000, "Tidy up").run({ status: "busy" }), file("lib.ts"), "line 1.", "first");
    await entryOf(window, "Tidy up").toContain("WORKING");
    await window.chooseFromMenu(window.row(TITLE), "Show session");
    await page().getByRole("tab", { name: "Window" }).click();
    await textOf(page().locator("#advice")).toContain(
      "lib.ts was changed by Claude Code “Tidy up” after this session read it.",
    );
    await countOf(window.toasts).toBe(0);
    await page().getByRole("tab", { name: "Files" }).click();
    await textOf(page().locator("#changes")).toBe("+1 −1 in 1 file Show changes");
    await page().getByRole("button", { name: "Show changes" }).click();
    await textOf(diffs()).toContain("by Claude");
    await session.exit();
  });

  it("badges a changed file in the Explorer, and finds the edit from there", async () => {
    const { window } = editor;
    await begin();
    await window.run("View: Show Explorer");
    const row = window.row("app.ts");
    await expect.poll(() => window.markerOf(row)).toContain("◎");
    expect(await window.markerOf(window.row("lib.ts"))).not.toContain("◎");
    await textOf(await window.tooltipOf(row)).toContain(`Changed by Claude Code “${TITLE}”`);

    await window.chooseFromMenu(row, "Which sessions changed this file?");
    await visibleTextOf(window, window.picks).toMatch(/^Add rate limiting.*Claude Code · modified/s);
    await window.picks.first().click();
    await textOf(page().locator("article", { hasText: "app.ts" })).toContain("Edit");

    editor.configure({ "contextRing.changes.badges": false });
    await expect.poll(() => window.markerOf(row)).not.toContain("◎");
  });
});
