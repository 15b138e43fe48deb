import { beforeAll, expect, it } from "vitest";
import { countOf } from "../editor";
import { helpersFor } from "./helpers";

export function markTests(editor) {
  const { find, ended } = helpersFor(editor);

  const lines = (count) => Array.from({ length: count }, (_, index) => `Line ${index}`).join("\n\n");

  /** The marked text, if nothing has scrolled it out of sight. */
  const markInSight = () =>
    find("article.found").evaluate((row) => {
      const [mark = row.querySelector("mark")] = CSS.highlights.get("search-match") ?? [];
      const { left = -1, top = -1 } = mark?.getClientRects()[0] ?? {};
      const text = mark instanceof Range ? `${mark}` : mark?.textContent;
      return document.elementFromPoint(left + 2, top + 4)?.textContent.includes(text.slice(0, 4)) && text;
    });

  beforeAll(() => {
    const session = ended()
      .prompt("Birds")
      .reply(9000, { text: `${lines(200)}\n\nA **grey** heron, a puffin\n\n${lines(200)}` });
    session.prompt(`${"word ".repeat(11_000)} cormorant`);
    session.reply(9100, { tool: ["Bash", { command: "make" }] }).toolResult(`${lines(200)} kestrel ${lines(200)}`);
    session.reply(9200, { tool: ["Edit", { file_path: "a.ts", old_string: "10", new_string: "lapwing" }] });
    session.toolResult("Saved by the osprey");
    const reply = session.replyRow(9300);
    const call = { type: "tool_use", id: "a", name: "Bash", input: { command: "find curlew" } };
    session.append({ ...reply, message: { ...reply.message, content: [{ type: "text", text: lines(200) }, call] } });
  });

  it.each([
    ["deep in a long reply", "a puffin"],
    ["that holds Markdown's own marks", "**grey** heron", "grey heron"],
    ["that runs across them", "A grey heron, a"],
    ["past what is drawn of a prompt", "cormorant"],
    ["deep in a tool's result", "kestrel"],
    ["in a diff", "lapwing"],
    ["in an edit's result", "osprey"],
    ["in a call that shares its record with a reply", "curlew"],
  ])("marks a match %s, and shows it", async (_, text, shown = text) => {
    const { window } = editor;
    await window.row("Birds").waitFor();
    await window.run("Context Ring: Search sessions");
    await window.page.locator(".quick-input-titlebar").getByLabel("Include or leave out tool output").click();
    await window.type("");
    await countOf(window.picks).toBe(0);
    await window.type(text);
    await window.picks.first().click();
    await expect.poll(markInSight).toBe(shown);
  });
}
