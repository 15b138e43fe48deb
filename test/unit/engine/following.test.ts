import fs from "node:fs";
import promises from "node:fs/promises";
import path from "node:path";
import { describe, expect, it, vi } from "vitest";
import { RECHECK_MS } from "../../../src/engine/live-engine";
import { DAY, HOUR } from "../../../src/model/time";
import { Watcher } from "../../../src/transcripts/watcher";
import { write } from "../../builders/files.mjs";
import { pauseAt } from "../../support/pause";
import { World } from "../../support/world";

const MANUAL = { "rescan.automatic": false };

describe("with events", () => {
  it("reports a session as it starts, works, moves and is deleted", async () => {
    const world = new World();
    world.claude().turn(1000);
    // Only an event can bring news here.
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
    const watch = await world.watch({}, { events: true });
    const now = () => expect.poll(() => watch.session(session));
    const session = await world.claude().run();
    await now().toMatchObject({ liveness: "alive", transcript: null });
    session.turn(20_000);
    await now().toMatchObject({ context: { percent: 10 } });
    session.status("waiting").subagent("a1").turn(5000);
    await now().toMatchObject({ activity: "waiting", subagents: [{ turns: 1 }] });
    await session.exit();
    await now().toMatchObject({ liveness: "dead" });

    const moved = write(path.join(world.claudeDir, "projects", "moved", path.basename(session.file)), "");
    fs.renameSync(session.file, moved);
    await now().toMatchObject({ transcript: moved, context: { percent: 10 } });
    fs.rmSync(moved);
    await now().toBeUndefined();
    const events = watch.changes.filter((change) => change.session.id === session.id).map(({ event }) => event);
    expect(events.filter((event) => event !== "changed")).toEqual(["added", "removed"]);
  });

  it("wakes a drained session", async () => {
    const world = new World();
    const session = world.claude().turn(10_000);
    const watch = await world.watch({}, { events: true });
    session.turn(20_000);
    await expect.poll(() => watch.session(session).context.tokens).toBe(20_000);
  });

  it("makes up for a turn that a drained session added before the watcher was ready", async () => {
    const world = new World();
    const session = world.claude().turn(10_000);
    const watch = await world.watch();
    session.turn(20_000);
    vi.mocked(Watcher.prototype.watch).mockRestore();
    await watch.recheck();
    await expect.poll(() => watch.session(session).context.tokens).toBe(20_000);
  });
});

describe("with every event lost", () => {
  it("the ten-second check finds new sessions, turns and deaths", async () => {
    const world = new World();
    const dying = await world.claude().turn(10_000).run();
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
    const watch = await world.watch(MANUAL);
    const newcomer = await world.claude().turn(30_000).run();
    await dying.turn(20_000).process.end();
    vi.advanceTimersByTime(RECHECK_MS);
    await expect.poll(() => watch.session(dying)).toMatchObject({ liveness: "dead", context: { tokens: 20_000 } });
    await expect.poll(() => watch.session(newcomer)?.context.tokens).toBe(30_000);
  });

  it("reads what lands just after the pointer has gone", async () => {
    const world = new World();
    const session = await world.claude().turn(10_000).run();
    const watch = await world.watch();
    await session.exit();
    await watch.recheck();
    session.turn(20_000);
    await watch.recheck();
    expect(watch.session(session).context.tokens).toBe(20_000);
  });

  it("does not look at a drained session until a pointer undoes that", async () => {
    const world = new World();
    const session = await world.claude().turn(10_000).run();
    const watch = await world.watch();
    await session.exit();
    for (const _ of [1, 2, 3]) await watch.recheck();
    const looks = ["follow", "probe"].map((method) => vi.spyOn(watch.engine.roots[0].index, method));
    session.turn(20_000);
    await watch.recheck();
    expect(looks.flatMap(({ mock }) => mock.calls.flatMap(([files]) => files))).toEqual([]);
    await session.run();
    await watch.recheck();
    expect(watch.session(session)).toMatchObject({ liveness: "alive", context: { tokens: 20_000 } });
  });

  it("reports nothing when nothing has changed", async () => {
    const world = new World();
    const session = await world.claude().turn(10_000).run();
    const watch = await world.watch();
    watch.changes.length = 0;
    await watch.recheck();
    expect(watch.changes).toEqual([]);
    session.turn(20_000);
    await watch.recheck();
    expect(watch.changes).toMatchObject([{ event: "changed" }]);
  });
});

it("with no index shows live sessions first, then recent ones as they are read, and a slow scan delays no live turn", async () => {
  const world = new World();
  const aged = (ageMs) => {
    const session = world.claude({ clock: Date.now() - ageMs }).turn(10_000);
    fs.utimesSync(session.file, new Date(), new Date(Date.now() - ageMs));
    return session;
  };
  const [live, recent, oldest] = [await aged(9 * DAY).run(), aged(HOUR), aged(5 * DAY)];
  for (const days of [1, 2, 3, 4]) aged(days * DAY);
  const slow = pauseAt(promises, "open", (file) => file === oldest.file);
  const watch = await world.startWatch();
  await slow.reached;
  await expect.poll(() => watch.session(recent)).toBeDefined();
  expect(watch.changes[0].session).toMatchObject({ id: live.id, context: { tokens: 10_000 } });
  expect(watch.status()).toMatchObject({ isStarting: true, scan: { total: 6 } });
  live.turn(20_000);
  await watch.recheck();
  expect(watch.session(live).context.tokens).toBe(20_000);
  slow.resume();
  await expect.poll(() => watch.session(oldest)).toBeDefined();
  const opened = promises.open.mock.calls.map(([file]) => file);
  expect(opened.indexOf(recent.file)).toBeLessThan(opened.indexOf(oldest.file));
});
