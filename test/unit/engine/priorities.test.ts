// A running session's figure waits for no other work. These force the order; the benchmark has the times.
import promises from "node:fs/promises";
import { setImmediate as nextTask } from "node:timers/promises";
import { expect, it, vi } from "vitest";
import { Totals } from "../../../src/features/usage/totals/totals";
import { RootIndex } from "../../../src/index/root-index";
import { DAY } from "../../../src/model/time";
import { pauseAt } from "../../support/pause";
import { World } from "../../support/world";

it("a window's first figure goes out before any usage is priced", async () => {
  const world = new World();
  const { file } = await world.claude().turn(10_000).run();
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const priced = vi.spyOn(Totals.prototype, "indexOfKind");
  const listing = pauseAt(RootIndex.prototype, "list", () => true);
  // The start tidies the ledger, which counts whatever has been read by then.
  const reading = pauseAt(promises, "open", (opened) => opened === file);
  const watch = await world.startWatch();
  reading.resume();
  await listing.reached;
  while (watch.changes.length === 0) await nextTask();
  expect([watch.changes[0].session.context.tokens, priced.mock.calls]).toEqual([10_000, []]);
  vi.useRealTimers();
  listing.resume();
  await expect.poll(() => watch.changes.at(-1).session.computedCost?.usd).toBeGreaterThan(0);
});

it("a backlog of sessions to assemble gives way to a turn that is being read, but not for long", async () => {
  const world = new World();
  const live = await world.claude().turn(10_000).run();
  for (let count = 0; count < 150; count++) world.claude({ clock: Date.now() - 30 * DAY }).turn(9000);
  const watch = await world.watch({}, { events: true });
  const [[{ home, publisher }, scheduler]] = watch.schedulers;
  const reading = pauseAt(promises, "open", (file) => file === live.file);
  live.turn(20_000);
  await reading.reached;

  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const { mock } = vi.spyOn(home, "read");
  const assembled = () => new Set(mock.calls.map(([{ id }]) => id)).size;
  publisher.markChanged("all");
  const publishing = scheduler.findWriters();
  while (assembled() < 101) await nextTask();
  for (let task = 0; task < 50; task++) await nextTask();
  expect(assembled()).toBe(101);
  await vi.advanceTimersByTimeAsync(100);
  vi.useRealTimers();
  await expect.poll(assembled).toBe(151);
  reading.resume();
  await publishing;
  await expect.poll(() => watch.session(live).context.tokens).toBe(20_000);
});
