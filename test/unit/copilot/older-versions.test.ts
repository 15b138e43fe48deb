// Versions that keep each call's usage in `session-store.db`, and only its sum in the transcript.
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { expect, it, vi } from "vitest";
import { readEntry } from "../../../src/index/entry";
import { FileSource } from "../../../src/sources/file-source";
import { LiveDatabase } from "../../../src/sources/sqlite/database";
import { changeCopilotStore } from "../../builders/copilot.mjs";
import { write } from "../../builders/files.mjs";
import { literal } from "../../builders/opencode.mjs";
import { WiderWorld } from "../../support/copilot-pi-qwen";
import { SOAK } from "../../support/faults";
import { NEVER_STOPPED, onLinux } from "../../support/world";

/** Each record is a second after the one before. */
function older() {
  const world = new WiderWorld();
  const session = world.copilot({ version: "1.0.92", clock: Date.parse("2026-03-04T12:00:00Z") });
  session.stamp = () => {
    session.clock += 1000;
    return new Date(session.clock).toISOString();
  };
  const total = async () => (await world.json("usage")).total;
  return { world, session, total, store: path.join(world.dirs.copilot, "session-store.db") };
}

const unstored = (session, prompt = "Go") =>
  session
    .prompt(prompt)
    .record("assistant.message", { content: "Done.", model: "gpt-5-mini" })
    .record("assistant.turn_end");

const quit = (session, count, inputTokens, model = "gpt-5-mini") =>
  session.record("session.shutdown", {
    currentTokens: 12_345,
    modelMetrics: { [model]: { requests: { count }, usage: { inputTokens, outputTokens: 100 * count } } },
  });

it("has the figures of its stored calls, its subagent's apart, and counts each once", async () => {
  const { world, session, total } = older();
  session.turn(20_000).prompt("Look").call(30_000, "task", { description: "List the tests" });
  expect(await world.only()).toMatchObject({ turns: 2, context: { tokens: 30_000, window: null, estimate: false } });

  Object.assign(session.subagent("Explores a code base"), { stamp: session.stamp })
    .turn(9000)
    .record("subagent.completed");
  session.result().reply(31_000).store(7900, "compaction").compact(14_000);
  quit(session.turn(15_000), 5, 104_500, session.model);
  expect(await world.only()).toMatchObject({
    turns: 4,
    context: { tokens: 15_000, estimate: false },
    subagents: [{ title: "List the tests", context: { tokens: 9000 } }],
  });
  expect(await total()).toMatchObject({ replies: 6, tokens: { input: 109_500, cacheRead: 2000, output: 1400 } });
});

it("gives the same facts however the transcript is split into reads", async () => {
  const { world, session } = older();
  session.turn(20_000).prompt("Go").call(30_000).result().reply(31_000).compact(9000).turn(10_000);
  const bytes = fs.readFileSync(session.file);
  const read = (previous?) =>
    readEntry(world.transcripts("copilot"), { unit: session.file, previous, build: 0 }, NEVER_STOPPED);
  const { facts } = await read();
  const property = fc.asyncProperty(fc.array(fc.nat(bytes.length), { maxLength: 8 }), async (cuts) => {
    write(session.file, "");
    let entry;
    for (const end of [...cuts.sort((a, b) => a - b), bytes.length]) {
      session.raw(bytes.subarray(fs.statSync(session.file).size, end));
      entry = await read(entry);
    }
    expect(entry.facts).toEqual(facts);
  });
  await fc.assert(property);
});

it("takes up a reply that came between the reading of the store and of the transcript", async () => {
  const { world, session } = older();
  session.turn(20_000);
  const { read } = FileSource.prototype;
  vi.spyOn(FileSource.prototype, "read").mockImplementationOnce(function (...args) {
    session.turn(30_000);
    return read.apply(this, args);
  });
  expect((await world.only()).context.tokens).toBe(20_000);
  expect(await world.only()).toMatchObject({ turns: 2, context: { tokens: 30_000 } });
});

it("goes back with a rewind, though the store keeps the calls that were cut", async () => {
  const { world, session, total } = older();
  const kept = fs.readFileSync(session.turn(20_000).file);
  session.turn(50_000);
  await world.only();
  write(session.file, kept);
  session.record("session.info", { infoType: "rewind" });
  expect(await world.only()).toMatchObject({ turns: 1, context: { tokens: 20_000 } });
  expect((await total()).replies).toBe(2);
});

