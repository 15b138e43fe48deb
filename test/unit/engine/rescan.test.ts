import fs from "node:fs";
import promises from "node:fs/promises";
import path from "node:path";
import { describe, expect, it, vi } from "vitest";
import { HOUR, MINUTE } from "../../../src/model/time";
import { acquireLock, inspectLock } from "../../../src/system/lock";
import { ClaudeSession } from "../../builders/claude.mjs";
import { pauseAt } from "../../support/pause";
import { snapshotOf, stepClock, World } from "../../support/world";

const outcomeOf = async (world, mode = "throttled", settings = {}) =>
  (await world.engine(settings).rescan(mode)).outcome;

async function rescanned() {
  const world = new World();
  const session = world.claude({ clock: Date.now() - HOUR }).turn(10_000);
  expect(await outcomeOf(world)).toBe("scanned");
  return { world, session };
}

/** Moves the clock that schedules automatic rescans. */
function elapse(ms) {
  const now = performance.now();
  vi.spyOn(performance, "now").mockReturnValue(now + ms);
}

describe("the throttle", () => {
  it("holds across processes until the interval has passed", async () => {
    const { world, session } = await rescanned();
    session.turn(20_000);
    expect(await outcomeOf(world)).toBe("throttled");
    expect((await world.only({}, "cached")).context.tokens).toBe(10_000);
    stepClock(MINUTE);
    expect(await outcomeOf(world)).toBe("scanned");
  });

  it("is skipped by force and by an interval of 0", async () => {
    const { world } = await rescanned();
    expect(await outcomeOf(world, "force")).toBe("scanned");
    expect(await outcomeOf(world, "throttled", { "rescan.minIntervalSeconds": 0 })).toBe("scanned");
  });

  it("is checked again under the lock", async () => {
    const world = new World();
    const desk = pauseAt(promises, "mkdir", (folder) => folder.includes("desks"));
    const slow = outcomeOf(world);
    await desk.reached;
    expect(await outcomeOf(world)).toBe("scanned");
    desk.resume();
    expect(await slow).toBe("throttled");
  });
});

describe("the lock", () => {
  it("refuses even a forced rescan, while a listing reads in memory and saves nothing", async () => {
    const { world, session } = await rescanned();
    const lock = await acquireLock(world.rootState);
    session.turn(20_000);
    expect(await outcomeOf(world, "force")).toBe("locked");
    expect(await world.list()).toMatchObject({ sessions: [{ context: { tokens: 20_000 } }], problems: [] });
    expect((await world.only({}, "cached")).context.tokens).toBe(10_000);
    await lock.release();
  });

  it("is given up by a scan that wedges, which then publishes nothing", async () => {
    const { world, session } = await rescanned();
    session.turn(20_000);
    const saving = pauseAt(promises, "rename", () => true);
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    const result = world.engine().rescan("force");
    await saving.reached;
    vi.advanceTimersByTime(MINUTE);
    expect((await result).roots).toMatchObject([{ outcome: "failed", error: expect.stringContaining("no progress") }]);
    expect(await inspectLock(world.rootState)).toBeUndefined();
    saving.resume();
    expect((await world.only({}, "cached")).context.tokens).toBe(10_000);
  });

  it("is given up when a window closes in the middle of a scan", async () => {
    const { world, session } = await rescanned();
    const watch = await world.watch({ "rescan.automatic": false });
    const reading = pauseAt(promises, "open", (file) => file === session.file);
    const rebuilding = watch.rescan("rebuild");
    await reading.reached;
    await watch.stop();
    expect(await inspectLock(world.rootState)).toBeUndefined();
    reading.resume();
    expect((await rebuilding).outcome).toBe("locked");
  });
});

describe("automatic rescans", () => {
  it("are tried again once the lock is free", async () => {
    const { world } = await rescanned();
    const unseen = world.claude().turn(30_000);
    const lock = await acquireLock(world.rootState);
    const watch = await world.watch({ follow: false, "rescan.minIntervalSeconds": 0 });
    expect(watch.session(unseen)).toBeUndefined();
    await lock.release();
    elapse(10_000);
    await watch.recheck();
    await expect.poll(() => watch.session(unseen)).toBeDefined();
  });

  it("run every ten minutes", async () => {
    const world = new World();
    const session = world.claude().turn(10_000);
    const watch = await world.watch({ "rescan.minIntervalSeconds": 0 });
    const rescan = vi.spyOn(watch.engine.roots[0].scanner, "rescan");
    session.turn(20_000);
    elapse(9 * MINUTE);
    await watch.recheck();
    expect(watch.session(session).context.tokens).toBe(10_000);
    expect(rescan).not.toHaveBeenCalled();
    elapse(2 * MINUTE);
    await watch.recheck();
    await expect.poll(() => watch.session(session).context.tokens).toBe(20_000);
  });

  it("do not run when they are turned off", async () => {
    const world = new World();
    world.claude().turn(10_000);
    await world.watch({ "rescan.automatic": false });
    expect(fs.existsSync(path.join(world.state, "roots"))).toBe(false);
  });
});

describe("the saved index", () => {
  it("is kept per root, so clients with other roots neither list nor evict its sessions", async () => {
    const { world, session } = await rescanned();
    const other = new ClaudeSession(path.join(world.home, "other")).turn(5000);
    const elsewhere = { "claude.dirs": [other.home] };
    expect(await outcomeOf(world, "throttled", elsewhere)).toBe("scanned");
    expect((await world.only(elsewhere, "cached")).id).toBe(other.id);
    expect((await world.only({}, "cached")).id).toBe(session.id);
  });

  it("is private, and holds no conversation but titles", async () => {
    const { world, session } = await rescanned();
    session.prompt("A later secret").reply(9000, { text: "A secret reply" }).toolResult("A secret file");
    await world.list();
    const files = Object.keys(snapshotOf(world.rootState));
    const saved = files.map((file) => fs.readFileSync(file, "utf8")).join();
    expect([saved.includes(session.id), saved.includes("secret")]).toEqual([true, false]);
    if (process.platform !== "win32")
      for (const file of [world.state, ...files]) expect(fs.statSync(file).mode & 0o077).toBe(0);
  });

  it("spares a listing from opening unchanged files, and a rebuild from none", async () => {
    const { world, session } = await rescanned();
    const open = vi.spyOn(promises, "open");
    await world.list();
    expect(open).not.toHaveBeenCalled();
    await world.engine().rescan("rebuild");
    expect(open.mock.calls.map(([file]) => file)).toEqual([session.file]);
  });
});
