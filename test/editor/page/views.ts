import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { write } from "../../builders/files.mjs";
import { countOf, textOf } from "../editor";
import { helpersFor, LARGE } from "./helpers";

export function viewTests(editor) {
  const { page, find, button, showView, press, tabs, ended, open, expectReadOnly, saveAs } = helpersFor(editor);

  function work(title) {
    const file = write(path.join(editor.workspace, "src", "limit.ts"), "export const limit = 20;\n");
    const read = { tool: ["Read", { file_path: file }] };
    const worked = ended().prompt(title).reply(10_000, read).toolResult(LARGE).reply(20_000, read);
    worked.toolResult(LARGE).reply(30_000, { tool: ["Edit", { file_path: file, old_string: "10", new_string: "20" }] });
    worked.toolResult().reply(30_200, { tool: ["Agent", { description: "Check" }] });
    worked.subagent("a1").turn(5000, "Check the callers");
    worked.append(worked.toolResultRow("Fine", { toolUseResult: { agentId: "a1" } }));
    const plan = write(path.join(editor.claudeDir, "plans", "plan.md"), "Step one\n");
    worked.reply(30_300, { tool: ["Read", { file_path: plan }] }).toolResult();
    const state = write(`${editor.claudeDir}.json`, { numStartups: 1 });
    worked.reply(30_350, { tool: ["Read", { file_path: state }] }).toolResult();
    worked.reply(30_400, { text: "It is **20** now." });
    return { worked, plan, state };
  }

  it("shows the conversation of an ended session, with its edits, files and subagent", async () => {
    const { plan, state } = work("Raise the limit");
    await open("Raise the limit");
    await textOf(find("article.reply strong")).toBe("20");
    await countOf(find(".conversation:focus")).toBe(1);
    for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await press(key);
    await textOf(page().getByRole("region", { name: "Result" })).toContain("error: it broke");
    await press("Enter");
    await textOf(find(".diff div")).toBe("-10 +20");
    await countOf(button(/Read limit\.ts.*10k tokens/)).toBe(2);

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
    await button(".claude.json").click();
    await textOf(editor.window.editor).toContain("numStartups");
    await expectReadOnly(state);
    await tabs("Raise the limit").click();
    await button("limit.ts").click();
    await textOf(editor.window.editor).toContain("limit = 20");
  });

  it("breaks the window down to the ring's figure, leads to each part, and exports", async () => {
    const { window } = editor;
    const { worked } = work("Break it down");
    await open("Break it down");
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
      await saveAs(exported, file);
    }
    await exportTo(path.join(editor.claudeDir, "CLAUDE.md"));
    await window.toast("an agent's own folder").waitFor();
    expect(fs.existsSync(path.join(editor.claudeDir, "CLAUDE.md"))).toBe(false);
    await exportTo(exported);
    await window.toast("Exported to").waitFor();
    expect(fs.readFileSync(exported, "utf8")).toContain("It is **20** now.");
    await window.run("Clear All Notifications");
  });

  it("points out a large result and an unused MCP server, and opens a part from its tile", async () => {
    const session = ended().prompt("Tiles");
    const tools = ["Bash", "mcp__tracker__list"].map((name) => ({ name, description: "word ".repeat(2000) }));
    session.append(
      session.row({ type: "attachment", attachment: { type: "prompt_snapshot", systemPrompt: ["Be brief"], tools } }),
    );
    session
      .reply(4100, { tool: ["Bash", { command: "make all" }] })
      .toolResult(LARGE)
      .reply(16_200);
    await open("Tiles");
    await showView("Window");
    await textOf(find("#advice li")).toMatch(
      /^~12k make all gave a large result.*~2(\.\d)?k The MCP server tracker is loaded and was never called/,
    );

    const tile = (name) => find(".treemap button").filter({ hasText: name });
    const areaOf = (name) => tile(name).evaluate(({ offsetWidth, offsetHeight }) => offsetWidth * offsetHeight);
    expect((await areaOf("make all12k")) / (await areaOf("MCP server tracker"))).toBeCloseTo(6, 0);
    await tile("make all12k").click();
    await textOf(find("article.found")).toMatch(/Bash make all.*error: it broke/);
  });

  it("divides the conversation at a compaction and a rewind, and dims what was rewound", async () => {
    const session = ended();
    const add = (row, parent?) => session.append(Object.assign(row, { parentUuid: parent?.uuid ?? null })) && row;
    const first = add(session.replyRow(10_000), add(session.userRow("Dividers")));
    add(session.replyRow(11_000, { text: "Dead end" }), add(session.userRow("First try"), first));
    add(session.replyRow(12_000), add(session.userRow("Second try"), first));
    const boundary = add(session.row({ type: "system", subtype: "compact_boundary", compactMetadata: {} }));
    add(session.userRow("A summary", { isCompactSummary: true }), boundary);
    await open("Dividers");
    await textOf(find(".divider")).toBe("Rewound Compacted at 12,000 tokens");
    await textOf(find("article.rewound")).toMatch(/^You.*rewound\s*First try.*rewound\s*Dead end[^a-z]*$/);
    const colourOf = (text) =>
      find(".markdown")
        .getByText(text)
        .evaluate((element) => getComputedStyle(element).color);
    expect(await colourOf("First try")).not.toBe(await colourOf("Second try"));
  });
}
