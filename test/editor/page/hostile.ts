import { expect, it } from "vitest";
import { countOf, textOf } from "../editor";
import { helpersFor } from "./helpers";

const HOSTILE_TITLE = "<i>a</i> *b* [c](command:x.y)";
const HOSTILE = [
  "![logo](https://hostile.invalid/a.png) ![by name][far]",
  "[far]: https://hostile.invalid/b.png",
  '<img src="https://hostile.invalid/c.png" onerror="document.title=\'ran\'">',
  "<script>document.title = 'ran'</script> <style>@import 'https://hostile.invalid/d.css'</style>",
  '<iframe src="https://hostile.invalid/e"></iframe>',
  "[close all](command:workbench.action.closeAllEditors) [script](javascript:document.title='ran')",
  "[entity](&#99;ommand:workbench.action.closeAllEditors) <vscode://file/etc/hosts>",
  "**Bold** &copy;&copyleft;&lt;i&gt; and [docs](https://example.invalid/docs)",
].join("\n\n");

export function hostileTests(editor) {
  const { page, find, button, showView, press, ended, open } = helpersFor(editor);

  it("shows hostile text as text, and loads and runs none of it", async () => {
    const requests = [];
    editor.window.page.on("request", (request) => request.url().includes("hostile.invalid") && requests.push(request));
    const session = ended().prompt(HOSTILE_TITLE).reply(9000, { text: HOSTILE });
    session.reply(9100, { tool: ["Bash", { command: HOSTILE_TITLE }] }).toolResult(HOSTILE);
    session.reply(9200, { text: `${"*a ".repeat(8000)}${"a* ".repeat(8000)}` });
    session.reply(30_000, { text: `${">".repeat(20_000)} deep` });
    await open(HOSTILE_TITLE);
    await button(/Bash/).click();
    await textOf(page().getByRole("region", { name: "Result" })).toContain("<iframe");
    await textOf(find("article.reply").first()).toContain("<script>document.title");
    await textOf(find("article.reply strong")).toBe("Bold");
    await countOf(find("#page :is(img, script, style, iframe, i, [onerror])")).toBe(0);
    await countOf(find('#page [href]:not(a[href^="https://"])')).toBe(0);
    await textOf(find('a[title="https://example.invalid/docs"]')).toBe("docs");
    await textOf(find("article.reply").first()).toContain("close all (command:workbench.action.closeAllEditors)");
    await textOf(find("article.reply").first()).toContain("[far]: https://hostile.invalid/b.png");
    await textOf(find("article.reply").first()).toContain("Bold ©&copyleft;<i> and docs");
    await countOf(find("#page a:not([href])")).toBe(0);
    await press("End");
    await textOf(find("article.reply .markdown > pre")).toMatch(/> deep$/);
    await press("ArrowUp");
    await textOf(find("article:focus .markdown > pre")).toMatch(/^\*a \*a /);
    await showView("Timeline");
    await textOf(find("#jumps")).toContain(HOSTILE_TITLE);
    await countOf(find("#page :is(i, em, a)")).toBe(0);
    expect(await find("body").evaluate(() => document.title)).not.toBe("ran");
    expect(requests).toEqual([]);
  });
}
