import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { afterAll, expect, it } from "vitest";
import { findProgram } from "../../scripts/lib/programs.mjs";
import { GeminiChat } from "../builders/gemini.mjs";
import { countOf, describeInEditor, textOf } from "./editor";

const tmuxProgram = findProgram("tmux");

function arrange(editor) {
  editor.installAgent();
  editor.installProgram("claude", 'echo "claude ran with $*"; cat');
  editor.installProgram("gemini", 'echo "gemini runs"; cat');
}

const ask = (session, command) =>
  session.reply(20_000, { tool: ["Bash", { command }] }).status("waiting", { waitingFor: "permission prompt" });
const answer = (session) => session.toolResult().status("busy");

describeInEditor("Who needs the user", { arrange }, (editor) => {
  let session;
  let other;
  let socket;
  const tmux = (...args) =>
    execFileSync(tmuxProgram, ["-S", socket, "-f", "/dev/null", ...args], { env: editor.env, encoding: "utf8" });
  afterAll(() => socket && tmux("kill-server"));

  it("is told with the panel closed, with what is wanted, until the wait is answered", async () => {
    const { window } = editor;
    await window.openView();
    session = await editor.startInTerminal("Cleanup", 20_000);
    await textOf(window.row("Cleanup")).toContain("10%");
    await window.run("View: Toggle Panel Visibility");
    ask(session, "rm -rf build");
    await textOf(window.toast("“Cleanup” is waiting for you")).toContain("rm -rf build");
    await textOf(window.rows).toMatch(/10% waiting · Cleanup.*rm -rf build/);
    await textOf(window.badge).toBe("1");
    answer(session);
    await countOf(window.toast("is waiting")).toBe(0);
  });

  it("includes a finish, until it is marked as seen, which outlasts a reload, as does the way to it", async () => {
    const { window } = editor;
    session.reply(22_000, { text: "The build folder is gone." }).status("idle");
    await textOf(window.rows).toMatch(/finished · Cleanup.*The build folder is gone/);
    await window.chooseFromMenu(window.row("Cleanup"), "Mark as seen");
    await textOf(window.row("Cleanup")).toContain("idle");
    await window.reload();
    await window.row("Cleanup").filter({ hasText: "idle" }).click();
    await textOf(window.terminal).toContain("agent Cleanup runs");
  });

  // In CI a missing program is a failure.
  it.runIf(process.env.CI || tmuxProgram)(
    "is reached in tmux: its pane is selected, and the ring follows",
    async () => {
      const { window, home } = editor;
      socket = path.join(home, "tmux");
      tmux("new-session", "-d", `${home}/bin/agent Hidden`, ";", "new-window", `${home}/bin/agent Shown`);
      await window.runInNewTerminal(`${tmuxProgram} -S ${socket} attach`);
      await textOf(window.terminal).toContain("agent Shown runs");
      await editor.sessionOf("Hidden", 60_000);
      await editor.sessionOf("Shown", 80_000);
      await textOf(window.ring).toContain("40%");
      await window.runInNewTerminal("echo elsewhere");
      await window.click(window.row("Hidden"));
      await textOf(window.terminal).toContain("agent Hidden runs");
      await textOf(window.ring).toContain("30%");
    },
  );

  it("is attached to if it is a background job", async () => {
    const { window } = editor;
    await editor.claude().turn(9000, "Nightly").run({ kind: "bg", jobId: "j42" });
    await textOf(window.row("Nightly")).toContain("background job");
    await window.click(window.row("Nightly"));
    await textOf(window.terminal).toContain("claude ran with attach j42");
    await textOf(window.ring).toContain("5%");
  });

  it("is found by its folder, if it has no process of its own", async () => {
    const { window, home, workspace } = editor;
    await window.runInNewTerminal("~/bin/gemini");
    await textOf(window.terminal).toContain("gemini runs");
    new GeminiChat(path.join(home, ".gemini"), { cwd: workspace }).turn(200_000, "Quick start");
    await window.runInNewTerminal("echo elsewhere");
    await window.click(window.row("Quick start"));
    await textOf(window.terminal).toContain("gemini runs");
  });

  it("is told in the window that has its terminal, which switches to it when another window asks", async () => {
    const { window, home } = editor;
    fs.mkdirSync(path.join(home, "shop"));
    other = await editor.browser.openWindow(path.join(home, "shop"));
    await textOf(other.ring).toContain("+");
    ask(session.prompt("Again"), "rm -rf dist");
    await textOf(window.toasts).toContain("rm -rf dist");
    await textOf(other.badge).toMatch(/\d/);
    await other.run("Context Ring: Next waiting session");
    await textOf(other.toasts).toContain("“Cleanup” is in the window acme-api");
    await textOf(window.terminal).toContain("agent Cleanup runs");
    expect(await other.toast("rm -rf dist").count()).toBe(0);
  });

  it("is told in an open window when the one with its terminal no longer answers", async () => {
    await editor.window.fallSilent();
    editor.window = other;
    ask(answer(session), "rm -rf coverage");
    await textOf(other.toasts).toContain("rm -rf coverage");
  });
});
