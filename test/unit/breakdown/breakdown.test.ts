import { execFileSync } from "node:child_process";
import { describe, expect, it } from "vitest";
import { readBreakdown } from "../../../src/features/breakdown/read";
import { World } from "../../support/world";
import { AGENT_IDS, conversation, OUTPUT, START } from "../search/seven-agents";

/** Of about this many tokens. */
const words = (tokens) => "word ".repeat(tokens);

/** Of the newest session, or of its first subagent. It checks the sum. */
async function breakdownIn(world, choose = (sessions) => sessions[0]) {
  const engine = world.engine();
  const session = choose(await engine.list("fresh"));
  const breakdown = await readBreakdown(engine, session);
  const sum = (parts) => parts.reduce((total, { tokens }) => total + tokens, 0);
  expect([sum(breakdown.parts), breakdown.tokens]).toEqual([session.context.tokens, session.context.tokens]);
  const of = (kind) => breakdown.parts.filter((part) => part.kind === kind);
  return { ...breakdown, of, names: (kind) => of(kind).map(({ name }) => name), size: (kind) => sum(of(kind)) };
}

const attach = (log, attachment) => log.append(log.row({ type: "attachment", attachment }));

describe.each(AGENT_IDS)("%s", (agent) => {
  it("measures what entered by itself, and leaves only the first request unexplained", async () => {
    const { world, prompt, say, read, countsOutput } = conversation(agent);
    prompt("Fix the parser");
    read(10_000, "src/parser.ts", words(6000));
    say(10_000 + OUTPUT + 7000, words(90));
    prompt(`Now this: ${words(1000)}`);
    say(17_100 + OUTPUT + 1200, words(90));
    const { of, size, names, advice } = await breakdownIn(world);
    expect(of("toolResult")).toMatchObject([{ name: expect.stringContaining("src/parser.ts"), tokens: 7000 }]);
    expect(of("toolResult")[0].estimate).toBe(false);
    expect(of("prompt")).toMatchObject([{ name: "Fix the parser" }, { tokens: 1200, estimate: false }]);
    expect(size("reply")).toBe((countsOutput ? 3 : 2) * OUTPUT);
    expect(names("reply")).not.toContain("Reasoning");
    expect(names("other")).toEqual(["Not in the transcript: system prompt, tools or earlier history"]);
    expect(advice).toMatchObject([{ text: expect.stringMatching(/^src\/parser.ts is a large file/), tokens: 7000 }]);
  });

  it("prices the earlier reads of a file that was read again", async () => {
    const { world, prompt, say, read } = conversation(agent);
    prompt("Look");
    for (const [nth, file] of ["a.ts", "b.ts", "a.ts", "a.ts"].entries()) read(10_000 + 1100 * nth, file, words(1000));
    say(14_400, "Seen.");
    const { advice, of } = await breakdownIn(world);
    const text = "a.ts was read 3 times with the same input, and the earlier reads are still in the window.";
    expect(advice).toMatchObject([{ text, tokens: 2000, line: of("toolResult")[0].line }]);
  });
});

describe("sharing a growth", () => {
  it("divides it by size among what entered together, as estimates", async () => {
    const world = new World();
    const log = world.claude().turn(10_000).prompt("Go");
    log.reply(10_110, { tool: ["Bash", { command: "make" }] }).toolResult(words(3000));
    log.prompt(words(1000)).reply(10_210 + 5200);
    const { of } = await breakdownIn(world);
    expect(of("toolResult")).toMatchObject([{ name: "make", tokens: expect.closeTo(3900, -1), estimate: true }]);
    expect(of("prompt").at(-1)).toMatchObject({ tokens: expect.closeTo(1300, -1), estimate: true });
  });

  it("takes the scale from the session, and shows growth that no text explains as such", async () => {
    const world = new World();
    const log = world
      .claude()
      .turn(10_000)
      .turn(10_100 + 3000, words(2000));
    log.turn(13_200 + 20_000, words(1000));
    const { of } = await breakdownIn(world);
    expect(of("prompt").at(-1)).toMatchObject({ tokens: expect.closeTo(1500, -1), estimate: true });
    expect(of("other").at(-1)).toMatchObject({ name: "Not attributed", tokens: expect.closeTo(18_500, -1) });
  });

  it.each(["image", "tool_reference"])("gives it to a result whose %s has no size in the transcript", async (type) => {
    const world = new World();
    const log = world.claude().prompt("Look");
    log.reply(10_000, { tool: ["Fetch", { url: "/logo" }] }).toolResult([{ type }]);
    log.reply(14_100);
    expect((await breakdownIn(world)).of("toolResult")).toMatchObject([{ name: "Fetch /logo", tokens: 4000 }]);
  });

  it("takes a fall that has no record from the tool results", async () => {
    const { world, prompt, say, read } = conversation("claude");
    prompt("Look");
    read(10_000, "a.ts", words(8000));
    say(18_100, "Seen.");
    prompt("Next");
    say(12_205, "Done.");
    const { of } = await breakdownIn(world);
    expect(of("toolResult")).toMatchObject([{ tokens: expect.closeTo(2000, -1), estimate: true }]);
  });
});

