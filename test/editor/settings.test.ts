import fs from "node:fs";
import { expect, it } from "vitest";
import { DAY, MINUTE } from "../../src/model/time";
import { countOf, describeInEditor, entryOf, textOf } from "./editor";

const settings = () => ({
  "contextRing.contextWindows": { "claude-sonnet-4-6": 500_000 },
  "contextRing.prices": { "house-model": { input: "2", output: "0" } },
});

const arrange = (editor) => editor.claude({ clock: Date.now() - DAY }).turn(9000, "Yesterday");

describeInEditor("Settings", { arrange, settings }, (editor) => {
  it("add a window in the Settings screen, beside a stored number, and read a price in quotes", async () => {
    const { window } = editor;
    const session = await editor.claude().turn(100_000).run();
    await textOf(window.ring).toContain("20%");
    await window.run("Preferences: Open User Settings");
    await window.page.locator(".settings-editor .suggest-input-container").click();
    await window.page.keyboard.type("contextRing.contextWindows");
    const setting = window.page.locator('.setting-item-contents[data-key="contextRing.contextWindows"]');
    await setting.getByRole("button", { name: "Add Item" }).click();
    await setting.getByPlaceholder("Key").fill("house-model");
    await setting.getByPlaceholder("Value").fill("250k");
    await setting.getByRole("button", { name: "OK" }).click();
    // The screen writes every value back as text.
    await expect
      .poll(() => editor.userSettings["contextRing.contextWindows"])
      .toEqual({ "claude-sonnet-4-6": "500000", "house-model": "250k" });
    await countOf(setting.locator(".setting-item-validation-message:visible")).toBe(0);
    await window.run("View: Close All Editors");
    await countOf(setting).toBe(0);
    await textOf(window.ring).toContain("20%");
    session.reply(100_000, { model: "house-model" });
    await textOf(window.ring).toContain("40%");
    await textOf(await window.tooltipOf(window.ring)).toMatch(/\$0\.\d\d API-equivalent(?!, and no)/);
  });

  it("protect a job in a second window too", async () => {
    const windows = [editor.window, await editor.browser.openWindow(editor.workspace)];
    const job = (title) =>
      editor
        .claude({ clock: Date.now() - 35 * MINUTE, entrypoint: "sdk-cli" })
        .turn(9000, title)
        .run({ status: "busy" });
    for (const window of windows) await window.openView();
    await job("Nightly audit");
    for (const window of windows) await entryOf(window, "Nightly audit").toContain("STALLED");
    await windows[1].chooseFromMenu(windows[1].row("Nightly audit"), "Protect from stall notices");
    for (const window of windows) await entryOf(window, "Nightly audit").toMatch(/WORKING.*protected/);
    await windows[1].page.close();
  });

  it("raise no notice for a job that another window has just protected", async () => {
    const { window } = editor;
    await editor.browser.openWindow(editor.workspace);
    await window.openView();
    await window.run("Clear All Notifications");
    const job = (title) => editor.claude({ clock: Date.now() - 35 * MINUTE, entrypoint: "sdk-cli" }).turn(9000, title);
    fs.writeFileSync(
      editor.userSettingsFile,
      JSON.stringify({ ...editor.userSettings, "contextRing.protected": ["Backup"] }),
    );
    await job("Backup").run({ status: "busy" });
    await textOf(window.row("Backup")).toContain("protected");
    // Notices are raised in order, so by the time that a later stall's shows, the first would have too.
    await job("Weekly report").run({ status: "busy" });
    const notices = async (text) =>
      (
        await Promise.all(
          window.page
            .context()
            .pages()
            .map((page) => page.locator(".notification-toast", { hasText: text }).count()),
        )
      ).reduce((a, b) => a + b);
    await expect.poll(() => notices("Weekly report")).toBe(1);
    expect(await notices("Backup")).toBe(0);
  });
});
