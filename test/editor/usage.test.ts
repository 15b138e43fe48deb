import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { DAY, MINUTE } from "../../src/model/time";
import { usageOf } from "../builders/claude.mjs";
import { CodexThread } from "../builders/codex.mjs";
import { countOf, describeInEditor, textOf } from "./editor";

/** Sonnet's output is $15 per million tokens. */
const costing = (usd) => ({ usage: usageOf(1, { output_tokens: (usd * 1e6) / 15 }) });
const HOSTILE = '=1+1 <img src=x onerror="document.body.remove()">';
const sessions = {};

function arrange(editor) {
  sessions.own = editor.claude().prompt("Add rate limiting").reply(1, costing(3));
  sessions.own.subagent("a1").prompt("Look around").reply(1, costing(1.5));
  sessions.old = editor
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

describeInEditor("The usage page", { arrange, settings }, (editor) => {
  const page = () => editor.window.timeline;
  const today = () => textOf(page().getByRole("group", { name: "Today" }));
  const rows = (by) =>
    page()
      .getByRole("table", { name: `By ${by}` })
      .locator("tbody tr");
  const names = (by) => textOf(rows(by).locator("[aria-pressed]"));

  it("is led to by the ring's tooltip, which has the session's cost and today's", async () => {
    const { window } = editor;
    await textOf(window.ring).toContain("%");
    const tooltip = await window.tooltipOf(window.ring);
    await textOf(tooltip).toMatch(/Cost\s*\$4\.50 API-equivalent/);
    await textOf(tooltip).toContain("Today $4.50 API-equivalent, and no price for house-model");
    await tooltip.getByText("Usage", { exact: true }).click();
    await today().toContain("$4.50+");
    const limits = textOf(page().getByRole("region", { name: "Plan limits" }));
    await limits.toMatch(/Codex · 5-hour41%resets in [12]h.*at this rate, full at \d\d:\d\d, 1h.* before it resets/);
    await textOf(rows("session").first()).toContain(HOSTILE);
  });

  it("follows a new turn, and a new price", async () => {
    sessions.own.prompt("More").reply(1, costing(6));
    await today().toContain("$10.50+");
    await textOf(page().locator(".note")).toContain("No price for house-model");
    editor.configure({ "contextRing.prices": { "house-model": { input: 0, output: 10_000 } } });
    await today().toMatch(/\$11\.50\d/);
    await countOf(page().locator(".note")).toBe(0);
  });

  it("sorts and filters by keyboard, and keeps the focus", async () => {
    const { keyboard } = editor.window.page;
    await names("project").toBe("billing acme-api shop");
    await page().getByRole("table", { name: "By project" }).getByRole("button", { name: "Cost" }).click();
    await names("project").toBe("shop acme-api billing");
    for (const key of ["Tab", "ArrowDown", "Enter"]) await keyboard.press(key);
    await names("session").toBe("Add rate limiting");
    await names("project").toBe("shop acme-api billing");
    await keyboard.press("Enter");
    await countOf(rows("session")).toBe(3);

    await page().locator(".bars button").last().focus();
    for (const key of [...Array(10).fill("ArrowLeft"), "Enter"]) await keyboard.press(key);
    await names("project").toBe("billing");
    await page()
      .getByRole("button", { name: /^Clear/ })
      .click();
    await countOf(rows("session")).toBe(3);
  });

  it("exports CSV in which a title stays text", async () => {
    const file = path.join(editor.home, "usage-by-session.csv");
    await page().getByRole("button", { name: "Export CSV by session" }).click();
    await expect.poll(() => editor.window.page.locator(".quick-input-box input").inputValue()).toBe(file);
    await editor.window.page.getByRole("button", { name: "OK", exact: true }).click();
    await expect.poll(() => fs.existsSync(file) && fs.readFileSync(file, "utf8")).toContain(`,"'=1+1 <img`);
  });

  it("keeps a deleted transcript's usage until the user agrees to forget it", async () => {
    const { window } = editor;
    fs.rmSync(sessions.old.file);
    await textOf(rows("session").first()).toMatch(/No longer listed.*\$30\.00/);
    await window.run("Forget usage history");
    await window.page.getByRole("button", { name: "Cancel" }).click();
    await countOf(rows("session")).toBe(3);
    await window.run("Forget usage history");
    await window.page.getByRole("button", { name: "Forget", exact: true }).click();
    await countOf(rows("session")).toBe(2);
    await today().toContain("$11.50");
  });

  it("comes back after a reload, as it was left", async () => {
    await rows("project").getByRole("button", { name: "acme-api" }).click();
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
    await page().getByRole("button", { name: "Open Add rate limiting" }).click();
    await countOf(editor.window.page.locator(".tab.active", { hasText: "Add rate limiting" })).toBe(1);
    // For a moment both pages are there, and the one that goes takes its frame with it.
    const headings = () => editor.window.page.frames().map((frame) => frame.locator("header").allTextContents());
    await expect.poll(async () => (await Promise.all(headings())).join()).toContain("$10.50 API-equivalent");
  });
});
