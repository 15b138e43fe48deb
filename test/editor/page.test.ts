// A session's page: its four views, what it must never load or run, and what it keeps across a reload.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { HOUR } from "../../src/model/time";
import { CodexThread } from "../builders/codex.mjs";
import { jsonLines, write } from "../builders/files.mjs";
import { countOf, describeInEditor, textOf } from "./editor";

const LARGE = "error: it broke\n".repeat(2500);
const HOSTILE_TITLE = "<i>a</i> *b* [c](command:x.y)";
const HOSTILE = [
  "![logo](https://hostile.invalid/a.png) ![by name][far]",
  "[far]: https://hostile.invalid/b.png",
  '<img src="https://hostile.invalid/c.png" onerror="document.title=\'ran\'">',
  "<script>document.title = 'ran'</script> <style>@import 'https://hostile.invalid/d.css'</style>",
  '<iframe src="https://hostile.invalid/e"></iframe>',
  "[close all](command:workbench.action.closeAllEditors) [script](javascript:document.title='ran')",
  "[entity](&#99;ommand:workbench.action.closeAllEditors) <vscode://file/etc/hosts>",
  "**Bold** and [docs](https://example.invalid/docs)",
].join("\n\n");

const settings = () => ({
  "files.autoSave": "afterDelay",
  "files.autoSaveDelay": 1,
  "files.simpleDialog.enable": true,
});

