import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { snapshotOf, World } from "../support/world";

const clock = Date.parse("2026-01-02T03:04:05.678Z");

it("prints the contract's JSON, and keeps no text", async () => {
  const world = new World();
  const log = world.claude({ clock }).turn(9000).prompt("Where is the Heron?");
  log.reply(9100, { tool: ["Grep", { pattern: "heron" }] }).toolResult("src/heron.ts");
  const hit = { key: `claude:${log.id}`, role: "user", at: "2026-01-02T03:04:05.678Z", snippet: "Where is the Heron?" };
  expect(await world.json("search", "heron")).toEqual({
    schema: 1,
    hits: [{ ...hit, match: [13, 18], transcript: log.file, line: 3, isEarlier: false }],
    truncated: false,
    problems: [],
  });
  expect(await world.json("search", "heron", "--tools", "--limit", "2")).toMatchObject({
    hits: [
      { role: "tool", snippet: "src/heron.ts" },
      { role: "tool", snippet: "heron" },
    ],
    truncated: true,
  });
  const saved = Object.keys(snapshotOf(world.state)).map((file) => fs.readFileSync(file, "latin1"));
  expect(saved.join()).not.toMatch(/heron/i);
});

it("prints hits under their session as plain text, and says what is missing", async () => {
  const world = new World();
  const log = world.claude({ clock }).turn(9000, "First heron").turn(9100, "A \x1b[2J\x07heron\nagain");
  const { code, stdout, stderr } = await world.cli("search", "heron", "--limit", "1");
  expect(stdout).toMatch(
    new RegExp(`^claude  ${log.id.slice(0, 8)}  acme-api  First heron\n +\\w+ ago +user +A heron again\n$`),
  );
  expect([code, stderr]).toEqual([0, expect.stringContaining("more than 1 hit. Raise --limit")]);
  expect(await world.cli("search", "--", "-egret")).toMatchObject({
    code: 0,
    stdout: "",
    stderr: expect.stringMatching(/^Nothing found/),
  });
});

it("names a transcript that cannot be read, and searches the others", async () => {
  const world = new World();
  const { file } = world.claude().turn(9000, "A heron");
  const broken = path.join(path.dirname(file), `${crypto.randomUUID()}.jsonl`);
  fs.symlinkSync(broken, broken);
  for (const [text, length] of [
    ["heron", 1],
    ["egret", 0],
  ])
    expect(await world.json("search", text)).toMatchObject({ hits: { length }, problems: [{ path: broken }] });
  expect((await world.cli("search", "heron")).stderr).toContain(broken);
});

it("finds the same with several threads, for a rare word and a common one", async () => {
  const world = new World();
  for (let nth = 0; nth < 300; nth++)
    world
      .claude({ clock: clock + nth })
      .turn(9000, `${"filler ".repeat(20_000)}${nth % 60 ? "egret" : "heron"} ${nth}`);
  const numbers = async (...args) =>
    (await world.json("search", ...args)).hits.map(({ snippet }) => Number(snippet.split(" ").at(-1)));
  expect(await numbers("heron")).toEqual([240, 180, 120, 60, 0]);
  expect(await numbers("egret", "--limit", "1000")).toHaveLength(295);
});

it.each([
  [[" "], "no text"],
  [["x".repeat(501)], "longer than 500"],
  [["a", "--limit", "0"], "--limit"],
  [["a", "--limit", "many"], "--limit"],
  [["two", "words"], "too many arguments"],
  [[], "missing required argument"],
])("refuses %j", async (args, message) => {
  expect(await new World().cli("search", ...args)).toEqual({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});
