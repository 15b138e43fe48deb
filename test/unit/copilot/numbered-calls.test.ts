// The spend of the versions that write no usage records.
import fs from "node:fs";
import { expect, it } from "vitest";
import { DAY } from "../../../src/model/time";
import { changeCopilotStore } from "../../builders/copilot.mjs";
import { olderCopilot } from "../../support/sample-sessions";
import { NEVER_STOPPED } from "../../support/world";

/** The last event of each id that no other has replaced. */
async function spendOf(world, { file }) {
  const events = await world.events("copilot", file, ["spend"], { needs: "figures" });
  const latest = [...new Map(events.map((event) => [event.id, event])).values()];
  return latest.filter(({ id }) => !events.some(({ formerId }) => formerId === id));
}
const inputsOf = async (world, session) => (await spendOf(world, session)).map(({ usage }) => usage.input);

it("counts the output of a session that left no totals, as an estimate", async () => {
  const { world, session } = olderCopilot();
  session.unstoredTurn(700);
  expect(await spendOf(world, session)).toMatchObject([
    { id: `${session.id} ${session.model} 1`, isEstimate: true, usage: { input: 0, output: 700 } },
  ]);
});

it.each([
  ["go on", 1, [3, 50_000], [10_000, 10_000, 30_000]],
  ["start again with fewer calls", 1, [1, 30_000], [10_000, 10_000, 30_000]],
  ["start again with as many", 2, [2, 30_000], [10_000, 10_000, 15_000, 15_000]],
  ["start again with more", 3, [3, 90_000], [10_000, 10_000, 30_000, 30_000, 30_000]],
  ["go on, and hold a call that has no reply", 1, [4, 50_000], [10_000, 10_000, 15_000, 15_000]],
  ["are repeated with no call between", 0, [2, 20_000], [10_000, 10_000]],
])("counts each call once when the totals after a resume %s", async (_, replies, totals, inputs) => {
  const { world, session } = olderCopilot();
  session.unstoredTurn(100).unstoredTurn(100).quit(2, 20_000).record("session.resume");
  for (let reply = 0; reply < replies; reply++) session.unstoredTurn(100);
  expect(await inputsOf(world, session.quit(...totals))).toEqual(inputs);
});

it("gives the totals after a kill only to the calls since", async () => {
  const { world, session } = olderCopilot();
  session.unstoredTurn(700).record("session.resume").unstoredTurn(100).quit(1, 20_000);
  expect((await spendOf(world, session)).map(({ usage }) => [usage.input, usage.output])).toEqual([
    [0, 700],
    [20_000, 100],
  ]);
});

it("gives a call one id and its own day, whether the store or the totals gave it", async () => {
  const { world, session, store } = olderCopilot();
  session.turn(20_000).turn(30_000);
  session.at(session.clock + 4 * DAY).quit(2, 49_800);
  const stored = await spendOf(world, session);
  expect(stored.map(({ id, isEstimate }) => [id, isEstimate])).toEqual(
    [1, 2].map((number) => [`${session.id} ${session.model} ${number}`, undefined]),
  );
  for (const file of [store, `${store}-wal`]) fs.rmSync(file);
  expect(await spendOf(world, session)).toMatchObject(
    stored.map(({ id, at }) => ({ id, at: at + 1000, isEstimate: true, usage: { input: 24_900 } })),
  );
});

it("counts a call once if it is stored after its reply, or its reply has several lines", async () => {
  const { world, session } = olderCopilot();
  session.unstoredTurn(100).store(20_000).unstoredTurn(undefined, { chunkIndex: 0 });
  session.record("assistant.message", { model: session.model, chunkIndex: 1, outputTokens: 300 });
  expect((await spendOf(world, session)).map(({ usage }) => [usage.input, usage.output])).toEqual([
    [19_500, 100],
    [0, 300],
  ]);
});

it("moves a reply that names no model to the one in the totals", async () => {
  const { world, session } = olderCopilot();
  session.unstoredTurn(700, { model: undefined });
  expect(await spendOf(world, session)).toMatchObject([{ model: session.model, usage: { output: 700 } }]);
  session.model = "gpt-5-mini";
  expect(await spendOf(world, session.quit(1, 9000, 700))).toMatchObject([
    { id: `${session.id} gpt-5-mini 1`, usage: { input: 9000, output: 700 } },
  ]);
});

it("leaves a fork's copied replies and totals to the original", async () => {
  const { world, session } = olderCopilot();
  session.unstoredTurn(100).quit(1, 20_000);
  const fork = session.fork({ version: "1.0.92", clock: session.clock + DAY });
  expect(await inputsOf(world, fork.unstoredTurn(100).quit(2, 50_000))).toEqual([30_000]);
});

it("takes the stored calls in place of the estimates once the store can be read again", async () => {
  const { world, session } = olderCopilot();
  const rename = (from, to) =>
    changeCopilotStore(world.dirs.copilot, `ALTER TABLE assistant_usage_events RENAME ${from} TO ${to};`);
  session.turn(20_000).quit(1, 19_900);
  rename("input_tokens", "tokens_in");
  const bookmark = await world
    .transcripts("copilot")
    .follow(session.file, { ...NEVER_STOPPED, needs: "figures" }, () => () => {});
  rename("tokens_in", "input_tokens");
  expect(await world.events("copilot", session.file, ["spend"], { needs: "figures", from: bookmark })).toMatchObject([
    { id: `${session.id} ${session.model} 1`, usage: { cacheRead: 400 } },
  ]);
});

it("takes the cache's lifetime from a checkpoint", async () => {
  const { world, session } = olderCopilot();
  const modelCacheState = [{ modelId: session.model, cacheTtlSeconds: 300 }];
  session.turn(20_000).record("session.usage_checkpoint", { modelCacheState });
  const { cacheExpiresAt, lastTurnAt } = await world.only();
  expect(Date.parse(cacheExpiresAt) - Date.parse(lastTurnAt)).toBe(300_000);
});
