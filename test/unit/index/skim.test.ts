// A reader that needs only figures lets the decoders skim. One that needs text has every line parsed in full.
import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { summarise } from "../../../src/index/summary";
import { blankFacts } from "../../../src/model/facts";
import { write } from "../../builders/files.mjs";
import { claudeLine, codexLine, cutLine } from "../../support/arbitraries";
import { NEVER_STOPPED, World } from "../../support/world";

async function factsOf(transcripts, file, needs) {
  const facts = blankFacts(transcripts.identify(file));
  await transcripts.follow(file, { ...NEVER_STOPPED, needs }, () => (event) => summarise(facts, event));
  return facts;
}

const linesOf = (line) => fc.array(line, { maxLength: 25, size: "max" });

async function expectSameFacts(transcripts, file, lines, pick = (facts) => facts) {
  write(file, lines.map((line) => `${line}\n`).join(""));
  expect(pick(await factsOf(transcripts, file, "figures"))).toEqual(pick(await factsOf(transcripts, file, "text")));
}

describe("skimming gives the plain parser's facts, whatever the key order, spacing, escapes and lookalikes", () => {
  const thrice = () => ({ numRuns: 3 * fc.readConfigureGlobal().numRuns });

  it("for Claude Code", async () => {
    const world = new World();
    const files = fc.constantFrom(world.claude().file, world.claude().subagent("a").file);
    const check = (lines, file) => expectSameFacts(world.transcripts(), file, lines);
    await fc.assert(fc.asyncProperty(linesOf(claudeLine), files, check), thrice());
  });

  it("for Codex", async () => {
    const world = new World();
    const { file } = world.codex();
    const check = (lines) => expectSameFacts(world.transcripts("codex"), file, lines);
    await fc.assert(fc.asyncProperty(linesOf(codexLine), check), thrice());
  });
});

it("skimming gives the plain parser's figures among lines that were cut short", async () => {
  const world = new World();
  const { file } = world.claude();
  const figuresOf = ({ tokens, turns, totals, history, lastTurnAt }) => ({
    tokens,
    turns,
    totals,
    history,
    lastTurnAt,
  });
  const check = (lines) => expectSameFacts(world.transcripts(), file, lines, figuresOf);
  await fc.assert(fc.asyncProperty(linesOf(fc.oneof(claudeLine, cutLine)), check));
});

it("skimming parses none of the text in rows as the agents write them", async () => {
  const world = new World();
  const text = "unparsed ".repeat(100);
  const claude = world.claude().prompt("Go").append({ type: "api-request-blob", message: { text } });
  claude
    .reply(9000, { text })
    .toolResult(text)
    .reply(9500, { tool: ["Write", { text }] });
  const codex = world.codex().prompt("Go").call("exec").output(text).answer(text).count(9500);
  const parse = vi.spyOn(JSON, "parse");
  for (const [agent, { file }] of Object.entries({ claude, codex }))
    expect((await factsOf(world.transcripts(agent), file, "figures")).tokens).toBe(9500);
  expect(parse.mock.calls.filter(([json]) => json.includes("unparsed"))).toEqual([]);
});
