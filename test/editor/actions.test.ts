// What the editor does to a session on the user's behalf: opening its transcript, resuming it, protecting it.
import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { HOUR } from "../../src/model/time";
import { jsonLines, write } from "../builders/files.mjs";
import { GeminiChat } from "../builders/gemini.mjs";
import { PiSession } from "../builders/pi.mjs";
import { countOf, describeInEditor, textOf } from "./editor";

const settings = () => ({
  "files.autoSave": "afterDelay",
  "files.autoSaveDelay": 1,
  "workbench.editorLargeFileConfirmation": 1024,
});

function arrange(editor) {
  // Like the real one, it hides its arguments and leaves no sign of life.
  editor.installProgram("pi", 'echo "$2" >>"$HOME/launches"; echo "pi runs"; exec cat');
  editor.installProgram(
    "claude",
    'echo "$2" >>"$HOME/launches"; echo "claude runs"; read -r line; echo "$line" >&2; exit 3',
  );
}

describeInEditor("A session's actions", { arrange, settings, resets: true }, (editor) => {
  const cursor = () => textOf(editor.window.page.locator('[id="status.editor.selection"]'));
  const ended = (title) => editor.claude({ clock: Date.now() - HOUR }).turn(9000, title);

  async function expectReadOnly(file) {
    const { page } = editor.window;
    const before = fs.statSync(file).mtimeMs;
    await page.keyboard.type("x");
    await textOf(page.locator(".monaco-editor-overlaymessage")).toContain("the agent's own file");
    await page.keyboard.press("ControlOrMeta+s");
    await countOf(page.locator(".tab.dirty")).toBe(0);
    expect(fs.statSync(file).mtimeMs).toBe(before);
  }

  it("open a transcript read-only, also after a reload", async () => {
    const { window } = editor;
    const session = ended("Growing");
    await window.chooseFromMenu(window.row("Growing"), "Open transcript");
    await cursor().toContain("Ln 1,");
    await expectReadOnly(session.file);
    await window.reload();
    await textOf(window.editor).toContain("parentUuid");
    await window.editor.click();
    await expectReadOnly(session.file);
  });

  it("open a transcript of 60 MB, which is more than the editor shares with extensions", async () => {
    const { window } = editor;
    const big = ended("Bulky");
    big.raw(jsonLines(Array.from({ length: 6000 }, () => big.toolResultRow("x".repeat(10_000)))));
    await window.chooseFromMenu(window.row("Bulky"), "Open transcript");
    await window.editor.getByText("parentUuid").first().waitFor({ timeout: 100_000 });
    await window.editor.click();
    await expectReadOnly(big.file);
  });

  function launchesOf({ id }) {
    const file = path.join(editor.home, "launches");
    return fs.existsSync(file) ? fs.readFileSync(file, "utf8").split(id).length - 1 : 0;
  }

  it("start one agent for a double click on Resume, keep its error on screen, and then try again", async () => {
    const { window } = editor;
    const session = ended("Growing");
    await window.row("Growing").waitFor();
    await window.settle();
    await window.row("Growing").hover();
    await window.row("Growing").getByRole("button", { name: "Resume session" }).dblclick();
    await textOf(window.terminal).toContain("claude runs");
    await window.run("View: Toggle Panel Visibility");
    await window.chooseFromMenu(window.row("Growing"), "Resume session");
    await window.terminal.waitFor();
    // A toast can cover its middle.
    await window.terminal.click({ force: true, position: { x: 20, y: 10 } });
    await window.page.keyboard.type("No login\n");
    await textOf(window.terminal).toMatch(/No login.*No login.*exit code 3\. Press Enter/);
    expect(launchesOf(session)).toBe(1);

    await window.chooseFromMenu(window.row("Growing"), "Resume session");
    await expect.poll(() => launchesOf(session)).toBe(2);
    await textOf(window.terminal).toMatch(/^claude runs *$/);
  });

  it("bring a resumed terminal back after a reload, and lead another window to it", async () => {
    const { window, home, workspace } = editor;
    const session = new PiSession(path.join(home, ".pi", "agent"), { cwd: workspace, clock: Date.now() - HOUR });
    session.turn(9000, "Release script");
    await window.chooseFromMenu(window.row("Release script"), "Resume session");
    await textOf(window.terminal).toContain("pi runs");
    // The editor saves its terminals' layout a moment after it changes.
    await window.settle();
    await window.reload();
    await textOf(window.terminal).toContain("pi runs");

    const other = await editor.browser.openWindow(path.join(home, "bin"));
    await other.openView();
    await other.chooseFromMenu(other.row("Release script"), "Resume session");
    await textOf(other.toasts).toContain("“Release script” is in the window acme-api");
    expect(launchesOf(session)).toBe(1);
    await other.page.close();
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
