import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { describeInEditor, textOf } from "./editor";

const logOf = ({ home }) => path.join(home, "told");
const commandOf = (editor) => ["sh", "-c", 'cat >>"$0"', logOf(editor)];
const settings = (editor) => ({
  "contextRing.alerts.command": commandOf(editor),
  "contextRing.alerts.delaySeconds": 0,
});

/** A page of the test's browser always has the focus. */
const leave = ({ page }) =>
  page.evaluate(() => {
    document.hasFocus = () => false;
    window.dispatchEvent(new Event("blur"));
  });

describeInEditor("An alert", { settings }, (editor) => {
  const told = (kind) =>
    (fs.existsSync(logOf(editor)) ? fs.readFileSync(logOf(editor), "utf8").trim().split("\n") : [])
      .map((line) => JSON.parse(line || "{}"))
      .flatMap((alert) => (alert.kind === kind ? alert.event : []));

  it("is tried by Test alert, with the user's command and never the repository's", async () => {
    editor.configure({ "contextRing.alerts.command": ["false"] });
    await editor.window.run("Context Ring: Test alert");
    await textOf(editor.window.toast("Command: sent")).toContain("Desktop: not used on a remote host");
    expect(told("test")).toEqual(["raised"]);
  });

  it("waits until no window is in use, and arrives once with two windows and a watch", async () => {
    const session = await editor.claude().turn(20_000, "Cleanup").run();
    const second = await editor.browser.openWindow(editor.workspace);
    onTestFinished(() => second.page.close());
    const options = ["--set", "alerts.delaySeconds=0", "--set", `alerts.command=${JSON.stringify(commandOf(editor))}`];
    const watch = spawn(process.execPath, ["dist/cli.js", "watch", "--alerts", ...options], { env: editor.env });
    onTestFinished(() => void watch.kill());
    await once(watch.stdout, "data");
    await textOf(second.ring).toContain("10%");
    await leave(editor.window);
    await second.page.keyboard.press("Shift");

    session
      .reply(20_000, { tool: ["Bash", { command: "make" }] })
      .status("waiting", { waitingFor: "permission prompt" });
    await textOf(second.ring).toContain("waiting");
    await second.page.waitForTimeout(4000);
    expect(told("approval")).toEqual([]);
    await leave(second);
    await expect.poll(() => told("approval")).toEqual(["raised"]);
    await second.page.waitForTimeout(3000);
    session.toolResult().status("busy");
    await expect.poll(() => told("approval")).toEqual(["raised", "cleared"]);
  });
});