describeInEditor("A session's page", { settings }, (editor) => {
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

  let worked;

  it("shows the conversation of an ended session, with its edits, files and subagent", async () => {
    const file = write(path.join(editor.workspace, "src", "limit.ts"), "export const limit = 20;\n");
    const read = { tool: ["Read", { file_path: file }] };
    worked = ended().prompt("Raise the limit").reply(10_000, read).toolResult(LARGE).reply(20_000, read);
    worked.toolResult(LARGE).reply(30_000, { tool: ["Edit", { file_path: file, old_string: "10", new_string: "20" }] });
    worked.toolResult().reply(30_200, { tool: ["Agent", { description: "Check" }] });
    worked.subagent("a1").turn(5000, "Check the callers");
    worked.append(worked.toolResultRow("Fine", { toolUseResult: { agentId: "a1" } }));
    const plan = write(path.join(editor.claudeDir, "plans", "plan.md"), "Step one\n");
    worked.reply(30_300, { tool: ["Read", { file_path: plan }] }).toolResult();
    worked.reply(30_400, { text: "It is **20** now." });
    await open("Raise the limit");
    await textOf(find("article.reply strong")).toBe("20");
    await countOf(find(".conversation:focus")).toBe(1);
    for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await press(key);
    await textOf(page().getByRole("region", { name: "Result" })).toContain("error: it broke");
    await press("Enter");
    await textOf(find(".diff div")).toBe("-10 +20");
    await countOf(button(/Read limit\.ts.*40k chars/)).toBe(2);

    await button(/Subagent Check the callers/).click();
    await textOf(find("#title")).toBe("Check the callers");
    await button("Parent session").click();
    await textOf(find("#title")).toBe("Raise the limit");
    await showView("Files");
    await textOf(find("tbody tr")).toMatch(/limit\.ts src\s*1\s*2\s*Last change/);
    await button("plan.md").click();
    await textOf(editor.window.editor).toContain("Step one");
    await expectReadOnly(plan);
    await tabs("Raise the limit").click();
    await button("limit.ts").click();
    await textOf(editor.window.editor).toContain("limit = 20");
  });

  it("breaks the window down to the ring's figure, leads to each part, and exports", async () => {
    const { window } = editor;
    await tabs("Raise the limit").click();
    await showView("Window");
    await textOf(find("#fill")).toMatch(/^30,400 of/);
    const sizes = await find('#parts [data-depth="0"] > :nth-child(2)').allTextContents();
    expect(sizes.reduce((sum, text) => sum + Number(text.replace(/\D/g, "")), 0)).toBe(30_400);
    await textOf(find("#advice")).toContain("was read 2 times");
    await find("#parts").getByRole("button", { name: "Tool results" }).press("Enter");
    await find("#parts")
      .getByRole("button", { name: /limit\.ts.*×/ })
      .press("Enter");
    await find('#parts [data-depth="2"] button').first().press("Enter");
    await textOf(find("article.found")).toMatch(/Read limit\.ts.*error: it broke/);

    const exported = path.join(editor.workspace, `claude-${worked.id.slice(0, 8)}.md`);
    async function exportTo(file) {
      await button("Export as Markdown").click();
      await expect.poll(() => window.page.locator(".quick-input-box input").inputValue()).toBe(exported);
      await window.type(file);
      await window.page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
    }
    await exportTo(path.join(editor.claudeDir, "CLAUDE.md"));
    await window.toast("an agent's own folder").waitFor();
    expect(fs.existsSync(path.join(editor.claudeDir, "CLAUDE.md"))).toBe(false);
    await exportTo(exported);
    await window.toast("Exported to").waitFor();
    expect(fs.readFileSync(exported, "utf8")).toContain("It is **20** now.");
    await window.run("Clear All Notifications");
  });

  it("opens a raw record read-only, also at a line that was written while the transcript was open", async () => {
    const session = ended().prompt("Growing");
    session.reply(10_000, { tool: ["Read", { file_path: "early.json" }] }).reply(20_000);
    await open("Growing", "Show timeline");
    await button("early.json").click();
    await openRecordOfFound();
    await cursor().toContain("Ln 2,");
    await expectReadOnly(session.file);

    session.raw(jsonLines(Array.from({ length: 103 }, (_, turn) => session.replyRow(20_001 + turn))));
    session.reply(21_000, { tool: ["Read", { file_path: "late.json" }] }).reply(90_000);
    await tabs("Growing").click();
    await showView("Timeline");
    await button("late.json").click();
    await openRecordOfFound();
    await cursor().toContain("Ln 107,");
    await countOf(tabs(session.id)).toBe(1);

    await editor.window.reload();
    await textOf(editor.window.editor).toContain("parentUuid");
    await editor.window.editor.click();
    await expectReadOnly(session.file);
  });

  it("names what caused each jump, and keeps those from before a compaction apart", async () => {
    const session = ended().turn(15_000, "Causes").turn(150_000).compact();
    session.turn(110_000, `Pasted log ${LARGE.repeat(8)}`);
    session.prompt("<bash-input>cat build.log</bash-input>").prompt(`<bash-stdout>${LARGE}</bash-stdout>`);
    const sizes = { "large.ts": 60_000, "medium.ts": 9000, "small.ts": 2000 };
    const reply = session.prompt("Why?").replyRow(120_000);
    const folder = "/a-long-folder".repeat(20);
    const call = (id) => ({ type: "tool_use", id, name: "Read", input: { file_path: `${folder}/${id}` } });
    session.append({ ...reply, message: { ...reply.message, content: Object.keys(sizes).map(call) } });
    for (const [id, size] of Object.entries(sizes))
      session.prompt([{ type: "tool_result", tool_use_id: id, content: "x".repeat(size) }]);
    session.reply(140_000);

    await open("Causes", "Show timeline");
    const jumps = find("#jumps tr");
    await textOf(jumps.nth(0)).toMatch(/~\+92,\d+.*Prompt Pasted log/);
    await textOf(jumps.nth(1)).toMatch(/large\.ts.*~16,\d+.*medium\.ts.*~2,\d+.*small\.ts.*~\d{3}$/);
    await textOf(jumps.nth(2)).toMatch(/\+10,000.*Output of !cat build\.log/);
    await textOf(find("#removed-jumps tr").first()).toContain("+135,000");
    const isWhole = (names) =>
      names.map((name) => name.getBoundingClientRect().right < name.closest("button").getBoundingClientRect().right);
    expect(await jumps.nth(1).locator(".file-name").evaluateAll(isWhole)).toEqual([true, true, true]);
  });

  it("shows hostile text as text, and loads and runs none of it", async () => {
    const requests = [];
    editor.window.page.on("request", (request) => request.url().includes("hostile.invalid") && requests.push(request));
    const session = ended().prompt(HOSTILE_TITLE).reply(9000, { text: HOSTILE });
    session.reply(9100, { tool: ["Bash", { command: HOSTILE_TITLE }] }).toolResult(HOSTILE);
    session.reply(30_000, { text: `${">".repeat(20_000)} deep` });
    await open(HOSTILE_TITLE);
    await button(/Bash/).click();
    await textOf(page().getByRole("region", { name: "Result" })).toContain("<iframe");
    await textOf(find("article.reply").first()).toContain("<script>document.title");
    await textOf(find("article.reply").last()).toContain("deep");
    await textOf(find("article.reply strong")).toBe("Bold");
    await countOf(find("#page :is(img, script, style, iframe, i, [onerror])")).toBe(0);
    await countOf(find('#page [href]:not(a[href^="https://"])')).toBe(0);
    await textOf(find('a[title="https://example.invalid/docs"]')).toBe("docs");
    for (const name of ["close all", "script", "entity"]) await find(`a:text-is("${name}")`).click();
    await showView("Timeline");
    await textOf(find("#jumps")).toContain(HOSTILE_TITLE);
    await countOf(find("#page :is(i, em, a)")).toBe(0);
    expect(await find("body").evaluate(() => document.title)).not.toBe("ran");
    expect(requests).toEqual([]);
  });

  it("opens a search hit in a compressed transcript that a revert left behind", async () => {
    const { window } = editor;
    const [home, options] = [path.join(editor.home, ".codex"), { cwd: editor.workspace, clock: Date.now() - HOUR }];
    const first = new CodexThread(home, options).turn(20_000, "Reverted thread");
    const history_base = { thread_id: first.id, end_ordinal_exclusive: first.ordinal };
    const rolloutId = "ffffffff-0000-7000-8000-000000000000";
    new CodexThread(home, { ...options, id: first.id, rolloutId, history_base }).turn(25_000, "Second try");
    execFileSync("zstd", ["--quiet", "--rm", first.turn(30_000, "Try the marmalade").file]);
    await window.run("View: Close All Editors");
    await window.run("Context Ring: Rebuild index");
    await window.row("Reverted thread").waitFor();
    await window.run("Context Ring: Search sessions");
    await window.pick("marmalade");
    await textOf(find("article.found")).toContain("Try the marmalade");
    await openRecordOfFound();
    await textOf(window.editor).toContain('"UserMessage"');
    await tabs("Reverted thread").click();
    await button("Show the current one").click();
    await textOf(find("article.prompt .markdown")).toMatch(/^Reverted thread\s+Second try/);
  });

  let long;

  it("follows a live session of 10,000 turns without moving the reader, and marks its finish as seen", async () => {
    long = await editor.claude().turn(10_000, "Long haul").run();
    const reply = (turn) => long.replyRow(50_000 + turn, { text: `Reply ${turn}` });
    long.raw(jsonLines(Array.from({ length: 9999 }, (_, index) => reply(index + 2)))).status("idle");
    await textOf(editor.window.row("Long haul")).toMatch(/30%.*finished/);
    await open("Long haul");
    await textOf(editor.window.row("Long haul")).toMatch(/30%.*idle/);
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
  });

  it("keeps its scroll and focus across a switch of tabs and a reload", async () => {
    const { window } = editor;
    const before = await place();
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

  it("keeps a turn that was chosen by keyboard, and the zoom, and opens that turn", async () => {
    await showView("Timeline");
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
    await press("Enter");
    await textOf(find("article.found:focus")).toContain("Reply 9978");
    await isInSight(find("article.found")).toBe(true);
  });
});
