import { beforeAll, expect, it } from "vitest";
import { DAY, HOUR } from "../../src/model/time";
import { describeInEditor, textOf } from "./editor";

/** The workbench takes its keys from the browser's system. */
const userAgent = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/140.0.0.0 Safari/537.36";

function arrange(editor) {
  // More than one slice of the search, so that the list lags behind a paste.
  for (let index = 0; index < 1100; index++) editor.claude({ clock: Date.now() - HOUR }).turn(9000, `Chore ${index}`);
  for (const title of ["Document the API pagination", "Résumé parser"])
    editor.claude({ cwd: "/projects/site", clock: Date.now() - 3 * DAY }).turn(9000, title);
}

describeInEditor("Finding a session", { arrange, userAgent }, (editor) => {
  const title = () => editor.window.page.locator(".quick-input-title:visible");

  async function openPicker() {
    await editor.window.run("Context Ring: Go to session");
    await textOf(title()).toContain("100 of 1,102");
  }

  beforeAll(async () => {
    const { window } = editor;
    await window.ring.getByText("5%").waitFor({ timeout: 90_000 });
    await window.openView();
    await window.row("1100 sessions").waitFor();
    await window.click(window.row("1100 sessions"));
    await window.row(/site.*2 sessions/).waitFor();
  });

  it("lists title matches first, says when the list is cut, and ignores accents", async () => {
    const { window } = editor;
    await openPicker();
    await window.type("api");
    await textOf(title()).toContain("100 of 1,101");
    await textOf(window.picks.first()).toContain("Document the API pagination");
    await window.type("resume");
    await textOf(title()).toBe("Go to session");
    await textOf(window.picks).toMatch(/^ *Résumé parser/);
    await window.page.keyboard.press("Escape");
  });

  it.each(["pagination", "site resume"])(
    "goes to the match when %j is pasted and Enter follows at once",
    async (query) => {
      const { window } = editor;
      await window.run("Clear All Notifications");
      await openPicker();
      await window.page.locator(".quick-input-box input").evaluate((input, text) => {
        input.value = text;
        input.dispatchEvent(new Event("input", { bubbles: true }));
        input.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", code: "Enter", keyCode: 13, bubbles: true }));
      }, query);
      await textOf(window.toasts).toContain(query === "pagination" ? "“Document the API" : "“Résumé parser”");
    },
  );

  it("on Windows, leaves Ctrl+Alt+W to text that is being typed, and has another key", async () => {
    const { window } = editor;
    const { keyboard } = window.page;
    const answer = window.page.locator(".statusbar").getByText("No session needs you");
    /** Whether the editor took the key for a command, which stops it from typing a character. */
    const takesCtrlAltW = () =>
      window.page.evaluate(() => {
        const key = { key: "|", code: "KeyW", keyCode: 87, ctrlKey: true, altKey: true };
        return !document.activeElement.dispatchEvent(
          new KeyboardEvent("keydown", { ...key, bubbles: true, cancelable: true }),
        );
      });
    await openPicker();
    expect(await takesCtrlAltW()).toBe(false);
    await Promise.all([answer.waitFor(), keyboard.press("Shift+Alt+w")]);
    await keyboard.press("Escape");
    await window.rows.first().click();
    expect(await takesCtrlAltW()).toBe(true);
  });
});