describe("Claude Code", () => {
  function withFixedPrompt() {
    const world = new World();
    const log = world.claude({ clock: START }).prompt("Hello");
    const tool = (name) => ({ name, description: words(1000) });
    attach(log, { type: "instructions", files: [{ path: "/p/CLAUDE.md", content: words(6000) }] });
    log.reply(12_000);
    const tools = ["Read", "mcp__tracker__list", "mcp__docs__find"].map(tool);
    attach(log, { type: "prompt_snapshot", systemPrompt: [words(3000)], tools });
    return { world, log };
  }

  it("names the fixed prompt, though it is recorded after the first reply, and the server that was never called", async () => {
    const { world, log } = withFixedPrompt();
    log.prompt("Find").reply(12_105, { tool: ["mcp__docs__find", { query: "x" }] });
    const { size, names, advice } = await breakdownIn(world);
    expect(names("tools").sort()).toEqual(["Built-in tools", "MCP server docs", "MCP server tracker"]);
    expect([size("system"), size("instructions")]).toEqual([expect.closeTo(3000, -2), expect.closeTo(6000, -2)]);
    expect(names("other")).toEqual([]);
    expect(advice).toMatchObject([
      { text: "/p/CLAUDE.md is a large memory file, loaded in every session." },
      { text: expect.stringContaining("tracker is loaded and was never called"), tokens: expect.closeTo(1000, -2) },
    ]);
  });

  it("keeps the fixed prompt over a compaction, and nothing that it dropped", async () => {
    const { world, log } = withFixedPrompt();
    log.prompt("Read").reply(12_105, { tool: ["Read", { file_path: "a.ts" }] });
    log.toolResult(words(9000)).reply(21_200).compact();
    const between = await breakdownIn(world);
    expect(between.parts.filter(({ estimate }) => !estimate)).toEqual([]);
    expect([between.names("toolResult"), between.of("summary").length]).toEqual([[], 1]);

    log.turn(6030, "Go on");
    const { names, size } = await breakdownIn(world);
    expect([names("toolResult"), names("prompt"), names("other")]).toEqual([[], ["Go on"], []]);
    expect(size("system")).toBeCloseTo(3000, -2);
  });

  it("drops what a rewind dropped, once the figure does", async () => {
    const world = new World();
    const log = world.claude({ clock: START });
    const add = (row, parent) => log.append(Object.assign(row, { parentUuid: parent?.uuid ?? null })) && row;
    const first = add(log.replyRow(10_000), add(log.userRow("First")));
    add(log.replyRow(15_100), add(log.userRow(`Second ${words(5000)}`), first));
    const third = add(log.userRow("Third"), first);
    expect((await breakdownIn(world)).of("prompt")).toMatchObject([{ name: "First" }, { tokens: 5000 }]);
    add(log.replyRow(10_105), third);
    expect((await breakdownIn(world)).of("prompt")).toMatchObject([{ name: "First" }, { name: "Third", tokens: 5 }]);
  });

  it("gives a subagent its own", async () => {
    const world = new World();
    world.claude().turn(50_000).subagent("a1").turn(8000, "Explore");
    const { tokens, names } = await breakdownIn(world, ([main]) => main.subagents[0]);
    expect([tokens, names("prompt")]).toEqual([8000, ["Explore"]]);
  });
});

