// One fault is one problem: it costs nothing else, and it goes when its cause does.
import fs from "node:fs";
import promises from "node:fs/promises";
import path from "node:path";
import { describe, expect, it, vi } from "vitest";
import { MINUTE } from "../../src/model/time";
import { NO_PROGRESS_MS } from "../../src/system/watchdog";
import { write } from "../builders/files.mjs";
import { cleanRead, threeAgents } from "../support/faults";
import { failAt, pauseAt } from "../support/pause";
import { stepClock, World } from "../support/world";

const fakeTimeouts = () => vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });

it("a ~/.config that cannot be listed costs no session", async () => {
  const { world } = threeAgents();
  const config = path.join(world.home, ".config");
  failAt(promises, "readdir", (folder) => folder === config, "EACCES");
  const { sessions, problems } = await world.list();
  expect([sessions.length, problems.map((problem) => problem.path)]).toEqual([3, [config]]);
});

it("a folder that hangs costs only its own sessions", async () => {
  const { world } = threeAgents();
  const folder = path.dirname(world.claude({ cwd: "/on/nfs" }).turn(9000).file);
  const hang = pauseAt(promises, "readdir", (listed) => listed === folder);
  fakeTimeouts();
  const listing = world.list({}, "unsaved");
  await hang.reached;
  // Every other call has been answered once this is the only timer left.
  while (vi.getTimerCount() !== 1) await new Promise(setImmediate);
  vi.advanceTimersByTime(NO_PROGRESS_MS);
  const { sessions, problems } = await listing;
  expect([sessions.length, problems.map((problem) => problem.path)]).toEqual([3, [folder]]);
});

it("an agent's folder that gives no answer for a while keeps its sessions", async () => {
  const world = new World();
  const session = world.claude().turn(9000);
  const watch = await world.watch();
  failAt(promises, "realpath", (folder) => folder === world.claudeDir, "EIO");
  await watch.recheck();
  expect(watch.status().problems).toMatchObject([{ path: world.claudeDir }]);
  expect(watch.session(session).context.tokens).toBe(9000);
});

it("a fork's base that cannot be read is that file's problem, and is not tried at every turn", async () => {
  const world = new World();
  const base = world.codex({ clock: 0 }).turn(90_500);
  world.codex({ clock: 0, history_base: { thread_id: base.id, end_ordinal_exclusive: base.ordinal } });
  fs.rmSync(base.file);
  const packed = write(`${base.file}.zst`, "not zstd, and long enough to tell");
  const other = world.codex().turn(9000);
  const watch = await world.watch();
  const open = vi.spyOn(promises, "open");
  await watch.engine.roots.find(({ catalog }) => catalog.get(other.file)).index.follow([other.turn(20_000).file]);
  expect(open.mock.calls.map(([file]) => file)).not.toContain(packed);
  expect(watch.status().problems.map((problem) => problem.path)).toEqual([packed]);
});

it("a slow disk that lists steadily is waited for", async () => {
  const world = new World();
  const parent = world.claude().turn(9000);
  parent.subagent("a1").turn(5000);
  const readdir = promises.readdir;
  fakeTimeouts();
  vi.spyOn(promises, "readdir").mockImplementation(async (folder, options) => {
    if (folder.includes("projects")) vi.advanceTimersByTime(NO_PROGRESS_MS - 1000);
    return readdir(folder, options);
  });
  const { source } = world.transcripts();
  expect(await source.list(() => {})).toMatchObject({ units: { length: 2 }, problems: [] });
});

it.each([
  ["cannot be listed", ["readdir", "open"]],
  ["lists, but cannot be entered", ["open"]],
])("a project folder that %s is one problem, which clears by itself", async (_, methods) => {
  const world = new World();
  const sessions = Array.from({ length: 22 }, () => world.claude().turn(9000));
  const folder = path.dirname(sessions[0].file);
  const watch = await world.watch();
  for (const session of sessions) session.turn(20_000);
  const denials = methods.map((method) => failAt(promises, method, (target) => target.startsWith(folder), "EACCES"));
  await watch.rescan("force");
  expect(watch.status().problems.map((problem) => problem.path)).toEqual([folder]);
  for (const denial of denials) denial.mockRestore();
  await watch.recheck();
  await expect.poll(() => [watch.status().problems, watch.engine.table.all()]).toEqual([[], await cleanRead(world)]);
});

it("deleting a file takes its problem with it", async () => {
  const world = new World();
  const parent = world.claude().turn(9000);
  const files = [
    world.claude().raw("not json\n").file,
    write(`${world.codex().file}.zst`, "not zstd, and long enough to tell"),
    write(
      parent
        .subagent("a1")
        .turn(5000)
        .file.replace(/jsonl$/, "meta.json"),
      "{",
    ),
  ];
  const watch = await world.watch();
  expect(
    watch
      .status()
      .problems.map((problem) => problem.path)
      .sort(),
  ).toEqual(files.toSorted());
  for (const file of files) fs.rmSync(file);
  await watch.recheck();
  expect(watch.status().problems).toEqual([]);
});

describe("a small .zst", () => {
  /** A frame of blocks that each repeat one byte 128 KB times. */
  function bomb(windowLog, blocks) {
    const block = (isLast) => Buffer.from([2 | Number(isLast), 0, 0x10, 0x20]);
    const header = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, (windowLog - 10) << 3]);
    return Buffer.concat([header, ...Array.from({ length: blocks }, (_, index) => block(index === blocks - 1))]);
  }

  it.each([
    ["that unpacks to gigabytes", bomb(17, 40_000), "limit of 64 MB"],
    ["that asks for a huge window", bomb(30, 100), "limit of 16 MB"],
  ])("%s is refused with the limit", async (_, bytes, limit) => {
    const world = new World();
    const { file } = world.codex();
    fs.rmSync(file);
    write(`${file}.zst`, bytes);
    expect((await world.list()).problems).toMatchObject([{ message: expect.stringContaining(limit) }]);
  });
});

it("a process that was paused does not take that for the machine's sleep", async () => {
  const world = new World();
  await world
    .claude({ clock: Date.now() - 20 * MINUTE, entrypoint: "sdk-cli" })
    .turn(9000)
    .run({ status: "busy" });
  const watch = await world.watch();
  // Both clocks run on while a process is stopped.
  stepClock(15 * MINUTE);
  vi.spyOn(performance, "now").mockReturnValue(performance.now() + 15 * MINUTE);
  await watch.recheck();
  expect(fs.existsSync(path.join(world.state, "sleeps.json"))).toBe(false);
  expect((await world.only()).stalled).not.toBeNull();
});

it("an error while publishing is a problem, and the next change still goes out", async () => {
  const world = new World();
  const session = await world.claude().turn(9000).run();
  const watch = await world.watch();
  vi.spyOn(watch.engine.table, "takeChanges").mockImplementationOnce(() => {
    throw new Error("out of luck");
  });
  await watch.recheck();
  session.turn(20_000);
  await watch.recheck();
  expect(watch.changes.at(-1).session.context.tokens).toBe(20_000);
  expect(watch.status().problems).toMatchObject([{ message: expect.stringContaining("out of luck") }]);
});
