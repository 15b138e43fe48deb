import fs from "node:fs";
import { expect, it } from "vitest";
import { EventFollower } from "../../../src/index/event-follower";
import { TimelineReducer } from "../../../src/index/timeline";
import { World } from "../../support/world";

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
    .reply(10_000, { id: "a", tool: ["Read", { file_path: "big.json" }] });
  session
    .reply(10_000, { id: "a", tool: ["Bash", { command: "npm test" }] })
    .toolResult()
    .reply(60_000);
  const reader = await readerFor(world);
  expect((await reader.read()).jumps).toEqual([
    {
      turn: 2,
      growth: 50_000,
      line: 6,
      causes: [
        { name: "Read", target: "big.json", line: 3 },
        { name: "Bash", target: "npm test", line: 4 },
      ],
    },
    { turn: 1, growth: 10_000, line: 3, causes: [{ name: "Prompt", target: "Go", line: 1 }] },
  ]);
  session.compact().turn(20_000);
  expect(await reader.read()).toMatchObject({ fills: [10_000, 60_000, 20_000], compactions: [2] });
  fs.truncateSync(session.file);
  session.turn(7000);
  expect(await reader.read()).toMatchObject({ fills: [7000], compactions: [] });
});

it("puts a Codex call's weight on the turn after the count that follows it", async () => {
  const world = new World();
  world.codex().prompt("Go").call("exec_command", { cmd: "cat big.log" }).output().count(10_000).count(70_000);
  const [largest] = (await (await readerFor(world)).read()).jumps;
  expect(largest).toMatchObject({ turn: 2, causes: [{ name: "exec_command", target: "cat big.log" }] });
});

it("lists a Gemini call once, however often its message is appended", async () => {
  const world = new World();
  const toolCalls = [{ name: "read_file", args: { file_path: "big.md" } }];
  world.gemini().turn(10_000).again({ toolCalls }).again({ toolCalls }).reply(70_000);
  expect((await (await readerFor(world)).read()).jumps[0].causes).toMatchObject([{ target: "big.md" }]);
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
  session.raw("\n").reply(50_000);
  expect((await reader.read()).jumps.map(({ line }) => line)).toEqual([3, 2]);
});
