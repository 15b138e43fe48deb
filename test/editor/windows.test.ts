import { execFile, execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { beforeAll, beforeEach, expect, it } from "vitest";
import { write } from "../builders/files.mjs";
import { countOf, describeInEditor, textOf } from "./editor";

const settings = () => ({
  "contextRing.rescan.minIntervalSeconds": 0,
  "security.workspace.trust.startupPrompt": "never",
});

describeInEditor(
  "Two untrusted windows on one state folder",
  { settings, trustWorkspaces: false, resets: true },
  (editor) => {
    let session;
    let windows;
    const cli = async (...args) =>
      JSON.parse(
        (await promisify(execFile)(process.execPath, ["dist/cli.js", ...args, "--json"], { env: editor.env })).stdout,
      );
    const expectBoth = (text) => Promise.all(windows.map((window) => textOf(window.ring).toContain(text)));

    beforeAll(async () => {
      windows = [editor.window, await editor.browser.openWindow(editor.workspace)];
    });

    beforeEach(async () => {
      if (windows.length < 2) windows.push(await editor.browser.openWindow(editor.workspace));
      session = await editor.claude().turn(20_000).run();
      await expectBoth("10%");
    });

    async function stopFollowing() {
      editor.configure({
        "contextRing.follow": false,
        "contextRing.rescan.automatic": false,
        "contextRing.stale.graceSeconds": 0,
        "contextRing.contextWindows": { "claude-sonnet-4-6": 500_000 },
      });
      await expectBoth(" 4%");
    }

    it("both follow a session", async () => {
      await textOf(editor.window.page.locator(".statusbar")).toContain("Restricted Mode");
      session.turn(40_000);
      await expectBoth("20%");
    });

    it("raise one notice between them", async () => {
      const notices = async (text) =>
        (await Promise.all(windows.map((window) => window.toast(text).count()))).reduce((a, b) => a + b);
      session.reply(40_000, { tool: ["Bash", { command: "first question" }] });
      session.status("waiting", { waitingFor: "permission prompt" });
      await expect.poll(() => notices("first question")).toBeGreaterThan(0);
      // By the time that a later notice shows, both windows have decided about the first.
      session.turn(150_000);
      await expect.poll(() => notices("auto-compaction")).toBeGreaterThan(0);
      expect(await notices("is waiting for you")).toBe(1);
    });

    it("merge each other's rescans, and the CLI's", async () => {
      await stopFollowing();
      session.turn(200_000);
      await expectBoth("stale");
      await windows[1].run("Rescan transcripts");
      await expectBoth("40%");
      session.turn(250_000);
      await expect.poll(async () => (await cli("rescan", "--force")).outcome).toBe("scanned");
      await expectBoth("50%");
    });

    it.runIf(process.platform === "linux")("carry on when the other is killed while it holds the lock", async () => {
      await stopFollowing();
      await cli("rescan", "--force");
      const [root] = fs.readdirSync(path.join(editor.home, "state", "roots"));
      const folder = path.join(editor.home, "state", "roots", root);
      // A pipe in place of the record makes the holder wait inside the lock, once it is fed past the first look.
      const record = path.join(folder, "last-rescan.json");
      fs.rmSync(record);
      execFileSync("mkfifo", [record]);
      await windows[1].run("Rescan transcripts");
      await fs.promises.writeFile(record, "{}");
      await expect.poll(() => fs.existsSync(path.join(folder, "lock"))).toBe(true);
      process.kill(Number.parseInt(fs.readdirSync(path.join(folder, "desks"))[0], 10), "SIGKILL");
      await windows.pop().page.close();
      fs.renameSync(write(`${record}.new`, "{}"), record);

      session.turn(100_000);
      await expectBoth("stale");
      editor.configure({ "contextRing.follow": false, "contextRing.stale.graceSeconds": 0 });
      await expect.poll(() => editor.window.ring.textContent(), { timeout: 60_000 }).toMatch(/50%(?!.*stale)/);
      await expect
        .poll(() => cli("sessions", "--cached"))
        .toMatchObject({ sessions: [{ stale: null, context: { tokens: 100_000 } }], problems: [] });
    });
  },
);

describeInEditor("A worker that cannot start", { opensWindow: false }, (editor) => {
  it("is named by the ring and Doctor, and is retried until it can", async () => {
    const script = editor.installed("dist/worker.js");
    const whole = fs.readFileSync(script);
    write(script, 'throw new Error("made to fail")');
    await editor.claude().turn(20_000).run();
    editor.window = await editor.browser.openWindow(editor.workspace);
    await textOf(editor.window.ring).toContain("restarting");
    write(script, whole);
    await textOf(editor.window.ring).toContain("10%");
    await editor.window.run("Context Ring: Doctor");
    await editor.window.editor.click();
    await editor.window.page.keyboard.press("Control+End");
    await textOf(editor.window.editor).toMatch(/The indexer stopped .* made to fail/);
    await countOf(editor.window.toasts).toBe(0);
  });
});

describeInEditor("An activation that fails", { opensWindow: false }, (editor) => {
  it("is shown with its cause, and leaves no ring behind", async () => {
    const script = editor.installed("dist/extension.js");
    const takeCommand = 'require("vscode").commands.registerCommand("contextRing.doctor", () => {});';
    write(script, takeCommand + fs.readFileSync(script, "utf8"));
    editor.window = await editor.browser.openWindow(editor.workspace, { waitsForRing: false });
    const toast = editor.window.toast(/Context Ring could not start.*contextRing\.doctor/);
    await toast.getByRole("button", { name: "Show log" }).click({ timeout: 90_000 });
    await textOf(editor.window.page.locator(".output-view .view-lines")).toMatch(/ at .*extensionHostProcess/);
    await countOf(editor.window.ring).toBe(0);
  });
});
