import fs from "node:fs";
import { expect, it } from "vitest";
import { TimelineReader } from "../../../src/engine/timeline";
import { World } from "../../support/world";

async function readerFor(world) {
  const engine = world.engine();
  const [{ key }] = await engine.list("fresh");
  return new TimelineReader(engine.sourceOf(key));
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
