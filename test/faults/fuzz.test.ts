import fs from "node:fs";
import fc from "fast-check";
import { expect, it } from "vitest";
import { jsonLines, write } from "../builders/files.mjs";
import { threeAgents } from "../support/faults";

const oddValue = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.constantFrom(
    -1,
    1e308,
    2 ** 53 - 1,
    "",
    "__proto__",
    "constructor",
    "\0",
    "9999-99-99T",
    "+275760-09-13T00:00:00Z",
    undefined,
  ),
);

function placesIn(value) {
  return Object.entries(value).flatMap(([key, member]) => [
    [value, key],
    ...(member && typeof member === "object" ? placesIn(member) : []),
  ]);
}

function richHistory() {
  const { world, claude, codex, gemini } = threeAgents();
  claude
    .reply(40_000, { tool: ["Read", {}] })
    .compact()
    .append({ type: "cost-state", totalCostUSD: 1 }, { type: "relocated", relocatedCwd: "/b" });
  codex
    .call("exec")
    .output()
    .record("compacted", {})
    .count(9000, { limits: { primary: { used_percent: 1, resets_at: 4e9 } } });
  gemini
    .again({ toolCalls: [{ name: "ls", status: "success" }] })
    .append({ $patch: { updates: [gemini.last], orderIds: [] } }, { $set: { messages: [gemini.last] } });
  return { world, claude, codex, gemini };
}

/** Nothing throws, and nothing impossible comes out. */
async function expectSanity(world) {
  const { sessions, problems } = await world.list({}, "unsaved");
  expect(problems.filter(({ message }) => !/skipped|Format drift/.test(message))).toEqual([]);
  for (const { context, turns, totals, forecast, title } of sessions) {
    for (const count of [context.tokens, context.percent, turns, forecast?.tokensLeft, ...Object.values(totals)]) {
      expect(Number.isInteger(count ?? 0) && (count ?? 0) >= 0).toBe(true);
    }
    expect(context.percent ?? 0).toBeLessThanOrEqual(100);
    expect(title ?? "").not.toMatch(/\p{Cc}/u);
  }
}

it.each(["claude", "codex", "gemini"])("the %s decoder survives any value in any field", async (agent) => {
  const { world, [agent]: session } = richHistory();
  const text = fs.readFileSync(session.file, "utf8");
  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(fc.nat(), oddValue), { minLength: 1, maxLength: 40, size: "max" }), (edits) => {
      const records = text
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line));
      const places = records.flatMap(placesIn);
      for (const [at, value] of edits) {
        const [parent, key] = places[at % places.length];
        parent[key] = value;
      }
      write(session.file, jsonLines(records));
      return expectSanity(world);
    }),
  );
});

it.each(["claude", "codex", "gemini"])(
  "the %s decoder survives any bytes, and reads the turn after them",
  async (agent) => {
    const { world, [agent]: session } = richHistory();
    const clean = fs.readFileSync(session.file);
    await fc.assert(
      fc.asyncProperty(fc.uint8Array({ maxLength: 400, size: "max" }), async (noise) => {
        write(session.file, Buffer.concat([clean, noise, Buffer.from("\n")]));
        session.turn(123_456);
        const { sessions } = await world.list({}, "unsaved");
        expect(sessions.find(({ id }) => id === session.id).context.tokens).toBe(123_456);
      }),
    );
  },
);
