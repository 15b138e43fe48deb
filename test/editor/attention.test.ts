import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { countOf, describeInEditor, entryOf, textOf, visibleTextOf } from "./editor";

function arrange(editor) {
  editor.installAgent();
  editor.installProgram("claude", 'echo "$2" >>"$HOME/launches"; exec cat');
}

const BUSY = { status: "busy" };
const call = (session, command) => session.reply(20_000, { tool: ["Bash", { command }] });
const ask = (session, command) => call(session, command).status("waiting", { waitingFor: "permission prompt" });
const answer = (session) => session.toolResult().status("busy");
const fail = (session, text) => session.reply(0, { text, model: "<synthetic>", isApiErrorMessage: true });

describeInEditor("Who needs the user", { arrange, resets: true }, (editor) => {
  it("is told with the panel closed, by a notice that shows its whole and current want until it is answered", async () => {
    const { window } = editor;
    const title = "Fix the flaky login test in the nightly pipeline";
    const session = (await editor.startInTerminal("Cleanup", 20_000)).title(title);
    await window.run("View: Toggle Panel Visibility");
    await window.moveMouseAway();
    ask(session, "rm -rf build");
    const onScreen = () => visibleTextOf(window, window.toast("is waiting for you"));
    await onScreen().toContain("Approve: rm -rf build");
    await onScreen().toContain("Show");
    await entryOf(window, "flaky").toMatch(/WAITING FOR YOU.*Approve: rm -rf build/);
    await textOf(window.badge).toBe("1");
    call(session.toolResult(), "git push --force origin main");
    await onScreen().toContain("git push --force origin main");
    await onScreen().not.toContain("rm -rf build");
    answer(session);
    await countOf(window.toasts).toBe(0);

    ask(session, "rm -rf dist");
    await window.toast("rm -rf dist").getByRole("button", { name: "Show", exact: true }).click();
    await window.terminal.waitFor();
    await countOf(window.toasts).toBe(0);
    await entryOf(window, "flaky").toContain("WAITING FOR YOU");
  });

  it("includes a finish, until it is marked as seen, which outlasts a reload, as does the way to it", async () => {
    const { window } = editor;
    const session = await editor.startInTerminal("Cleanup", 20_000);
    await textOf(window.ring).toContain("10%");
    session.prompt("Go on").reply(22_000, { text: "The build folder is gone." });
    await entryOf(window, "Cleanup").toMatch(/FINISHED.*The build folder is gone/);
    await window.chooseFromMenu(window.row("The build folder is gone"), "Mark as seen");
    await entryOf(window, "Cleanup").toContain("IDLE");
    await window.run("View: Toggle Panel Visibility");
    await window.reload();
    await entryOf(window, "Cleanup").toContain("IDLE");
    await window.row("Cleanup").click();
    await textOf(window.terminal).toContain("agent Cleanup runs");
  });

  it("keeps a finish when another terminal exits behind a closed panel, until the user goes to its own", async () => {
    const { window, home } = editor;
    const session = await editor.startInTerminal("Behind", 20_000);
    await window.runInNewTerminal("~/bin/agent Other; exit");
    await textOf(window.terminal).toContain("agent Other runs");
    await window.run("View: Toggle Panel Visibility");
    session.turn(22_000);
    await entryOf(window, "Behind").toContain("FINISHED | 11%");
    process.kill(Number(fs.readFileSync(path.join(home, "Other.pid"), "utf8")));
    // Longer than the user must stay on a terminal.
    await window.page.waitForTimeout(4000);
    await entryOf(window, "Behind").toContain("FINISHED");
    await window.run("View: Toggle Panel Visibility");
    await textOf(window.terminal).toContain("agent Behind runs");

    await window.runInNewTerminal("echo elsewhere");
    await window.run("Terminal: Focus Previous Terminal Group");
    await entryOf(window, "Behind").toContain("IDLE");
  });

  it("includes a job that failed and ended, with a notice that goes once its page has been seen", async () => {
    const { window } = editor;
    const job = (await editor.runningClaude({ entrypoint: "sdk-cli" }, BUSY)).prompt("Nightly audit");
    await entryOf(window, "Nightly audit").toContain("WORKING");
    await fail(job, "Credit balance is too low").exit();
    await entryOf(window, "Nightly audit").toMatch(/STOPPED.*Credit balance is too low.*ended/);
    await visibleTextOf(window, window.toasts).toContain("“Nightly audit” failed. Credit balance is too low");
    await window.click(window.row("Nightly audit"));
    await textOf(window.timeline.getByRole("heading", { level: 1 })).toBe("Nightly audit");
    await countOf(window.row(/STOPPED/)).toBe(0);
    await countOf(window.toasts).toBe(0);
  });

  it("includes agents that were killed together, which Resume all brings back", async () => {
    const { window, home } = editor;
    const start = async (title) => (await editor.runningClaude({}, BUSY)).prompt(title);
    const sessions = [await start("Migration"), await start("Backfill")];
    for (const session of sessions) call(session, "make deploy");
    await countOf(window.row("Bash make deploy")).toBe(2);
    await Promise.all(sessions.map((session) => session.process.end()));
    await entryOf(window, "Migration").toMatch(/STOPPED.*Died during: .*make deploy/);
    await textOf(window.toasts).toContain("“Backfill” has stopped");
    await window.click(window.row("Resume all"));
    const file = path.join(home, "launches");
    await expect
      .poll(() => fs.existsSync(file) && fs.readFileSync(file, "utf8").trim().split("\n").sort())
      .toEqual(sessions.map(({ id }) => id).sort());
    await countOf(window.toasts).toBe(0);
  });

  it("is cleared of every kind by Mark all as seen", async () => {
    const { window } = editor;
    (await editor.runningClaude()).turn(9000, "Done");
    fail((await editor.runningClaude()).prompt("Broken"), "API Error: 529 Overloaded");
    ask((await editor.runningClaude()).prompt("Asking"), "rm -rf build");
    await textOf(window.badge).toBe("3");
    await countOf(window.toasts).toBe(2);
    await window.run("Context Ring: Mark all as seen");
    await textOf(window.rows).not.toMatch(/WAITING|STOPPED|FINISHED/);
    await countOf(window.toasts).toBe(0);
  });
});

describeInEditor("A wait, with two windows", { arrange }, (editor) => {
  it("is told in the one that has its terminal, which switches to it, and in the other once that falls silent", async () => {
    const { window, home } = editor;
    const session = await editor.startInTerminal("Cleanup", 20_000);
    await textOf(window.ring).toContain("10%");
    await window.runInNewTerminal("echo elsewhere");
    const other = await editor.browser.openWindow(path.join(home, "bin"));
    await textOf(other.ring).toContain("+1");
    ask(session.prompt("Again"), "rm -rf dist");
    await textOf(window.toasts).toContain("rm -rf dist");
    await textOf(other.badge).toMatch(/\d/);
    await other.run("Context Ring: Next waiting session");
    await textOf(other.toasts).toContain("“Cleanup” is in the window acme-api");
    await textOf(window.terminal).toContain("agent Cleanup runs");
    expect(await other.toast("rm -rf dist").count()).toBe(0);

    await window.fallSilent();
    editor.window = other;
    ask(answer(session), "rm -rf coverage");
    await textOf(other.toasts).toContain("rm -rf coverage");
  });
});
