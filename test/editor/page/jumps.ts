import { expect, it } from "vitest";
import { countOf, entryOf, textOf } from "../editor";
import { helpersFor, LARGE } from "./helpers";

export function jumpTests(editor) {
  const { find, button, press, ended, open } = helpersFor(editor);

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
    await textOf(jumps.nth(0)).toMatch(/~\+9\d,\d+.*Prompt Pasted log/);
    await textOf(jumps.nth(1)).toMatch(/large\.ts.*~16,\d+.*medium\.ts.*~2,\d+.*small\.ts.*~\d{3}/);
    await textOf(jumps.nth(2)).toContain("The agent's own prompt and tools");
    await textOf(jumps.nth(3)).toMatch(/\+10,000.*Output of !cat build\.log/);
    await textOf(find("#removed-jumps tr").first()).toContain("+135,000");
    const isWhole = (names) =>
      names.map((name) => name.getBoundingClientRect().right < name.closest("button").getBoundingClientRect().right);
    expect(new Set(await jumps.nth(1).locator(".file-name").evaluateAll(isWhole))).toEqual(new Set([true]));
  });

  it("opens the call that caused a jump on Enter, is red when the ring is, and shows a prompt as typed", async () => {
    const typed = "Typed pkg/__init__.py and src/**/*.ts\n\n    if a:\n        b";
    const session = editor.claude().prompt(typed);
    session.reply(140_000, { tool: ["Bash", { command: "cat build.log" }] }).toolResult(LARGE.repeat(2));
    await session
      .reply(165_000, { tool: ["Bash", { command: "make" }] })
      .toolResult()
      .run();
    // The first pointer settles every other session's liveness, which redraws the tree.
    await editor.window.openView();
    await entryOf(editor.window, "Typed pkg").toMatch(/Claude Code · (?!ended)/);
    await countOf(editor.window.row("liveness unknown")).toBe(0);
    await open("Typed pkg", "Show timeline");
    await countOf(find('.ring[data-pressure="error"]')).toBe(1);
    const stroke = await find(".ring circle + circle").evaluate((circle) => getComputedStyle(circle).stroke);
    const [red, green, blue] = stroke.match(/\d+/g).map(Number);
    expect(red).toBeGreaterThan(2 * Math.max(green, blue));
    await find("#chart").focus();
    for (const key of ["End", "Enter"]) await press(key);
    await textOf(find("article.found")).toMatch(/Bash cat build\.log.*25k tokens/);
    expect(await find("article.prompt .markdown").innerText()).toBe(typed);
    await session.exit();
  });

  it("names a background task's result and a slash command's text as causes", async () => {
    const session = ended().turn(9000, "Quiet causes");
    session.prompt(`<task-notification><summary>Build finished</summary>${LARGE}</task-notification>`).reply(21_000);
    session.prompt("<command-message>review</command-message>\n<command-name>/review</command-name>");
    session.prompt([{ type: "text", text: LARGE }], { isMeta: true }).reply(31_000);
    await open("Quiet causes", "Show timeline");
    await textOf(find("#jumps tr").nth(0)).toMatch(/\+12,000Added Background task: Build finished/);
    await textOf(find("#jumps tr").nth(1)).toMatch(/\+10,000\w+ \/review/);
    await button("Build finished").click();
    await textOf(find("article.found")).toMatch(/Build finished.*error: it broke/);
  });
}