it("counts a call once after an update, when it is both stored and recorded", async () => {
  const { world, session, total } = older();
  session.turn(20_000).record("session.resume").prompt("Again").store(30_000);
  session.hasNoUsageRecords = false;
  quit(session.reply(30_000), 2, 49_800, session.model);
  expect(await world.only()).toMatchObject({ turns: 2, context: { tokens: 30_000, window: 168_000 } });
  expect((await total()).replies).toBe(2);
});

it("with no store, has the count and the totals of its exits, which add up across a resume", async () => {
  const { world, session, total } = older();
  quit(unstored(unstored(session.record("session.model_change", { newModel: "auto" }))), 2, 20_001);
  quit(unstored(session.record("session.resume")), 3, 32_000);
  expect(await world.only()).toMatchObject({ model: "gpt-5-mini", context: { tokens: 12_345, estimate: true } });
  expect(await total()).toMatchObject({ replies: 3, tokens: { input: 32_000, output: 300 } });
});

it("counts nothing twice when the store is deleted and the transcript is read again", async () => {
  const { session, total, store } = older();
  quit(session.turn(20_000).turn(30_000), 2, 49_800, session.model);
  expect((await total()).replies).toBe(2);
  for (const file of [store, `${store}-wal`]) fs.rmSync(file);
  write(session.file, `\n${fs.readFileSync(session.file, "utf8")}`);
  expect((await total()).replies).toBe(2);
});

it("adds the system prompt and tools to a compaction's count of the messages", async () => {
  const { world, session } = older();
  const counts = { systemTokens: 6000, toolDefinitionsTokens: 7000, conversationTokens: 300 };
  session.turn(20_000).compact(304, counts);
  expect((await world.only()).context.tokens).toBe(13_304);
  session.compact(13_304, counts);
  expect((await world.only()).context.tokens).toBe(13_304);
});

it.runIf(onLinux)("a store of an unknown schema is a named problem that costs only the figure", async () => {
  const { world, session, store } = older();
  await session.turn(20_000).run();
  const rename = (from, to) =>
    changeCopilotStore(world.dirs.copilot, `ALTER TABLE assistant_usage_events RENAME ${from} TO ${to};`);
  rename("input_tokens", "tokens_in");
  expect(await world.list()).toMatchObject({
    sessions: [{ title: "Tidy the styles", context: { tokens: null } }],
    problems: [{ path: store, message: expect.stringContaining("no column assistant_usage_events.input_tokens") }],
  });
  await session.process.end();
  expect((await world.cli("doctor")).stdout).toContain("no column assistant_usage_events.input_tokens");
  rename("tokens_in", "input_tokens");
  expect(await world.list()).toMatchObject({ sessions: [{ context: { tokens: 20_000 } }], problems: [] });
});

it("survives any value in any column of the store", async () => {
  const { world, session } = older();
  session.turn(20_000).turn(30_000);
  const column = fc.constantFrom("agent_id", "model", "input_tokens", "output_tokens", "initiator", "created_at");
  const value = fc.oneof(fc.string(), fc.constantFrom(null, -1, 0.5, 1e308, "9999-99-99", "2026-03-04 12:00:03"));
  const property = fc.asyncProperty(column, value, fc.constantFrom(1, 2), async (name, odd, id) => {
    changeCopilotStore(
      world.dirs.copilot,
      `UPDATE assistant_usage_events SET ${name} = ${literal(odd)} WHERE id = ${id};`,
    );
    const { sessions, problems } = await world.list({}, "unsaved");
    expect(problems).toEqual([]);
    expect(Object.values(sessions[0].totals).every((count) => Number.isInteger(count) && count >= 0)).toBe(true);
  });
  await fc.assert(property, { numRuns: 30 * SOAK });
});

it("leaves the store unopened for a version that records its usage", async () => {
  const world = new WiderWorld();
  world.copilot().store(20_000).turn(20_000);
  const opening = vi.spyOn(LiveDatabase, "at");
  expect((await world.only()).turns).toBe(1);
  expect(opening).not.toHaveBeenCalled();
});
