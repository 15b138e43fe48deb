import fs from "node:fs";
import { describe, expect, it } from "vitest";
import { readBreakdown } from "../../../src/features/breakdown/read";
import { World } from "../../support/world";
import { openPage } from "./pages";

/** A page on which one response reads these files at once. */
function pageOfReads(textByPath) {
  const world = new World();
  const session = world.claude().prompt("Go");
  const reply = session.replyRow(10_000);
  const call = (id) => ({ type: "tool_use", id, name: "Read", input: { file_path: id } });
  session.append({ ...reply, message: { ...reply.message, content: Object.keys(textByPath).map(call) } });
  for (const [id, content] of Object.entries(textByPath))
    session.prompt([{ type: "tool_result", tool_use_id: id, content }]);
  session.reply(24_000);
  return openPage(world);
}

const resultsIn = ({ parts }) => parts.filter(({ kind }) => kind === "toolResult");

it("gives parallel results the same sizes in the window and on the timeline", async () => {
  const page = await pageOfReads({ "en.md": "simple English words ".repeat(1000), "ja.md": "設定を読む".repeat(2400) });
  const [english, japanese] = resultsIn(await page.ask("breakdown"));
  expect((await page.ask("timeline")).jumps[0].causes.slice(0, 2)).toMatchObject([
    { target: "ja.md", tokens: japanese.tokens },
    { target: "en.md", tokens: english.tokens },
  ]);
});

it.each([20, 200])("keeps the names of files that are %d folders deep, and keeps them apart", async (depth) => {
  const folder = "/a long folder".repeat(depth);
  const text = "word ".repeat(7000);
  const breakdown = await (await pageOfReads({ [`${folder}/a.ts`]: text, [`${folder}/b.ts`]: text })).ask("breakdown");
  const ends = [/folder\/a\.ts$/, /folder\/b\.ts$/].map((end) => expect.stringMatching(end));
  expect(resultsIn(breakdown)).toMatchObject(ends.map((end) => ({ name: end, path: end })));
  expect(breakdown.parts.filter(({ tool }) => tool === "Read")).toMatchObject(
    ends.map((end) => ({ name: end, path: end })),
  );
  expect(breakdown.advice.map(({ text }) => /^….*\/(\w\.ts) is a large file/.exec(text)?.[1]).sort()).toEqual([
    "a.ts",
    "b.ts",
  ]);
});

describe("advice to turn an MCP server off", () => {
  function loadServers(log) {
    const tools = ["mcp__tracker__list", "mcp__docs__find"].map((name) => ({
      name,
      description: "word ".repeat(1000),
    }));
    log.append(
      log.row({ type: "attachment", attachment: { type: "prompt_snapshot", systemPrompt: ["Be brief"], tools } }),
    );
    return log.turn(2100);
  }
  const serversIn = ({ advice }) => advice.map(({ text }) => /server (\w+)/.exec(text)[1]).sort();

  it("ends when a subagent calls it", async () => {
    const world = new World();
    const subagent = loadServers(world.claude()).subagent("a1").turn(5000);
    const page = await openPage(world);
    expect(serversIn(await page.ask("breakdown"))).toEqual(["docs", "tracker"]);
    subagent.reply(5100, { tool: ["mcp__docs__find", {}] });
    await page.readOn();
    expect(serversIn(await page.ask("breakdown"))).toEqual(["tracker"]);
    expect(serversIn(await readBreakdown(page.engine, page.session))).toEqual(["tracker"]);
  });

  it("is not given to a subagent whose parent calls it", async () => {
    const world = new World();
    loadServers(
      world
        .claude()
        .prompt("Go")
        .reply(9000, { tool: ["mcp__docs__find", {}] })
        .subagent("a1"),
    );
    const page = await openPage(world, ([main]) => main.subagents[0]);
    expect(serversIn(await page.ask("breakdown"))).toEqual(["tracker"]);
  });

  it("is not given while a subagent's transcript cannot be read", async () => {
    const world = new World();
    const { file } = loadServers(world.claude()).subagent("a1").turn(5000);
    const page = await openPage(world);
    fs.rmSync(file);
    fs.symlinkSync(file, file);
    expect(serversIn(await page.ask("breakdown"))).toEqual([]);
  });
});
