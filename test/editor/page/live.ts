import { expect, it } from "vitest";
import { jsonLines } from "../../builders/files.mjs";
import { countOf, entryOf, textOf } from "../editor";
import { helpersFor } from "./helpers";

export function liveTests(editor) {
  const { page, find, showView, press, tabs, activeTab, place, expectPlace, isInSight, open } = helpersFor(editor);

  async function longSession(title) {
    const long = await editor.claude().turn(10_000, title).run();
    const reply = (turn) => long.replyRow(50_000 + turn, { text: `Reply ${turn}` });
    long.raw(jsonLines(Array.from({ length: 9999 }, (_, index) => reply(index + 2)))).status("idle");
    return { long, reply };
  }

  it("follows a live session of 10,000 turns, marks its finish as seen, and keeps the reader's place", async () => {
    const { long, reply } = await longSession("Long haul");
    await entryOf(editor.window, "Long haul").toContain("FINISHED | 30%");
    await open("Long haul");
    await entryOf(editor.window, "Long haul").toContain("IDLE | 30%");
    await showView("Conversation");
    await isInSight(page().getByText("Reply 10000")).toBe(true);
    long.append(reply(10_001));
    await isInSight(page().getByText("Reply 10001")).toBe(true);
    expect(await find("article").count()).toBeLessThan(200);

    await page().getByText("Reply 10001").click();
    await press("Home");
    await textOf(find("article:focus")).toContain("Long haul");
    for (let step = 0; step < 40; step++) await press("ArrowDown");
    await textOf(find("article:focus .markdown")).toBe("Reply 40 ");
    await isInSight(find("article:focus")).toBe(true);
    const before = await place();
    long.append(reply(10_002));
    await countOf(find('article:focus[aria-setsize="10003"]')).toBe(1);
    await expectPlace(before);

    const { window } = editor;
    async function expectAsBefore() {
      await expectPlace(before);
      await textOf(find("article:focus .markdown")).toBe("Reply 40 ");
    }
    await window.run("File: New Untitled Text File");
    await activeTab().toContain("Untitled");
    await countOf(window.page.locator("iframe.webview:visible")).toBe(0);
    await window.run("View: Close Editor");
    await expectAsBefore();
    await window.reload();
    await tabs("Long haul").click();
    await expectAsBefore();
  });

  it("keeps a turn that was chosen by keyboard, and the zoom, and opens what made it grow", async () => {
    const { long, reply } = await longSession("Long climb");
    long.append(reply(10_001), reply(10_002));
    await open("Long climb", "Show timeline");
    await countOf(find('#chart[aria-valuemax="10002"]')).toBe(1);
    await find("#chart").press("End");
    await press("ArrowLeft");
    await textOf(find("#readout")).toBe("Turn 10001: 60,001 tokens, +1");
    long.compact().reply(21_000);
    await countOf(find('#chart[aria-valuemax="10003"]')).toBe(1);
    await textOf(find("#readout")).toContain("Turn 10001:");

    for (const key of ["Home", "+", "+"]) await press(key);
    await textOf(find("#zoom")).toContain("Turns 1 to 2502");
    await press("End");
    await textOf(find("#zoom")).toContain("Turns 7502 to 10003");
    await textOf(find("#readout")).toBe("Turn 10003: 21,000 tokens, −39,002, after a compaction");
    await press("PageUp");

    await editor.window.run("File: New Untitled Text File");
    await countOf(editor.window.page.locator("iframe.webview:visible")).toBe(0);
    await editor.window.run("View: Close Editor");
    await textOf(find("#zoom")).toContain("Turns 7502 to 10003");
    await countOf(find("#chart:focus")).toBe(1);
    await editor.window.reload();
    await tabs("Long climb").click();
    await textOf(find("#zoom")).toContain("Turns 7502 to 10003");
    await countOf(find("#chart:focus")).toBe(1);
    await press("Enter");
    await textOf(find("article.found:focus")).toContain("Reply 9977");
    await isInSight(find("article.found")).toBe(true);
  });
}
