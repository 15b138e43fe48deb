import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { DAY, HOUR } from "../../src/model/time";
import { countOf, describeInEditor, textOf } from "./editor";

const HOSTILE = "*b* $(zap) <i>[l](command:x.y) `a`;$A";

async function arrange(editor) {
  editor.installAgent();
  editor.installProgram("claude", 'printf "%s\\n" "$PWD" "$CLAUDE_CONFIG_DIR" "$@" >"$HOME/resumed"; exec cat');
  editor.claudeDir = path.join(editor.home, ".claude-work");
  await editor
    .claude({ cwd: "/elsewhere", clock: Date.now() - HOUR })
    .turn(160_000, "From before")
    .run({ status: "waiting" });
}

describeInEditor("The cockpit", { arrange }, (editor) => {
  let first;
  let second;

  it("has the ring follow the active terminal, and a row focus its own", async () => {
    const { window } = editor;
    await window.openView();
    first = await editor.startInTerminal("First", 20_000);
    second = await editor.startInTerminal("Second", 40_000);
    await textOf(window.ring).toContain("20% finished +2");
    await window.run("Context Ring: Mark all as seen");
    await textOf(window.rows).toMatch(/From before.*idle · Second.*idle · First/);
    await window.click(window.row("First"));
    await textOf(window.terminal).toContain("agent First runs");
    await textOf(window.ring).toContain("10% +2");
  });

  it("holds the ring on a pinned session", async () => {
    const { window } = editor;
    await window.chooseFromMenu(window.row("Second"), "Pin session to the ring");
    await textOf(window.ring).toContain("20%");
    await window.run("Unpin session from the ring");
    await textOf(window.ring).toContain("10%");
  });

  it("tells of a wait, but not of one from before start-up", async () => {
    const { window } = editor;
    first.status("waiting", { waitingFor: "permission prompt" });
    await textOf(window.ring).toContain("10% waiting");
    second.status("waiting", { waitingFor: "input needed" });
    await textOf(window.toasts).toContain("“Second” is waiting for you");
    await countOf(window.toast("From before")).toBe(0);
    await window.toast("Second").getByRole("link", { name: "Show" }).click();
    await textOf(window.terminal).toContain("agent Second runs");
  });

  it("goes round the waiting sessions by key, even from a terminal, and says where one lives that it cannot show", async () => {
    const { window } = editor;
    await window.page.keyboard.press("Control+Alt+w");
    await textOf(window.toasts).toMatch(
      /“From before” runs in a terminal outside this window \(process \d+\), in \/elsewhere/,
    );
    await window.page.keyboard.press("Control+Alt+w");
    await textOf(window.terminal).toContain("agent First runs");
    await window.run("Clear All Notifications");
  });

  it("warns before a compaction, and can be told not to", async () => {
    const { window } = editor;
    second.turn(150_000);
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
    await window.run("View: Toggle Panel Visibility");
  });

  it("keeps a hostile title plain text everywhere", async () => {
    const { window } = editor;
    const markup = (locator) =>
      locator.locator('.codicon-zap, i, em:text-is("b"), a[href*="x.y"], a[data-href*="x.y"], code');
    async function expectPlain(locator) {
      await expect.poll(async () => (await locator.textContent()).replaceAll("\u200b", "")).toContain(HOSTILE);
      expect(await markup(locator).count()).toBe(0);
    }
    const hostile = await editor
      .claude()
      .prompt(HOSTILE)
      .reply(9000, { tool: ["Bash", { command: HOSTILE }] })
      .reply(30_000)
      .run();
    const row = window.row("$(zap)").first();
    // It is listed as ended until its pointer is seen, and would move from under the mouse.
    await textOf(row).toMatch(/15% finished/);
    await textOf(window.ring).toContain("+3");
    await expectPlain(row);
    await expectPlain(await window.tooltipOf(row));
    await expectPlain(await window.tooltipOf(window.ring));
    hostile.status("waiting");
    await expectPlain(window.toast("is waiting"));
    await window.run("Clear All Notifications");
    await window.run("Context Ring: Show timeline");
    await expectPlain(window.picks.filter({ hasText: "command:x.y" }));
    await window.pick("command:x.y");
    await expectPlain(window.timeline.getByRole("heading", { level: 1 }));
    expect(await markup(window.page.locator(".tabs-container")).count()).toBe(0);
  });
});
