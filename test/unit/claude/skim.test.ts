import fc from "fast-check";
import { beforeEach, expect, it } from "vitest";
import { format } from "../../../src/agents/claude/format";
import { decodeRow } from "../../../src/agents/claude/records";
import { forgetLayouts, learnLayout, skim, skimToolResult } from "../../../src/agents/claude/skim";
import { ClaudeSession } from "../../builders/claude.mjs";
import { claudeLine, damagedLine } from "../../support/arbitraries";

const session = new ClaudeSession("/nowhere");
const bytesOf = (row) => Buffer.from(JSON.stringify(row));

/** A fold with a listener takes no shortcuts. */
function digestOf(lines, file, listener?) {
  const digest = format.blank(file);
  const fold = format.fold(digest, listener);
  fold.push(lines.map((line) => Buffer.from(line)));
  fold.finish();
  return digest;
}

const transcript = fc.constantFrom(["projects", "p", "s.jsonl"], ["projects", "p", "s", "subagents", "agent-a.jsonl"]);

beforeEach(forgetLayouts);

it("gives the plain parser's digest, whatever the key order, spacing, escapes and lookalikes", () => {
  const property = fc.property(fc.array(claudeLine, { maxLength: 25, size: "max" }), transcript, (lines, file) => {
    forgetLayouts();
    const plain = digestOf(lines, file, {});
    // The first pass learns the layouts that the second then skims.
    expect(digestOf(lines, file)).toEqual(plain);
    expect(digestOf(lines, file)).toEqual(plain);
  });
  fc.assert(property, { numRuns: 3 * fc.readConfigureGlobal().numRuns });
});

it("gives the plain parser's figures among damaged lines too", () => {
  const figuresOf = ({ facts: { tokens, turns, totals, history, lastTurnAt, firstPrompt } }) => ({
    tokens,
    turns,
    totals,
    history,
    lastTurnAt,
    firstPrompt,
  });
  fc.assert(
    fc.property(
      fc.array(fc.oneof(claudeLine, damagedLine), { maxLength: 25, size: "max" }),
      transcript,
      (lines, file) => {
        forgetLayouts();
        digestOf(lines, file);
        expect(figuresOf(digestOf(lines, file))).toEqual(figuresOf(digestOf(lines, file, {})));
      },
    ),
  );
});

it("does not pass over a command's output on the way to the next turn", () => {
  const output = session.userRow("<local-command-stdout>Auto-compact window for Opus set to 500k tokens");
  const lines = [session.userRow("Go"), session.replyRow(1), output, session.replyRow(2)].map(bytesOf);
  expect(digestOf(lines, ["projects", "p", "s.jsonl"]).memo.stated.tokens).toBe(500_000);
});

it("skims a reply only if the parser would accept it, whichever byte is changed", () => {
  const reply = session.replyRow(9000, { tool: ["Write", { lines: [1.5, "é\n"], none: null }] });
  learnLayout(reply);
  fc.assert(
    fc.property(fc.nat(), fc.constantFrom(...Buffer.from('"\\,:{}[]0-e \t\0x')), (at, byte) => {
      const line = bytesOf(reply);
      line[at % line.length] = byte;
      const skimmed = skim(line);
      if (typeof skimmed === "object") expect(skimmed).toMatchObject(decodeRow(JSON.parse(line.toString())));
    }),
    { numRuns: 3000 },
  );
});

it("does apply to rows as the agent writes them", () => {
  learnLayout(session.replyRow(1));
  expect(skim(bytesOf(session.replyRow(9000, { text: "x".repeat(5000) })))).toMatchObject({ type: "assistant" });
  expect(skim(bytesOf({ type: "api-request-blob", message: {} }))).toBe("unused");
  expect(skim(bytesOf(session.toolResultRow()))).toBe("user");
  expect(skimToolResult(bytesOf(session.toolResultRow("x".repeat(5000))))).toMatchObject({
    timestamp: expect.any(Number),
  });
});
