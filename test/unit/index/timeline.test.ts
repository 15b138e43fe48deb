import fs from "node:fs";
import { expect, it } from "vitest";
import { TimelineReducer } from "../../../src/features/breakdown/timeline";
import { EventFollower } from "../../../src/transcripts/event-follower";
import { jsonLines } from "../../builders/files.mjs";
import { World } from "../../support/world";

const LARGE = "error: it broke\n".repeat(2500);

async function readerFor(world) {
  const { agent, transcript } = await world.only();
  const follower = new EventFollower(world.transcripts(agent), transcript, () => new TimelineReducer());
  return { read: async () => (await follower.read()).timeline() };
}

it("ranks the jumps, each with the calls behind it and their lines, and follows the file", async () => {
  const world = new World();
  const session = world
    .claude()
    .prompt("Go")
    .raw("\n")
    .reply(10_000, { tool: ["Read", { file_path: "big.json" }] })
    .toolResult("x".repeat(150_000))
    .reply(60_000);
  const reader = await readerFor(world);
  expect((await reader.read()).jumps).toMatchObject([
    {
      turn: 2,
      growth: 50_000,
      causes: [
        { name: "Read", target: "big.json", line: 4, tokens: 49_900 },
        { name: "Read", target: "big.json", line: 3, tokens: 100 },
      ],
    },
    { turn: 1, growth: 10_000, causes: [{ name: "Prompt", line: 1, tokens: 8 }], unexplained: 9992 },
  ]);
  session.compact().turn(20_000);
  expect(await reader.read()).toMatchObject({ fills: [10_000, 60_000, 20_000], compactions: [2] });
  fs.truncateSync(session.file);
  session.turn(7000);
  expect(await reader.read()).toMatchObject({ fills: [7000], compactions: [] });
});

it("puts a Codex call's weight on the turn after the count that follows it", async () => {
  const world = new World();
  world.codex().prompt("Go").call("exec_command", { cmd: "cat big.log" }).output(LARGE).count(10_000).count(70_000);
  const [largest] = (await (await readerFor(world)).read()).jumps;
  expect([largest.turn, largest.causes[0]]).toMatchObject([2, { name: "exec_command", target: "cat big.log" }]);
});

it("lists a Gemini call once, however often its message is appended", async () => {
  const world = new World();
  const toolCalls = [{ name: "read_file", args: { file_path: "big.md" } }];
  world.gemini().turn(10_000).again({ toolCalls }).again({ toolCalls }).reply(70_000);
  expect(
    (await (await readerFor(world)).read()).jumps[0].causes.filter(({ name }) => name === "read_file"),
  ).toMatchObject([{ target: "big.md" }]);
});

it("agrees with the ring about a reply that was revised in place", async () => {
  const [claude, gemini] = [new World(), new World()];
  claude.claude().turn(9000).reply(20_000, { id: "a" }).reply(50_000, { id: "a" });
  gemini
    .gemini()
    .turn(9000)
    .turn(20_000)
    .again({ tokens: { input: 50_000 } });
  for (const world of [claude, gemini]) {
    const { fills, jumps } = await (await readerFor(world)).read();
    expect([fills, jumps[0].growth]).toEqual([[9000, 50_000], 41_000]);
    expect(await world.only()).toMatchObject({ history: fills, context: { tokens: 50_000 } });
  }
});

it("keeps its line numbers when a last line gets its newline late", async () => {
  const world = new World();
  const session = world.claude().prompt("Go");
  session.raw(JSON.stringify(session.replyRow(9000)));
  const reader = await readerFor(world);
  await reader.read();
  session.raw("\n").prompt(LARGE).reply(50_000);
  expect((await reader.read()).places.map(({ line }) => line)).toEqual([1, 3]);
});

it.each([
  [
    "Background task: Build finished",
    (session) => session.prompt(`<task-notification><summary>Build finished</summary>${LARGE}</task-notification>`),
  ],
  [
    "/review",
    (session) =>
      session
        .prompt("<command-message>review</command-message>\n<command-name>/review</command-name>")
        .prompt([{ type: "text", text: LARGE }], { isMeta: true }),
  ],
  [
    "Output of !cat build.log",
    (session) =>
      session
        .prompt("<bash-input>cat build.log</bash-input>")
        .prompt(`<bash-stdout>${LARGE}</bash-stdout>`)
        .prompt("Why?"),
  ],
])("names %s as the cause, and not the reply before or the prompt after", async (target, add) => {
  const world = new World();
  add(world.claude().turn(9000)).reply(19_000);
  const [largest] = (await (await readerFor(world)).read()).jumps;
  expect(largest.causes[0]).toMatchObject({ target, tokens: expect.closeTo(10_000, -2.5) });
});

