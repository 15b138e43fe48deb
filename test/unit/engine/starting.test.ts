// What a window shows when it opens, and what is kept for the next.
import fs from "node:fs";
import promises from "node:fs/promises";
import path from "node:path";
import { describe, expect, it, vi } from "vitest";
import { HEAD_NAME } from "../../../src/index/store";
import { DAY, HOUR } from "../../../src/model/time";
import { write } from "../../builders/files.mjs";
import { cleanRead } from "../../support/faults";
import { pauseAt } from "../../support/pause";
import { World } from "../../support/world";

const MANUAL = { "rescan.automatic": false };

function age(file, ms) {
  const then = new Date(Date.now() - ms);
  fs.utimesSync(file, then, then);
}

describe("a window that has just opened", () => {
  it.each([{}, MANUAL])("shows what the others show, whatever the throttle, with %j", async (settings) => {
    const world = new World();
    world.gemini({ clock: Date.now() - DAY }).turn(50_000);
    const ended = world.claude().turn(9000);
    await world.engine().rescan("force");
    world.gemini().turn(500_000);
    world.claude().turn(30_000);
    ended.turn(20_000);
    const watch = await world.watch(settings);
    await expect.poll(() => watch.engine.table.all()).toEqual(await cleanRead(world));
    expect(watch.status().unread).toBe(0);
  });

  it("with no index and no rescan counts what it has not read, but reads a chat that may be live", async () => {
    const world = new World();
    for (const _ of [1, 2, 3]) world.claude().turn(9000);
    age(world.gemini().turn(9000).file, HOUR);
    const live = world.gemini().turn(500_000);
    const watch = await world.watch(MANUAL);
    expect([watch.engine.table.all().map(({ id }) => id), watch.status().unread]).toEqual([[live.id], 4]);
    await watch.rescan("force");
    expect(watch.status().unread).toBe(0);
  });

  it("builds its index after an update whatever the throttle, and leaves the earlier one for its release", async () => {
    const world = new World();
    const session = world.claude().turn(9000);
    await world.engine().rescan("force");
    fs.renameSync(path.join(world.rootState, HEAD_NAME), path.join(world.rootState, "index.v1.json"));
    const watch = await world.watch({ follow: false });
    expect([watch.session(session).turns, watch.status().problems]).toEqual([1, []]);
    expect(fs.readdirSync(world.rootState)).toEqual(expect.arrayContaining(["index.v1.json", HEAD_NAME]));
    age(path.join(world.rootState, "index.v1.json"), 40 * DAY);
    await world.list();
    expect(fs.readdirSync(world.rootState)).not.toContain("index.v1.json");
  });
});

it("a rebuild is not undone by another window, even one that has read further", async () => {
  const world = new World();
  const session = await world.claude().turn(10_000).run();
  const other = await world.watch();
  // Stands in for whatever made the user rebuild.
  other.engine.roots[0].index.catalog.get(session.file).facts.turns = 99;
  await world.engine().rescan("rebuild");
  session.turn(20_000);
  await other.engine.roots[0].index.follow([session.file]);
  await other.rescan("force");
  expect(other.session(session)).toMatchObject({ turns: 2, context: { tokens: 20_000 } });
  expect(await world.only({}, "cached")).toMatchObject({ turns: 2, stale: null });
});

it("a first scan that is cut short is taken up where it got to", async () => {
  const world = new World();
  const sessions = Array.from({ length: 8 }, () => world.claude().turn(9000));
  for (const [index, { file }] of sessions.entries()) age(file, index * HOUR);
  const [slow, stuck] = [sessions[6], sessions[7]].map(({ file }) =>
    pauseAt(promises, "open", (opened) => opened === file),
  );
  const engine = world.engine();
  const scanning = engine.rescan("force");
  await Promise.all([slow.reached, stuck.reached]);
  await expect.poll(() => engine.unread).toBe(2);
  vi.spyOn(performance, "now").mockReturnValue(performance.now() + 5000);
  slow.resume();
  await expect.poll(() => fs.existsSync(path.join(world.rootState, HEAD_NAME))).toBe(true);
  await engine.roots[0].scanner.stop();
  stuck.resume();
  await scanning;

  promises.open.mockClear();
  expect((await world.list()).sessions).toHaveLength(8);
  expect(promises.open.mock.calls.length).toBeLessThanOrEqual(2);
});

describe("what was saved for a root", () => {
  async function afterListingElsewhere(ageMs, { isGone = true, extra } = {}) {
    const world = new World();
    world.claude().turn(9000);
    await world.engine().rescan("force");
    const folder = world.rootState;
    if (extra) write(path.join(folder, extra), "");
    for (const name of fs.readdirSync(folder)) age(path.join(folder, name), ageMs);
    if (isGone) fs.rmSync(world.claudeDir, { recursive: true });
    expect(
      (await world.list({ "claude.dirs": [path.dirname(write(path.join(world.home, "other", "x"), ""))] })).problems,
    ).toEqual([]);
    return fs.existsSync(folder) ? fs.readdirSync(folder) : "removed";
  }

  it("is removed once the root is long gone", async () => {
    expect(await afterListingElsewhere(40 * DAY)).toBe("removed");
  });

  it("is kept while the root is there, or has only just gone", async () => {
    expect(await afterListingElsewhere(40 * DAY, { isGone: false })).toContain(HEAD_NAME);
    expect(await afterListingElsewhere(DAY)).toContain(HEAD_NAME);
  });

  it("never takes a file with it that we do not know", async () => {
    expect(await afterListingElsewhere(40 * DAY, { extra: "index.v99.json" })).toEqual(["index.v99.json"]);
  });
});