describe("Codex", () => {
  function withRead() {
    const talk = conversation("codex");
    talk.prompt("Look");
    talk.read(10_000, "a.ts", words(3000));
    talk.say(13_100, "Seen.");
    return talk;
  }

  it("reads a compressed rollout", async () => {
    const { world, log } = withRead();
    execFileSync("zstd", ["-q", "--rm", log.file]);
    expect((await breakdownIn(world)).of("toolResult")).toMatchObject([{ name: "a.ts", tokens: 3000 }]);
  });

  it("carries over what a fork takes up from, without its lines, and nothing after that point", async () => {
    const { world, log, prompt, say } = withRead();
    const history_base = { thread_id: log.id, end_ordinal_exclusive: log.ordinal };
    const fork = world.codex({ history_base, ordinal: log.ordinal, clock: START + 1000 });
    prompt("Only in the original");
    say(13_210, "Done.");
    fork.turn(13_310, "In the fork");
    const { of } = await breakdownIn(world, (sessions) => sessions.find(({ id }) => id === fork.id));
    expect(of("toolResult")).toMatchObject([{ tokens: 3000, line: null }]);
    expect(of("prompt")).toMatchObject([
      { name: "Look", line: null },
      { name: "In the fork", line: 4 },
    ]);
  });
});

describe("Pi", () => {
  it("follows the branch that the session is on, and counts what its estimate counts", async () => {
    const { world, log, prompt, say } = conversation("pi");
    prompt("First");
    say(10_000, "One.");
    const { leaf } = log;
    prompt(`Abandoned ${words(2000)}`);
    say(12_100, "Two.");
    log.goTo(leaf).prompt(`Unanswered ${words(800)}`);
    const { of, names } = await breakdownIn(world);
    expect(of("prompt")).toMatchObject([{ name: "First" }, { tokens: 1003, estimate: true }]);
    expect(names("other")).not.toContain("Not attributed");
  });

  it("keeps the memory files in its system prompt over a compaction, once", async () => {
    const { world, log } = conversation("pi");
    const sections = { preamble: words(1000), project_context: words(2000) };
    log.message("system", { sections, toolsAdded: [{ name: "ls" }] }).turn(3130);
    log.message("system", { sections: { project_context: words(2500) } }).turn(3740);
    log.compact().turn(3750);
    expect((await breakdownIn(world)).of("instructions")).toMatchObject([{ tokens: expect.closeTo(2500, -2) }]);
  });
});

describe("Copilot CLI", () => {
  it("replaces its system prompt when that changes", async () => {
    const { world, log } = conversation("copilot");
    log.record("system.message", { content: `Monday ${words(3000)}` }).turn(9000);
    log.record("system.message", { content: `Tuesday ${words(3000)}` }).turn(9110);
    const { of, names } = await breakdownIn(world);
    expect(of("system")).toMatchObject([{ name: "System prompt", tokens: expect.closeTo(3000, -2) }]);
    expect(names("other")).toEqual(["Not in the transcript: tools or earlier history"]);
  });

  it("tells a subagent's records from its parent's in the same file", async () => {
    const { world, log } = conversation("copilot");
    log.prompt("Delegate").call(20_000, "task").subagent("Look").turn(5000, "List the files");
    expect((await breakdownIn(world)).names("prompt")).toEqual(["Delegate"]);
    expect((await breakdownIn(world, ([main]) => main.subagents[0])).names("prompt")).toEqual(["List the files"]);
  });
});

it("shows the old window while OpenCode shows the old fill, and the summary after the next reply", async () => {
  const { world, log, prompt, say, read } = conversation("opencode");
  prompt("Look");
  read(10_000, "a.ts", words(3000));
  say(13_100, "Seen.");
  log.compact(13_500);
  const before = await breakdownIn(world);
  expect([before.size("toolResult"), before.names("summary")]).toEqual([3000, []]);
  log.turn(10_200, "Go on");
  const after = await breakdownIn(world);
  expect([after.size("toolResult"), after.of("summary").length]).toEqual([0, 1]);
});
