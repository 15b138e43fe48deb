import fc from "fast-check";
import { expect, it } from "vitest";
import { BreakdownReducer } from "../../../src/features/breakdown/reducer";
import { KIND_TITLES } from "../../../src/features/breakdown/types";

const count = fc.oneof(fc.nat(50), fc.nat(5000), fc.nat(1_000_000));
const text = fc.tuple(fc.constantFrom("word ", "日本語", "{}", " "), fc.nat(2000)).map(([unit, n]) => unit.repeat(n));
const name = fc.constantFrom("a", "b", "MCP server x", "Reasoning", "Not attributed", "");
const lines = fc.array(fc.tuple(fc.nat(60), fc.nat(20)).map(([first, more]) => [first, first + more]));
const flag = fc.boolean();
const event = (type, fields) => fc.record({ type: fc.constant(type), ...fields });

/** With or without its output in the figure. */
const response = (type) =>
  fc.tuple(count, count, flag).map(([input, output, countsOutput]) => ({
    type,
    tokens: 1 + input + (countsOutput ? output : 0),
    usage: { input: 1 + input, cacheRead: 0, cacheWrite: 0, output },
  }));

const anyEvent = fc.oneof(
  { weight: 3, arbitrary: response("turn") },
  response("revision"),
  event("prompt", { text }),
  event("replyText", { text }),
  event("toolCall", { id: name, name, target: name, input: name, precedesTurn: flag }),
  event("toolResult", { callId: name, text, precedesTurn: flag }),
  event("injected", {
    kind: fc.constantFrom("system", "tools", "instructions", "skills", "summary", "other"),
    name: fc.option(name),
    text: fc.oneof(text, fc.constant("")),
  }),
  event("figure", { tokens: count, isOldFill: flag }),
  event("compaction", {}),
  event("kept", { lines }),
  event("rewind", { dropped: lines, restored: lines }),
);
const transcript = fc.array(fc.tuple(anyEvent, flag), { maxLength: 60, size: "max" });

function reduce(events, times = 1) {
  const reducer = new BreakdownReducer();
  let line = 1;
  for (let time = 0; time < times; time++)
    for (const [each, isNewLine] of events) {
      line += Number(isNewLine);
      reducer.add(each, { line, offset: 0 });
    }
  return reducer;
}

function expectExactSum(reducer, tokens) {
  const { parts, advice } = reducer.breakdown(tokens);
  expect(parts.reduce((sum, part) => sum + part.tokens, 0)).toBe(tokens);
  expect(parts.filter((part) => !Number.isInteger(part.tokens) || !(part.kind in KIND_TITLES))).toEqual([]);
  expect(advice.reduce((sum, each) => sum + each.tokens, 0)).toBeLessThanOrEqual(tokens);
  return parts;
}

const figuresIn = (events) => events.flatMap(([{ tokens }]) => tokens ?? []);

it("the parts sum to the figure, whatever the events, and whether or not any of them gave that figure", () => {
  fc.assert(
    fc.property(transcript, count, (events, other) => {
      const reducer = reduce(events);
      for (const tokens of [other, ...figuresIn(events).slice(-4)]) expectExactSum(reducer, tokens);
    }),
    { numRuns: 500 },
  );
});

it("they do in a session whose older steps were settled for good", () => {
  fc.assert(
    fc.property(transcript, count, (events, other) => {
      const short = events.map(([each, isNewLine]) => [{ ...each, text: each.text?.slice(0, 100) }, isNewLine]);
      const reducer = reduce(short, Math.ceil(12_000 / (events.length + 1)));
      for (const tokens of [other, ...figuresIn(events).slice(-1)]) expectExactSum(reducer, tokens);
    }),
    { numRuns: 4 },
  );
});

it("asking changes nothing, so a page that follows a session agrees with one read of it", () => {
  fc.assert(
    fc.property(transcript, count, (events, tokens) => {
      const [followed, read] = [new BreakdownReducer(), new BreakdownReducer()];
      for (const [line, [each]] of events.entries()) {
        for (const reducer of [followed, read]) reducer.add(structuredClone(each), { line, offset: 0 });
        followed.breakdown(each.tokens ?? tokens);
      }
      expect(followed.breakdown(tokens)).toEqual(read.breakdown(tokens));
    }),
  );
});

it("lists a bounded number of parts for 10,000 turns", () => {
  const turns = Array.from({ length: 10_000 }, (_, nth) => {
    const tokens = 1000 + 30 * nth;
    return [
      [{ type: "prompt", text: `Step ${nth} ${"word ".repeat(20)}` }, true],
      [{ type: "turn", tokens, usage: { input: tokens, cacheRead: 0, cacheWrite: 0, output: 0 } }, true],
    ];
  });
  const parts = expectExactSum(reduce(turns.flat()), 1000 + 30 * 9999);
  expect(parts.length).toBeLessThan(1020);
  expect(parts.filter(({ kind }) => kind !== "prompt")).toHaveLength(1);
});