it("counts the first prompt after a compaction from what it left, and lists older jumps apart", async () => {
  const world = new World();
  const session = world.claude().turn(15_000).turn(150_000).compact({ trigger: "auto", postTokens: 3000 });
  session.turn(110_000, `Read this: ${LARGE.repeat(8)}`);
  expect((await (await readerFor(world)).read()).jumps).toMatchObject([
    {
      turn: 3,
      growth: expect.closeTo(95_000, -2),
      isEstimate: true,
      removedBy: null,
      causes: [{ name: "Prompt" }, { name: "Summary" }],
    },
    // No compaction removes the agent's own prompt and tools.
    { turn: 1, removedBy: null, causes: [], unexplained: expect.closeTo(15_000, -2) },
    { turn: 2, removedBy: "compaction" },
    { turn: 1, removedBy: "compaction" },
  ]);
});

it("keeps the names of parallel reads with long paths, and tells which was large", async () => {
  const world = new World();
  const session = world.claude().prompt("Go");
  const sizes = { "small.ts": 300, "large.ts": 90_000, "medium.ts": 9000 };
  const folder = "/a-long-folder".repeat(20);
  const calls = Object.keys(sizes).map((id) => ({
    type: "tool_use",
    id,
    name: "Read",
    input: { file_path: `${folder}/${id}` },
  }));
  const reply = session.replyRow(10_000);
  session.append({ ...reply, message: { ...reply.message, content: calls } });
  for (const [id, size] of Object.entries(sizes))
    session.prompt([{ type: "tool_result", tool_use_id: id, content: "x".repeat(size) }]);
  session.reply(40_000);
  expect(
    (await (await readerFor(world)).read()).jumps[0].causes.filter(({ address }) => address.includes("toolResult")),
  ).toMatchObject([
    { target: `${folder}/large.ts`, isFile: true, tokens: expect.closeTo(27_000, -3) },
    { target: `${folder}/medium.ts`, tokens: expect.closeTo(2800, -3) },
    { target: `${folder}/small.ts`, tokens: expect.closeTo(200, -3) },
  ]);
});

it("does not blame a system prompt that is recorded after the request that carried it", async () => {
  const world = new World();
  const session = world.claude().turn(20_000);
  session.append(session.row({ type: "attachment", attachment: { type: "prompt_snapshot", systemPrompt: [LARGE] } }));
  session.turn(30_000, LARGE);
  const jump = (await (await readerFor(world)).read()).jumps.find(({ turn }) => turn === 2);
  expect(jump.causes.map(({ name }) => name)).toEqual(["Prompt", "Reply"]);
});

it("counts as in the window what a compaction kept, and what a rewind to before it brought back", async () => {
  const world = new World();
  const pi = world.pi().turn(10_000).turn(50_000);
  const firstKeptEntryId = pi.prompt("Kept").leaf;
  const { leaf } = pi.reply(70_000);
  pi.compact({ firstKeptEntryId });
  const reader = await readerFor(world);
  const inWindow = async () => (await reader.read()).jumps.flatMap(({ turn, removedBy }) => (removedBy ? [] : turn));
  expect(await inWindow()).toEqual([1, 3]);
  pi.goTo(leaf).turn(71_000);
  expect(await inWindow()).toEqual([2, 3, 1, 4]);
});

it("still finds the largest jumps on each side of a compaction, among more turns than it keeps causes for", async () => {
  const world = new World();
  const session = world.claude();
  const climb = (from, step) =>
    jsonLines(Array.from({ length: 5000 }, (_, turn) => session.replyRow(from + step * turn)));
  session.turn(1000).turn(50_000, "Before").raw(climb(50_100, 100)).compact();
  session.reply(2000).turn(7000, "After").raw(climb(7100, 100));
  const { fills, jumps } = await (await readerFor(world)).read();
  expect(fills).toHaveLength(10_004);
  const promptIn = (jump) => jump.causes.find(({ name }) => name === "Prompt").target;
  expect([jumps[0], jumps.find(({ removedBy }) => removedBy)].map(promptIn)).toEqual(["After", "Before"]);
});

it("lists after a Codex compaction only what is still in the window, though the prompts are kept", async () => {
  const world = new World();
  const thread = world.codex().turn(10_000).prompt("Read the log");
  thread.call("exec_command", { cmd: "cat big.log" }).output(LARGE.repeat(15)).count(10_200);
  thread.prompt("And now?").answer().count(240_000).record("compacted", { message: "A summary" }).turn(22_100, "Go on");
  const { jumps } = await (await readerFor(world)).read();
  const inWindow = jumps.filter(({ removedBy }) => !removedBy);
  expect(inWindow.reduce((sum, { growth }) => sum + growth, 0)).toBe(22_100);
  expect(jumps.find(({ removedBy }) => removedBy).causes[0]).toMatchObject({ target: "cat big.log" });
});
