import fs from "node:fs";
import path from "node:path";
import { beforeEach, expect, it } from "vitest";
import { DAY, MINUTE } from "../../src/model/time";
import { usageOf } from "../builders/claude.mjs";
import { CodexThread } from "../builders/codex.mjs";
import { countOf, describeInEditor, textOf } from "./editor";
import { helpersFor } from "./page/helpers";

/** Sonnet's output is $15 per million tokens. */
const costing = (usd) => ({ usage: usageOf(1, { output_tokens: (usd * 1e6) / 15 }) });
const HOSTILE = '=1+1 <img src=x onerror="document.body.remove()">';
const dayAgo = (days) => new Date(Date.now() - days * DAY).toLocaleDateString("sv");

function arrange(editor) {
  const own = editor.claude().prompt("Add rate limiting").reply(1, costing(3));
  own.subagent("a1").prompt("Look around").reply(1, costing(1.5));
  editor
    .claude({ cwd: "/projects/billing", clock: Date.now() - 10 * DAY })
    .prompt(HOSTILE)
    .reply(1, costing(30));
  const resets_at = Math.floor(Date.now() / 1000) + 7200;
  const limits = (used_percent) => ({ primary: { used_percent, window_minutes: 300, resets_at } });
  const codex = new CodexThread(path.join(editor.home, ".codex"), { clock: Date.now() - 20 * MINUTE });
  codex.record("turn_context", { model: "house-model" }).count(undefined, { limits: limits(21) });
  codex.at(Date.now() - 10 * MINUTE).count(undefined, { limits: limits(31) });
  codex.at(Date.now()).count(9000, { limits: limits(41) });
}

const settings = () => ({ "window.dialogStyle": "custom", "files.simpleDialog.enable": true });

