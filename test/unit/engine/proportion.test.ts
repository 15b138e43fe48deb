// Work is in proportion to what changed. These count calls; the benchmark has the times.
import fs from "node:fs";
import { expect, it, vi } from "vitest";
import { POLL_MS } from "../../../src/engine/live-engine";
import { applyPatch, patchFrom } from "../../../src/model/session-patch";
import { DAY } from "../../../src/model/time";
import { World } from "../../support/world";

const OLD = { clock: Date.now() - DAY };
const rootOf = (watch, agent) => watch.engine.roots.find(({ folder }) => folder.agent.id === agent);

/** The ids that the root's home is asked about from now on. */
function spyOnReads(watch, agent = "claude") {
  const { mock } = vi.spyOn(rootOf(watch, agent).home, "read");
  return () => [...new Set(mock.calls.map(([{ id }]) => id))].sort();
}

async function settled(world, options?) {
  const watch = await world.watch({}, options);
  for (const _ of [1, 2]) await watch.recheck();
  return watch;
}

it("a session that starts or ends has no other read again", async () => {
  const world = new World();
  for (const _ of [1, 2, 3]) world.claude(OLD).turn(9000);
  const watch = await settled(world);
  const reads = spyOnReads(watch);
  const session = await world.claude({ cwd: "/new" }).turn(9000).run();
  await watch.recheck();
  await session.exit();
  await watch.recheck();
  expect([reads(), watch.session(session).liveness]).toEqual([[session.id], "dead"]);
});

it("a thread that is named has no other read again", async () => {
  const world = new World();
  const [named] = [1, 2, 3].map(() => world.codex(OLD).turn(9000).name("First"));
  const watch = await settled(world);
  const reads = spyOnReads(watch, "codex");
  named.name("Second");
  await watch.recheck();
  expect([reads(), watch.session(named).title]).toEqual([[named.id], "Second"]);
});

it("old chats of unknown liveness are drained", async () => {
  const world = new World();
  world.gemini(OLD).turn(9000);
  const live = world.gemini().turn(9000);
  const watch = await settled(world);
  const reads = spyOnReads(watch, "gemini");
  await watch.recheck();
  expect(reads()).toEqual([live.id]);
});

it("a turn reads and sends only the subagents that may have changed", async () => {
  const world = new World();
  const parent = await world.claude(OLD).turn(9000).run({ status: "busy", startedAt: OLD.clock });
  const [, woken, deleted] = ["a1", "a2", "a3", "a4"].map((id) =>
    parent.subagent(id, { finished: id !== "a4" }).turn(5000),
  );
  const watch = await settled(world);
  const [before, reads] = [watch.session(parent), spyOnReads(watch)];
  fs.rmSync(deleted.file);
  await rootOf(watch, "claude").index.follow([
    parent.turn(20_000).file,
    woken.at(undefined).turn(6000).file,
    deleted.file,
  ]);
  await watch.recheck();
  expect(reads()).toEqual(["a2", parent.id].sort());
  const patch = patchFrom(before, watch.session(parent));
  expect(patch).toMatchObject({ subagents: [{ id: "a2" }], removedSubagents: [`claude:${parent.id}/a3`] });
  expect(applyPatch(before, patch)).toEqual(watch.session(parent));
});

it("deleted transcripts go without a listing", async () => {
  const world = new World();
  const sessions = Array.from({ length: 20 }, () => world.claude(OLD).turn(9000));
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  const watch = await settled(world, { events: true });
  const list = vi.spyOn(rootOf(watch, "claude").index, "list");
  for (const { file } of sessions.slice(1)) fs.rmSync(file);
  await expect.poll(() => watch.engine.table.all().length).toBe(1);
  expect(list).not.toHaveBeenCalled();
});

it("where an open file's writes bring no event, live sessions are polled", async () => {
  const world = new World();
  world.reportsEveryWrite = false;
  const session = await world.claude().turn(9000).run();
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  const watch = await world.watch();
  session.turn(20_000);
  vi.advanceTimersByTime(POLL_MS);
  await expect.poll(() => watch.session(session).context.tokens).toBe(20_000);
});
