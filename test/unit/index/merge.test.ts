import fs from "node:fs";
import promises from "node:fs/promises";
import path from "node:path";
import { describe, expect, it, vi } from "vitest";
import { ProblemRegistry } from "../../../src/engine/problems";
import { RootIndex } from "../../../src/index/root-index";
import { HOUR } from "../../../src/model/time";
import { NO_PROGRESS_MS } from "../../../src/system/watchdog";
import { fileHandlePrototype, pauseAt } from "../../support/pause";
import { World } from "../../support/world";

function indexOf(world) {
  const registry = new ProblemRegistry();
  return Object.assign(new RootIndex(world.transcripts(), registry.reporterFor({})), {
    reported: () => registry.all(),
  });
}

async function readNow(world, { file }) {
  const index = indexOf(world);
  await index.follow([file]);
  return index;
}

const tokensIn = (index, { file }) => index.catalog.get(file)?.facts.tokens;

describe("a loaded index merges, and never re-seeds", () => {
  it("brings what is newer, and does not take back what we have read past", async () => {
    const world = new World();
    const session = world.claude().turn(10_000);
    const behind = await readNow(world, session);
    const older = behind.catalog.all();
    const ahead = await readNow(world, session.at(Date.now() - HOUR).turn(20_000));
    await ahead.merge(older);
    expect(tokensIn(ahead, session)).toBe(20_000);
    await behind.merge(ahead.catalog.all());
    expect(tokensIn(behind, session)).toBe(20_000);
  });

  it("goes by the file's generation before the offset", async () => {
    const world = new World();
    const session = world.claude().turn(10_000).turn(20_000).turn(30_000);
    const before = await readNow(world, session);
    fs.truncateSync(session.file);
    const after = await readNow(world, session.turn(5000));
    await after.merge(before.catalog.all());
    expect(tokensIn(after, session)).toBe(5000);
    await before.merge(after.catalog.all());
    expect(tokensIn(before, session)).toBe(5000);
  });

  it("does not bring back a deleted file", async () => {
    const world = new World();
    const session = world.claude().turn(10_000);
    const index = await readNow(world, session);
    const saved = index.catalog.all();
    fs.rmSync(session.file);
    await index.list();
    await index.merge(saved);
    expect(index.catalog.all()).toEqual([]);
  });

  it("in a window, when another process saves an older view", async () => {
    const world = new World();
    const session = await world.claude().turn(10_000).run();
    const watch = await world.watch({ "rescan.automatic": false });
    await world.list();
    session.turn(20_000);
    await watch.engine.roots[0].index.follow([session.file]);
    await watch.configure({
      settings: { follow: false, "rescan.automatic": false },
      discover: true,
      agentVariables: {},
    });
    expect(watch.session(session)).toMatchObject({ stale: null, context: { tokens: 20_000 } });
  });
});

describe("a slow read", () => {
  it("cannot undo a removal", async () => {
    const world = new World();
    const session = world.claude().turn(10_000);
    const index = indexOf(world);
    const reading = pauseAt(await fileHandlePrototype(promises), "read", () => true, "after");
    const following = index.follow([session.file]);
    await reading.reached;
    fs.rmSync(session.file);
    const listed = pauseAt(index.transcripts.source, "list", () => true, "after");
    const listing = index.list();
    await listed.reached;
    listed.resume();
    await new Promise(setImmediate);
    reading.resume();
    await Promise.all([following, listing]);
    expect(index.catalog.all()).toEqual([]);
  });

  it("cannot replace a later one", async () => {
    const world = new World();
    const session = world.claude().turn(10_000);
    const index = indexOf(world);
    const reading = pauseAt(await fileHandlePrototype(promises), "read", () => true, "after");
    const slow = index.follow([session.file]);
    await reading.reached;
    const open = vi.spyOn(promises, "open");
    const quick = index.follow([session.turn(20_000).file]);
    await readNow(world, world.claude().turn(1));
    expect(open.mock.calls.map(([file]) => file)).not.toContain(session.file);
    reading.resume();
    await Promise.all([slow, quick]);
    expect(tokensIn(index, session)).toBe(20_000);
  });

  it("that hangs is a problem, is not piled upon, and clears when it wakes", async () => {
    const world = new World();
    const [stuck, fine] = [world.claude().turn(10_000), world.claude().turn(20_000)];
    const index = indexOf(world);
    const opening = pauseAt(promises, "open", (file) => file === stuck.file);
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    const following = index.follow([stuck.file]);
    await opening.reached;
    await index.follow([fine.file]);
    vi.advanceTimersByTime(NO_PROGRESS_MS);
    await following;
    expect(tokensIn(index, fine)).toBe(20_000);
    expect(index.reported()).toMatchObject([{ path: stuck.file, message: expect.stringContaining("no progress") }]);
    await index.follow([stuck.file]);
    expect(index.reported()).toMatchObject([{ message: expect.stringContaining("still hangs") }]);

    vi.useRealTimers();
    opening.resume();
    await expect.poll(() => index.follow([stuck.file]).then(() => index.reported())).toEqual([]);
    expect(tokensIn(index, stuck)).toBe(10_000);
  });
});

it("carries an entry over to a file that moved, and reads only what is new", async () => {
  const world = new World();
  const session = world.claude().prompt("x".repeat(500_000)).turn(10_000);
  const index = await readNow(world, session);
  const moved = path.join(world.claudeDir, "projects", "elsewhere", path.basename(session.file));
  fs.mkdirSync(path.dirname(moved));
  fs.renameSync(session.turn(20_000).file, moved);
  const read = vi.spyOn(await fileHandlePrototype(promises), "read");
  await index.follow([session.file]);
  await index.follow([moved]);
  await index.dropMissing();
  expect(index.catalog.all()).toMatchObject([{ path: moved, facts: { turns: 2 } }]);
  expect(read.mock.calls.reduce((bytes, [, , length]) => bytes + length, 0)).toBeLessThan(25_000);
});
