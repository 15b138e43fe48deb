// What the editor does to a session on the user's behalf: opening its transcript, resuming it, protecting it.
import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { HOUR } from "../../src/model/time";
import { jsonLines, write } from "../builders/files.mjs";
import { GeminiChat } from "../builders/gemini.mjs";
import { countOf, describeInEditor, textOf } from "./editor";

const settings = () => ({
  "files.autoSave": "afterDelay",
  "files.autoSaveDelay": 1,
  "workbench.editorLargeFileConfirmation": 1024,
});

function arrange(editor) {
  editor.installProgram(
    "claude",
    'echo "$2" >>"$HOME/launches"; echo "claude runs"; read -r line; echo "$line" >&2; exit 3',
  );
}

describeInEditor("A session's actions", { arrange, settings }, (editor) => {
  const cursor = () => textOf(editor.window.page.locator('[id="status.editor.selection"]'));
  const _tabs = (text) => editor.window.page.locator(".tab", { hasText: text });
  let session;

  async function expectReadOnly(file) {
    const { page } = editor.window;
    const before = fs.statSync(file).mtimeMs;
    await page.keyboard.type("x");
    await textOf(page.locator(".monaco-editor-overlaymessage")).toContain("the agent's own file");
    await page.keyboard.press("ControlOrMeta+s");
    await countOf(page.locator(".tab.dirty")).toBe(0);
    expect(fs.statSync(file).mtimeMs).toBe(before);
  }

  it("open a transcript read-only", async () => {
    const { window } = editor;
    session = editor
      .claude({ clock: Date.now() - HOUR })
      .prompt("Growing")
      .reply(10_000, { tool: ["Read", { file_path: "early.json" }] })
      .reply(20_000);
    await window.openView();
    await window.chooseFromMenu(window.row("Growing"), "Open transcript");
    await cursor().toContain("Ln 1,");
    await expectReadOnly(session.file);
  });

  it("keep it read-only after a reload", async () => {
    const { window } = editor;
    await window.reload();
    await textOf(window.editor).toContain("parentUuid");
    await window.editor.click();
    await expectReadOnly(session.file);
    await window.run("View: Close All Editors");
  });

  it("open a transcript of 60 MB, which is more than the editor shares with extensions", async () => {
    const { window } = editor;
    const big = editor.claude({ clock: Date.now() - HOUR }).turn(9000, "Bulky");
    big.raw(jsonLines(Array.from({ length: 6000 }, () => big.toolResultRow("x".repeat(10_000)))));
    await window.openView();
    await window.chooseFromMenu(window.row("Bulky"), "Open transcript");
    await window.editor.getByText("parentUuid").first().waitFor({ timeout: 100_000 });
    await window.editor.click();
    await expectReadOnly(big.file);
    await window.run("View: Close All Editors");
  });

  const launches = () => fs.readFileSync(path.join(editor.home, "launches"), "utf8").trim().split("\n");

  it("start one agent for a double click on Resume, and keep its error on screen", async () => {
    const { window } = editor;
    await window.settle();
    await window.row("Growing").hover();
    await window.row("Growing").getByRole("button", { name: "Resume session" }).dblclick();
    await textOf(window.terminal).toContain("claude runs");
    await window.chooseFromMenu(window.row("Growing"), "Resume session");
    // A toast can cover its middle.
    await window.terminal.click({ force: true, position: { x: 20, y: 10 } });
    await window.page.keyboard.type("No login\n");
    await textOf(window.terminal).toMatch(/No login.*No login.*exit code 3\. Press Enter/);
    expect(launches()).toEqual([session.id]);
  });

  it("resume again once that terminal is closed", async () => {
    const { window } = editor;
    await window.page.keyboard.press("Enter");
    await countOf(window.terminal).toBe(0);
    await window.chooseFromMenu(window.row("Growing"), "Resume session");
    await expect.poll(launches).toEqual([session.id, session.id]);
  });

  it("offer no Resume for a chat that may be running", async () => {
    const { window, home, workspace } = editor;
    new GeminiChat(path.join(home, ".gemini"), { cwd: workspace }).turn(9000, "Chat going on");
    new GeminiChat(path.join(home, ".gemini"), { cwd: workspace, clock: Date.now() - HOUR }).turn(9000, "Chat of old");
    await countOf(window.row("Chat ")).toBe(2);
    await window.run("Context Ring: Resume session");
    await textOf(window.picks).toContain("Chat of old");
    await textOf(window.picks).not.toContain("Chat going on");
    await window.page.keyboard.press("Escape");
    await window.click(window.row("Chat going on"));
    await textOf(window.toast("Chat going on").locator(".monaco-button")).toBe("Show session");
  });

  it("protect by the user's list and the workspace's, keep what another window just added, and unprotect in either", async () => {
    const { window } = editor;
    const [alpha, beta] = await Promise.all(
      ["Alpha", "Beta", "Gamma"].map((title) => editor.claude().turn(9000, title).run()),
    );
    editor.configure({ "contextRing.protected": ["gamma", "another"] });
    await window.openView();
    await textOf(window.row("Gamma")).toContain("protected");
    write(editor.userSettingsFile, { ...editor.userSettings, "contextRing.protected": [alpha.id] });

    await window.chooseFromMenu(window.row("Beta"), "Protect from stall notices");
    await textOf(window.row("Beta")).toContain("protected");
    expect(editor.userSettings["contextRing.protected"]).toEqual([alpha.id, beta.id]);
    await countOf(window.row("protected")).toBe(3);

    await window.chooseFromMenu(window.row("Gamma"), "Unprotect");
    await countOf(window.row("protected")).toBe(2);
    expect(JSON.parse(fs.readFileSync(editor.workspaceSettingsFile, "utf8"))["contextRing.protected"]).toEqual([
      "another",
    ]);
  });
});
