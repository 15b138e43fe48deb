// Versions that keep each call's usage in `session-store.db`, and only its sum in the transcript.
import fs from "node:fs";
import { expect, it, vi } from "vitest";
import { FileSource } from "../../../src/transcripts/file-source";
import { LiveDatabase } from "../../../src/transcripts/sqlite/database";
import { changeCopilotStore } from "../../builders/copilot.mjs";
import { write } from "../../builders/files.mjs";
import { olderCopilot } from "../../support/sample-sessions";
import { onLinux, World } from "../../support/world";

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
  const { world, session, total } = olderCopilot();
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

it("takes up a reply that came between the reading of the store and of the transcript", async () => {
  const { world, session } = olderCopilot();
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
  const { world, session, total } = olderCopilot();
  const kept = fs.readFileSync(session.turn(20_000).file);
  session.turn(50_000);
  await world.only();
  write(session.file, kept);
  session.record("session.info", { infoType: "rewind" });
  expect(await world.only()).toMatchObject({ turns: 1, context: { tokens: 20_000 } });
  expect((await total()).replies).toBe(2);
});

it("counts a call once after an update, when it is both stored and recorded", async () => {
  const { world, session, total } = olderCopilot();
  session.turn(20_000).record("session.resume").prompt("Again").store(30_000);
  session.hasNoUsageRecords = false;
  quit(session.reply(30_000), 2, 49_800, session.model);
  expect(await world.only()).toMatchObject({ turns: 2, context: { tokens: 30_000, window: 168_000 } });
  expect((await total()).replies).toBe(2);
});

it("with no store, has the count and the totals of its exits, which add up across a resume", async () => {
  const { world, session, total } = olderCopilot();
  quit(unstored(unstored(session.record("session.model_change", { newModel: "auto" }))), 2, 20_001);
  quit(unstored(session.record("session.resume")), 3, 32_000);
  expect(await world.only()).toMatchObject({ model: "gpt-5-mini", context: { tokens: 12_345, estimate: true } });
  expect(await total()).toMatchObject({ replies: 3, tokens: { input: 32_000, output: 300 } });
});

it("counts nothing twice when the store is deleted and the transcript is read again", async () => {
  const { session, total, store } = olderCopilot();
  quit(session.turn(20_000).turn(30_000), 2, 49_800, session.model);
  expect((await total()).replies).toBe(2);
  for (const file of [store, `${store}-wal`]) fs.rmSync(file);
  write(session.file, `\n${fs.readFileSync(session.file, "utf8")}`);
  expect((await total()).replies).toBe(2);
});

it("adds the system prompt and tools to a compaction's count of the messages", async () => {
  const { world, session } = olderCopilot();
  const counts = { systemTokens: 6000, toolDefinitionsTokens: 7000, conversationTokens: 300 };
  session.turn(20_000).compact(304, counts);
  expect((await world.only()).context.tokens).toBe(13_304);
  session.compact(13_304, counts);
  expect((await world.only()).context.tokens).toBe(13_304);
});

it.runIf(onLinux)("a store of an unknown schema is a named problem that costs only the figure", async () => {
  const { world, session, store } = olderCopilot();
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

it("leaves the store unopened for a version that records its usage", async () => {
  const world = new World();
  world.copilot().store(20_000).turn(20_000);
  const opening = vi.spyOn(LiveDatabase, "at");
  expect((await world.only()).turns).toBe(1);
  expect(opening).not.toHaveBeenCalled();
});

it("a corrupt store is a problem for an ended session too, in the listing and in usage", async () => {
  const { world, session, store } = olderCopilot();
  quit(unstored(session), 1, 20_000);
  write(store, "garbage".repeat(999));
  for (const command of ["sessions", "usage"])
    expect((await world.json(command)).problems).toMatchObject([{ path: store }]);
});
