import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { write } from "../builders/files.mjs";
import { GeminiChat } from "../builders/gemini.mjs";
import { describeInEditor, textOf, visibleTextOf } from "./editor";

const ORIGINAL = '{\n  "statusLine": { "type": "command", "command": "my-line" }\n}\n';

function arrange(editor) {
  write(path.join(editor.claudeDir, "settings.json"), ORIGINAL);
  editor.claude().turn(20_000);
  new GeminiChat(path.join(editor.home, ".gemini")).turn(20_000);
}

describeInEditor("Connecting", { arrange }, (editor) => {
  const settings = () => fs.readFileSync(path.join(editor.claudeDir, "settings.json"), "utf8");
  const dialog = () => editor.window.page.locator(".monaco-dialog-box");
  const answer = (name) => dialog().getByRole("button", { name, exact: true }).click();
  const quickPick = () => editor.window.page.locator(".quick-input-widget");

  it("agents lists their gains and costs, asks, and is undone by Disconnect", async () => {
    const { window } = editor;
    const extensions = path.join(editor.home, ".gemini", "extensions");
    await window.run("Context Ring: Connect agents");
    await textOf(quickPick()).toMatch(/Claude Code.*confirms.*Gemini CLI.*Approvals/);
    await window.page.keyboard.press("Enter");
    await textOf(dialog()).toMatch(/Connect Claude Code\? \(1 of 2\).*Edits.*Costs/);
    await answer("Connect");
    await visibleTextOf(window, dialog()).toMatch(
      /Connect Gemini CLI\? \(2 of 2\).*Adds.*Executing Hook.*undoes this/s,
    );
    expect([settings(), fs.existsSync(extensions)]).toEqual([ORIGINAL, false]);
    await answer("Connect");
    await textOf(window.toast("Now connected")).toContain("Claude Code and Gemini CLI");
    expect([settings(), fs.existsSync(extensions)]).toEqual([expect.stringContaining("eval 'my-line'"), true]);

    await window.run("Context Ring: Disconnect agents");
    await textOf(quickPick()).toContain("Gemini CLI");
    await window.page.keyboard.press("Enter");
    await answer("Skip");
    await textOf(dialog()).toContain("Disconnect Gemini CLI?");
    await answer("Disconnect");
    await textOf(window.toast("Now disconnected")).toContain("Now disconnected: Gemini CLI.");
    expect([settings(), fs.existsSync(extensions)]).toEqual([expect.stringContaining("eval 'my-line'"), false]);
    await window.run("Context Ring: Disconnect agents");
    await answer("Disconnect");
    await expect.poll(() => [settings(), fs.existsSync(extensions)]).toEqual([ORIGINAL, false]);
  });

  it("the status line can show its change before the answer", async () => {
    const { window } = editor;
    write(path.join(editor.claudeDir, "settings.json"), ORIGINAL);
    await window.run("Context Ring: Connect status line");
    await answer("Show changes");
    await textOf(window.page.locator(".monaco-diff-editor .modified .view-lines")).toContain("save.sh");
    expect(settings()).toBe(ORIGINAL);
    await quickPick().getByText("Connect", { exact: true }).click();
    await expect.poll(settings).toContain("eval 'my-line'");
  });
});
