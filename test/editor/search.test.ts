import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { DAY, HOUR } from "../../src/model/time";
import { CodexThread } from "../builders/codex.mjs";
import { writeDatabase } from "../builders/opencode.mjs";
import { countOf, describeInEditor, textOf } from "./editor";

/** Long enough for a hit in its middle to be out of sight from both ends. */
function talk(turn, place) {
  for (let nth = 0; nth < 120; nth++) turn(9000 + nth, nth === 60 ? `A heron in ${place}` : `Chore ${nth}`);
}

async function arrange(editor) {
  const claude = editor.claude({ clock: Date.now() - HOUR });
  talk((...turn) => claude.turn(...turn), 'the "Écluse" $(zap) 設定');
  claude.reply(9500, { tool: ["Bash", { command: "ls" }] }).toolResult("heron.png");

  const codexDir = path.join(editor.home, ".codex");
  const left = new CodexThread(codexDir, { clock: Date.now() - 3 * DAY });
  talk((...turn) => left.turn(...turn), "an older rollout");
  const options = { id: left.id, rolloutId: crypto.randomUUID(), day: "2026/03/05", clock: Date.now() - 2 * DAY };
  new CodexThread(codexDir, options).turn(9000);

  await writeDatabase(path.join(editor.home, ".local", "share", "opencode"), (database) => {
    const session = database.session({ clock: Date.now() - 4 * DAY });
    talk((...turn) => session.turn(...turn), "a database");
  });
}

describeInEditor("Searching sessions", { arrange }, (editor) => {
  const find = (selector) => editor.window.page.locator(selector);
  const title = () => textOf(find(".quick-input-title:visible"));
  const press = (key) => editor.window.page.keyboard.press(key);
  const clickButton = (name) => find(".quick-input-titlebar").getByLabel(name).click();

  async function search(text) {
    await editor.window.run("Context Ring: Search sessions");
    await title().toMatch(/^Search sessions/);
    await editor.window.type("");
    await title().toBe("Search sessions");
    await editor.window.type(text);
  }

  async function expectConversationAt(text) {
    const page = editor.window.page.frameLocator("iframe.webview.ready:visible").frameLocator("#active-frame");
    const row = page.locator("article", { hasText: text });
    const isInSight = (element) => {
      const { top, bottom } = element.getBoundingClientRect();
      return top >= 0 && bottom <= innerHeight;
    };
    await expect.poll(() => row.evaluate(isInSight)).toBe(true);
    await editor.window.run("View: Close All Editors");
    await countOf(find(".tab")).toBe(0);
  }

  it("lists hits newest first with the match highlighted, and filters them", async () => {
    const { window } = editor;
    await search("HERON");
    await title().toBe("Search sessions: 3 hits");
    await textOf(window.picks).toMatch(
      /"Écluse" \$\(zap\) 設定.*Prompt · 1h ago · acme-api · Claude Code.*Codex · earlier transcript.*OpenCode/,
    );
    await textOf(window.picks.locator(".highlight")).toBe("heron heron heron");

    await clickButton("Include or leave out tool output");
    await title().toBe("Search sessions (with tool output): 4 hits");
    await clickButton("Filter by project");
    await title().toBe("Search which project?");
    await window.pick("acme-api");
    await title().toBe("Search sessions (acme-api, with tool output): 2 hits");
    await clickButton("Filter by agent");
    await title().toBe("Search which agent?");
    await window.pick("Codex");
    await title().toBe("Search sessions (acme-api, Codex, with tool output): nothing found");
    await press("Escape");
  });

  it("shows the last query when it is opened again", async () => {
    await search("HERON");
    await title().toBe("Search sessions: 3 hits");
    await press("Escape");
    await editor.window.run("Context Ring: Search sessions");
    await title().toBe("Search sessions: 3 hits");
    expect(await find(".quick-input-box input").inputValue()).toBe("HERON");
    await press("Escape");
  });

  it("says that a list is cut, and shows only the hits of what was typed last", async () => {
    const { window } = editor;
    await search("chore");
    await title().toContain("the newest 200 hits");
    await window.page.keyboard.type(" 119");
    await title().toBe("Search sessions: 3 hits");
    await textOf(window.picks.locator(".highlight")).toBe("Chore 119 Chore 119 Chore 119");
    await press("Escape");
  });

  it.each([
    ['"écluse" $(zap) 設', "Écluse"],
    ["older rollout", "older rollout"],
    ["in a database", "in a database"],
  ])("opens the conversation at the hit of %j on Enter", async (text, shown) => {
    await search(text);
    await title().toBe("Search sessions: 1 hit");
    await press("Enter");
    await expectConversationAt(shown);
  });

  it("opens the first hit when Enter comes before it", async () => {
    await search("");
    await find(".quick-input-box input").evaluate((input) => {
      input.value = "in a database";
      input.dispatchEvent(new Event("input", { bubbles: true }));
      input.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", code: "Enter", keyCode: 13, bubbles: true }));
    });
    await expectConversationAt("in a database");
  });

  it("names a transcript that cannot be read", async () => {
    const { file } = editor.claude({ clock: Date.now() - DAY }).turn(9000, "A lost egret");
    await editor.window.openView();
    await textOf(editor.window.sidebar).toContain("A lost egret");
    fs.renameSync(file, `${file}.moved`);
    fs.symlinkSync(file, file);
    await search("egret");
    await title().toBe("Search sessions: nothing found, 1 problem");
    await textOf(editor.window.picks).toContain(`${path.basename(file)}: Cannot be read`);
    await press("Escape");
    fs.renameSync(`${file}.moved`, file);
  });
});
