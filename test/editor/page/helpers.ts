import fs from "node:fs";
import { expect } from "vitest";
import { HOUR } from "../../../src/model/time";
import { countOf, textOf } from "../editor";

export const LARGE = "error: it broke\n".repeat(2500);

/** What the page's tests do in the editor, and how they look at it. */
export function helpersFor(editor) {
  const page = () => editor.window.page.frameLocator("iframe.webview.ready:visible").frameLocator("#active-frame");
  const find = (selector) => page().locator(selector);
  const button = (name) => page().getByRole("button", { name });
  const showView = (name) => page().getByRole("tab", { name }).click();
  const press = (key) => editor.window.page.keyboard.press(key);
  const tabs = (text) => editor.window.page.locator(".tab", { hasText: text });
  const activeTab = () => textOf(editor.window.page.locator(".tab.active"));
  const cursor = () => textOf(editor.window.page.locator('[id="status.editor.selection"]'));
  const ended = () => editor.claude({ clock: Date.now() - HOUR });
  /** The row at the top of the conversation, and how far above the edge it begins. */
  const place = () =>
    find(".conversation").evaluate((area) => {
      const edge = area.getBoundingClientRect().top;
      const rows = [...area.querySelectorAll("article")].map((row) => [row, row.getBoundingClientRect()]);
      const [row, box] = rows.find(([, { top, bottom }]) => top <= edge + 1 && bottom > edge + 1) ?? [];
      return row && { text: row.querySelector(".markdown")?.textContent, px: edge - box.top };
    });
  /** A scroll position is in whole pixels, and a row's height is not. */
  const expectPlace = ({ text, px }) => expect.poll(place).toEqual({ text, px: expect.closeTo(px, -0.6) });
  const isInSight = (locator) =>
    expect.poll(() =>
      locator.evaluate((element) => {
        const [box, area] = [element, element.closest(".scroller")].map((each) => each.getBoundingClientRect());
        return box.bottom > area.top && box.top < area.bottom;
      }),
    );

  async function open(title, command = "Show session") {
    await editor.window.run("View: Close All Editors");
    await editor.window.openView();
    await editor.window.chooseFromMenu(editor.window.row(title).first(), command);
    await editor.window.moveMouseAway();
    await textOf(find("#title")).toContain(title);
  }

  async function openRecordOfFound() {
    await find("article.found").hover();
    await find("article.found").getByRole("button", { name: "Open the raw record" }).click();
  }

  async function expectReadOnly(file) {
    const before = fs.statSync(file).mtimeMs;
    await editor.window.page.keyboard.type("x");
    await textOf(editor.window.page.locator(".monaco-editor-overlaymessage")).toContain("the agent's own file");
    await press("ControlOrMeta+s");
    await countOf(editor.window.page.locator(".tab.dirty")).toBe(0);
    expect(fs.statSync(file).mtimeMs).toBe(before);
  }

  async function saveAs(offered, file) {
    const { window } = editor;
    await expect.poll(() => window.page.locator(".quick-input-box input").inputValue()).toBe(offered);
    await window.type(file);
    // The dialog ignores OK while it lists the folder that was typed.
    const ok = window.page.locator(".quick-input-widget").getByRole("button", { name: "OK" });
    await expect
      .poll(async () => {
        await ok.click({ timeout: 1000 }).catch(() => {});
        return ok.isVisible();
      })
      .toBe(false);
  }

  return {
    saveAs,
    page,
    find,
    button,
    showView,
    press,
    tabs,
    activeTab,
    cursor,
    ended,
    place,
    expectPlace,
    isInSight,
    open,
    openRecordOfFound,
    expectReadOnly,
  };
}
