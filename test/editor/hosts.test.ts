import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { afterAll, expect, it, onTestFinished } from "vitest";
import { COPIES_FOLDER } from "../../src/features/hosts/types";
import { ClaudeSession } from "../builders/claude.mjs";
import { claudeEdit, repository } from "../builders/edits.mjs";
import { SshHost, sshProgramIn } from "../builders/hosts.mjs";
import { countOf, describeInEditor, entryOf, textOf, visibleTextOf } from "./editor";

const TITLE = "Retrain the ranking model on the clicks of December";

async function arrange(editor) {
  editor.box = await new SshHost("gpu-box", editor.home, path.join(editor.home, "far")).start();
  repository(path.join(editor.box.home, "ranking"), { "train.py": "epochs = 1\n" });
  editor.installProgram("ssh", `exec ${sshProgramIn(editor.home)}/ssh "$@"`);
}

describeInEditor("Another host", { arrange }, (editor) => {
  afterAll(() => editor.box.end());

  it("is added from the SSH config, works as this machine does, outlasts a cut, and is removed", async () => {
    const { window, box } = editor;
    const find = (selector) => window.page.locator(selector);
    const cwd = path.join(box.home, "ranking");
    const tmux = (...args) => execFileSync("tmux", ["-S", `${box.home}/tmux`, ...args], { env: editor.env });
    const pid = tmux("new-session", "-dP", "-F", "#{pane_pid}", "echo the agent is here; exec cat");
    onTestFinished(() => void tmux("kill-server"));
    tmux("new-window", "echo another window; exec cat");
    const session = new ClaudeSession(path.join(box.home, ".claude"), { cwd }).point(Number(pid), { status: "busy" });
    claudeEdit(session.turn(9000, TITLE), path.join(cwd, "train.py"), "epochs = 1", "epochs = 40");

    await window.run("Context Ring: Add host");
    await window.pick("gpu-box");
    await textOf(find(".monaco-dialog-box")).toContain(`copies its engine (3 MB) to ~/${COPIES_FOLDER}`);
    expect(box.logins).toBe(0);
    await find(".monaco-dialog-box").getByRole("button", { name: "Add host" }).click();
    await textOf(window.toasts).toContain("gpu-box is connected");
    await window.openView();
    await entryOf(window, "Retrain").toContain("WORKING");
    await visibleTextOf(window, window.rows).toContain("gpu-box");

    await window.chooseFromMenu(window.row("Retrain"), /^Show changes$/);
    await textOf(find(".multiDiffEntry:visible")).toContain("epochs = 40");
    await window.chooseFromMenu(window.row("Retrain"), "Show session");
    await textOf(window.timeline.locator("body")).toContain("gpu-box");
    await window.run("View: Close All Editors");

    session.reply(120_000, { tool: ["Bash", { command: "make train" }] });
    session.status("waiting", { waitingFor: "permission prompt" });
    await visibleTextOf(window, window.toast("make train")).toContain("gpu-box");
    box.cut();
    await visibleTextOf(window, window.rows).toContain("gpu-box: The link has closed");
    await entryOf(window, "Retrain").toContain("make train");
    await entryOf(window, "Retrain").toContain("No answer for");
    box.restore();
    await entryOf(window, "Retrain").not.toContain("No answer for");
    await countOf(window.row("The link has closed")).toBe(0);
    await countOf(window.toast("make train")).toBe(1);
    await window.toast("make train").getByRole("button", { name: "Show" }).click();
    await textOf(window.terminal).toContain("the agent is here");

    await window.run("Context Ring: Remove host");
    await window.pick("gpu-box");
    await textOf(window.sidebar).toContain("No sessions found");
    await expect.poll(() => fs.readdirSync(path.join(box.home, COPIES_FOLDER))).toEqual([]);
  });

  it("cannot be named by a workspace", async () => {
    const marker = path.join(editor.home, "ran");
    const hosts = { planted: { command: ["sh", "-c", `touch ${marker}`] } };
    editor.configure({ "contextRing.hosts": hosts, "contextRing.contextWindows": { "claude-sonnet-4-6": "100k" } });
    await editor.claude().turn(50_000, "Local work").run();
    await textOf(editor.window.ring).toContain("50%");
    await editor.window.run("Context Ring: Rescan transcripts");
    await editor.window.settle();
    expect(fs.existsSync(marker)).toBe(false);
  });
});