// A test that changes what was spent does so on a day of its own, long ago.
describeInEditor("The usage page", { arrange, settings }, (editor) => {
  const { page, button, press, saveAs } = helpersFor(editor);
  const cost = () => textOf(page().getByRole("group", { name: "Cost" }));
  const table = (by) => page().getByRole("table", { name: `By ${by}` });
  const rows = (by) => table(by).locator("tbody tr");
  const names = (by) => textOf(rows(by).locator("[aria-pressed]"));
  async function showDay(daysAgo) {
    for (const field of ["First day", "Last day"]) await page().getByLabel(field).fill(dayAgo(daysAgo));
  }
  async function openAnew() {
    await editor.window.run("View: Close All Editors");
    await countOf(editor.window.page.locator("iframe.webview")).toBe(0);
    await editor.window.run("Context Ring: Show usage");
  }

  beforeEach(async () => {
    await openAnew();
    await cost().toContain("$34.50+");
  });

  it("is led to by the ring's tooltip, which has the session's cost and today's", async () => {
    const { window } = editor;
    await window.run("View: Close All Editors");
    const tooltip = await window.tooltipOf(window.ring);
    await textOf(tooltip).toMatch(/Cost\s*\$4\.50 API-equivalent/);
    await textOf(tooltip).toContain("Today $4.50 API-equivalent, and no price for house-model");
    await tooltip.getByText("Usage", { exact: true }).click();
    const limits = textOf(page().getByRole("region", { name: "Plan limits" }));
    await limits.toMatch(/Codex · 5-hour41%resets in [12]h.*at this rate, full at \d\d:\d\d, 1h.* before it resets/);
    await textOf(rows("session").first()).toContain(HOSTILE);
  });

  it("totals a named range or two dates, beside the period before", async () => {
    await page().getByLabel("Range").selectOption("Last 7 days");
    await cost().toBe("Cost$4.50+$30.00 before");
    await showDay(10);
    await cost().toBe("Cost$30.00None before");
    await textOf(rows("session").locator(".lastDay")).toMatch(new RegExp(`^\\w{3} ${Number(dayAgo(10).slice(8))}\\b`));
    await page()
      .getByLabel("Last day")
      .fill(`${Number(dayAgo(0).slice(0, 4)) + 1}-01-03`);
    await cost().toContain("$34.50+");
  });

  it("follows a new turn, and takes a price for each model that has none", async () => {
    const session = editor.claude({ model: "own-model", clock: Date.now() - 100 * DAY }).prompt("Old work");
    await showDay(100);
    session.reply(1, costing(1.5));
    await cost().toContain("no price");
    await button("Add prices").click();
    const form = page().getByRole("form", { name: "Prices of own-model" });
    await form.getByLabel("Input").fill("0");
    await press("Enter");
    await countOf(form.locator("[name=output]:focus")).toBe(1);
    await form.getByLabel("Output").fill("30");
    await press("Enter");
    await cost().toContain("$3.00");
    await countOf(page().locator(".note")).toBe(0);
    expect(editor.userSettings["contextRing.prices"]).toEqual({ "own-model": { input: 0, output: 30 } });
  });

  it("sorts and filters by keyboard, and keeps the focus", async () => {
    await names("project").toBe("billing acme-api shop");
    await table("project").getByRole("button", { name: "Cost" }).click();
    await names("project").toBe("shop acme-api billing");
    for (const key of ["Tab", "ArrowDown", "Enter"]) await press(key);
    await names("session").toBe("Add rate limiting");
    await names("project").toBe("shop acme-api billing");
    await press("Enter");
    await countOf(rows("session")).toBe(3);
  });

  it("gives a bar a tooltip, and a chosen day its own total", async () => {
    const bars = page().getByRole("slider");
    const { width } = await bars.boundingBox();
    await bars.hover({ position: { x: width - 3, y: 50 } });
    await textOf(page().getByRole("tooltip")).toMatch(/\$4\.50\+house-modelno price.*\$4\.50$/);
    await bars.focus();
    for (const key of [...Array(10).fill("ArrowLeft"), "Enter"]) await press(key);
    await cost().toContain("Cost$30.00");
    await names("project").toBe("billing");
    await button(/^Clear/).click();
    await countOf(rows("session")).toBe(3);
  });

  it("exports CSV in which a title stays text, but not into an agent's folder", async () => {
    const file = path.join(editor.home, "usage-by-session.csv");
    fs.symlinkSync(editor.claudeDir, path.join(editor.home, "linked"));
    await button("Export CSV by session").click();
    await saveAs(file, path.join(editor.home, "linked", "usage.csv"));
    await editor.window.toast("an agent's own folder").waitFor();
    expect(fs.readdirSync(editor.claudeDir)).not.toContain("usage.csv");
    await editor.window.run("Clear All Notifications");
    await button("Export CSV by session").click();
    await saveAs(file, file);
    await expect.poll(() => fs.existsSync(file) && fs.readFileSync(file, "utf8")).toContain(`,"'=1+1 <img`);
  });

  it("keeps a deleted transcript's usage until the user agrees to forget it", async () => {
    const { window } = editor;
    const { file } = editor
      .claude({ clock: Date.now() - 200 * DAY })
      .prompt("Deleted")
      .reply(1, costing(6));
    await showDay(200);
    await names("session").toBe("Deleted");
    fs.rmSync(file);
    await textOf(rows("session")).toMatch(/No longer listed.*\$6\.00/);
    await window.run("Forget usage history");
    await window.page.getByRole("button", { name: "Cancel" }).click();
    await countOf(rows("session")).toBe(1);
    await window.run("Forget usage history");
    await window.page.getByRole("button", { name: "Forget", exact: true }).click();
    await countOf(rows("session")).toBe(0);
  });

  it("comes back after a reload as it was left, also by the release before", async () => {
    const byCost = { column: "usd", isAscending: false };
    const state = {
      days: 90,
      period: { key: dayAgo(10), since: dayAgo(10), until: dayAgo(10) },
      only: { agent: "claude" },
      stackBy: "project",
      sorts: { project: byCost, model: byCost, agent: byCost, session: byCost },
    };
    const script = editor.installed("dist/usage.js");
    const code = fs.readFileSync(script);
    fs.writeFileSync(script, `acquireVsCodeApi().setState(${JSON.stringify(state)}); document.body.append("Saved");`);
    try {
      await openAnew();
      await page().getByText("Saved", { exact: true }).waitFor();
    } finally {
      fs.writeFileSync(script, code);
    }
    await editor.window.reload();
    await names("project").toBe("billing");
    await textOf(page().locator(".chip")).toContain("Agent: Claude Code");
    await page().getByLabel("Range").selectOption("Last 7 days");
    await names("session").toBe("Add rate limiting");
    await editor.window.reload();
    await names("session").toBe("Add rate limiting");
  });

  it("takes its colours from the theme", async () => {
    const red = () =>
      page()
        .locator("main")
        .evaluate((main) => Number(/\d+/.exec(getComputedStyle(main).color)));
    editor.configure({ "workbench.colorTheme": "Default High Contrast" });
    await expect.poll(red).toBe(255);
    editor.configure({ "workbench.colorTheme": "Default High Contrast Light" });
    await expect.poll(red).toBeLessThan(64);
  });

  it("leads to a session's page, which has its cost", async () => {
    await button("Open Add rate limiting").click();
    await countOf(editor.window.page.locator(".tab.active", { hasText: "Add rate limiting" })).toBe(1);
    // For a moment both pages are there, and the one that goes takes its frame with it.
    const summaries = () => editor.window.page.frames().map((frame) => frame.locator("#summary").allTextContents());
    await expect.poll(async () => (await Promise.all(summaries())).join()).toContain("$4.50 API-equivalent");
  });
});
