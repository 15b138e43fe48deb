import { expect, it } from "vitest";
import { World } from "../support/world";
import { AGENT_IDS, conversation } from "../unit/search/seven-agents";

function withRepeatedRead() {
  const { world, log, prompt, read, say } = conversation("claude");
  prompt("Fix the \x1b[31mparser");
  for (const input of [10_000, 13_100]) read(input, "src/parser.ts", "word ".repeat(3000));
  say(16_200, "Fixed.");
  return { world, log };
}

it("prints the contract's JSON", async () => {
  const { world, log } = withRepeatedRead();
  const { parts, ...rest } = await world.json("inspect", log.id);
  expect(rest).toMatchObject({
    schema: 1,
    key: `claude:${log.id}`,
    tokens: 16_200,
    problems: [],
  });
  expect(rest.advice).toEqual([{ text: expect.any(String), tokens: 3000, line: 3 }]);
  expect(parts).toContainEqual({
    kind: "toolResult",
    name: "src/parser.ts",
    path: "src/parser.ts",
    tokens: 3000,
    estimate: false,
    line: 5,
  });
  expect(parts.reduce((sum, { tokens }) => sum + tokens, 0)).toBe(16_200);
});

it("prints the kinds, their largest parts and the advice", async () => {
  const { world, log } = withRepeatedRead();
  expect((await world.cli("inspect", log.id.slice(0, 8).toUpperCase())).stdout).toMatchInlineSnapshot(`
    "Fix the parser
    16,200 tokens, 8% of the window. ~ marks an estimate.

            ~9  <1%  Prompts
            ~9         Fix the parser
           200   1%  Replies
           200         Read src/parser.ts (2×)
         6,000  37%  Tool results
         6,000         src/parser.ts (2×)
        ~9,991  62%  Other
        ~9,991         Not in the transcript: system prompt, tools or earlier history

    Worth a look:
        ~3,000  src/parser.ts was read 2 times with the same input, and the earlier read is still in the window.
    "
  `);
});

it("takes each agent's id as the table prints it", async () => {
  const world = new World();
  for (const [nth, agent] of AGENT_IDS.entries()) {
    const { prompt, say } = conversation(agent, world);
    prompt("Hello");
    say(10_000 * (nth + 1), "Hello.");
  }
  const { stdout } = await world.cli("sessions");
  for (const [nth, agent] of AGENT_IDS.entries()) {
    const [, id] = new RegExp(` ${agent} +(\\S+)`).exec(stdout);
    expect((await world.json("inspect", id)).tokens).toBeCloseTo(10_000 * (nth + 1), -3);
  }
});

it("says that a session has no figure, and never gives it 0", async () => {
  const world = new World();
  const { id } = world.claude().prompt("Hello");
  expect(await world.json("inspect", id)).toMatchObject({ tokens: null, parts: [] });
  expect((await world.cli("inspect", id)).stdout).toContain("no figure yet");
});

it("fails on an id that fits no session, or several", async () => {
  const world = new World();
  const ids = ["1", "2"].map(
    (digit) => world.claude({ id: `abc${digit}${crypto.randomUUID().slice(4)}` }).turn(9000).id,
  );
  const unknown = await world.cli("inspect", "xyz", "--json");
  expect(unknown).toEqual({ code: 1, stdout: "", stderr: expect.stringContaining("No session has the id xyz") });
  const { code, stderr } = await world.cli("inspect", "abc");
  expect([code, ...ids.map((id) => stderr.includes(id))]).toEqual([1, true, true]);
});
