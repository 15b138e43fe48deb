import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { DAY, HOUR } from "../../src/model/time";
import { countOf, describeInEditor, entryOf, textOf } from "./editor";

const HOSTILE = "*b* $(zap) <i>[l](command:x.y) `a`;$A";

function arrange(editor) {
  editor.installAgent();
  editor.installProgram("claude", 'printf "%s\\n" "$PWD" "$CLAUDE_CONFIG_DIR" "$@" >"$HOME/resumed"; exec cat');
  editor.claudeDir = path.join(editor.home, ".claude-work");
  fs.mkdirSync(path.join(editor.claudeDir, "projects"), { recursive: true });
}

describeInEditor("The cockpit", { arrange, resets: true }, (editor) => {
  it("has the ring follow the active terminal, and a row focus its own", async () => {
    const { window } = editor;
    await editor.startInTerminal("First", 20_000);
    await editor.startInTerminal("Second", 40_000);
    await textOf(window.ring).toMatch(/20% full · finished \+1/);
    await window.click(window.row("First"));
    await textOf(window.terminal).toContain("agent First runs");
    await textOf(window.ring).toContain("10% +1");
    await entryOf(window, "First").toContain("IDLE");
  });

  it("has the ring follow a terminal past Ctrl+Z, and back", async () => {
    const { window } = editor;
    (await editor.startInTerminal("Suspended", 20_000)).status("waiting");
    await textOf(window.ring).toContain("10%");
    await window.terminal.click({ force: true, position: { x: 20, y: 10 } });
    await window.page.keyboard.press("Control+z");
    await textOf(window.terminal).toContain("Stopped");
    await window.page.keyboard.type("~/bin/agent Next\n");
    await editor.sessionOf("Next", 40_000);
    await textOf(window.ring).toContain("20%");
    await window.page.keyboard.press("Control+z");
    await textOf(window.terminal).toMatch(/Stopped.*Stopped/);
    await window.page.keyboard.type("fg %1\n");
    await textOf(window.ring).toContain("10%");
  });

  it("holds the ring on a pinned session, and moves the pin on with /clear", async () => {
    const { window } = editor;
    await editor.claude().turn(20_000, "Urgent").run({ status: "waiting" });
    const pinned = (await editor.runningClaude()).turn(40_000, "Kept");
    await entryOf(window, "Kept").toContain("FINISHED");
    await window.chooseFromMenu(window.row("Kept"), "Pin session to the ring");
    await textOf(window.ring).toContain("20%");
    editor.claude().turn(60_000, "Cleared").point(pinned.process.pid);
    await textOf(window.ring).toContain("30%");
    await window.run("Unpin session from the ring");
    await textOf(window.ring).toContain("10%");
  });

  it("tells of a wait, but not of one from before start-up, and goes round both by key, even from a terminal", async () => {
    const { window } = editor;
    await editor
      .claude({ cwd: "/elsewhere", clock: Date.now() - HOUR })
      .turn(160_000, "From before")
      .run({ status: "waiting" });
    const asking = await editor.startInTerminal("Asking", 20_000);
    await window.runInNewTerminal("echo elsewhere");
    asking.status("waiting", { waitingFor: "input needed" });
    await textOf(window.toasts).toContain("“Asking” is waiting for you");
    await countOf(window.toast("From before")).toBe(0);
    await window.page.keyboard.press("Control+Alt+w");
    await textOf(window.toasts).toMatch(
      /“From before” runs in a terminal outside this window \(process \d+\), in \/elsewhere/,
    );
    await window.page.keyboard.press("Control+Alt+w");
    await textOf(window.terminal).toContain("agent Asking runs");
  });

  it("warns before a compaction, and can be told not to", async () => {
    const { window } = editor;
    await editor.claude().turn(150_000).run();
    await window.toast("17k tokens from auto-compaction").getByRole("button", { name: "Turn off" }).click();
    await expect.poll(() => editor.userSettings["contextRing.notify.compaction"]).toBe(false);
  });

  it("finds an ended session of another project, and resumes it in its own folder and home which no shell parses", async () => {
    const { window } = editor;
    const cwd = path.join(editor.home, "it's $(touch owned) here");
    fs.mkdirSync(cwd);
    const ended = editor.claude({ cwd, clock: Date.now() - 30 * DAY }).turn(9000, "Old webhooks");
    await countOf(window.row("Older")).toBe(1);
    await window.run("Context Ring: Go to session");
    await window.pick("webhooks");
    await window.toast("has ended").getByRole("button", { name: "Resume" }).click();
    const resumed = path.join(editor.home, "resumed");
    await expect
      .poll(() => fs.existsSync(resumed) && fs.readFileSync(resumed, "utf8"))
      .toBe(`${cwd}\n${editor.claudeDir}\n--resume\n${ended.id}\n`);
  });

  it("keeps a hostile title plain text everywhere", async () => {
    const { window } = editor;
    const markup = (locator) =>
      locator.locator('.codicon-zap, i, em:text-is("b"), a[href*="x.y"], a[data-href*="x.y"], code');
    async function expectPlain(locator) {
      await expect.poll(async () => (await locator.textContent()).replaceAll("\u200b", "")).toContain(HOSTILE);
      expect(await markup(locator).count()).toBe(0);
    }
    const hostile = (await editor.runningClaude())
      .prompt(HOSTILE)
      .reply(9000, { tool: ["Bash", { command: HOSTILE }] })
      .reply(30_000);
    const row = window.row("$(zap)").first();
    // Until then it could move from under the mouse.
    await entryOf(window, "$(zap)").toMatch(/FINISHED.*Claude Code · just now/);
    await expectPlain(row);
    await expectPlain(await window.tooltipOf(row));
    await expectPlain(await window.tooltipOf(window.ring));
    hostile.status("waiting");
    await expectPlain(window.toast("is waiting"));
    await window.run("Context Ring: Show timeline");
    await expectPlain(window.picks.filter({ hasText: "command:x.y" }));
    await window.pick("command:x.y");
    await expectPlain(window.timeline.getByRole("heading", { level: 1 }));
    expect(await markup(window.page.locator(".tabs-container")).count()).toBe(0);
  });
});
