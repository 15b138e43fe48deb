// What opening and saving the index cost.
import fs from "node:fs";
import promises from "node:fs/promises";
import path from "node:path";
import { describe, expect, it, vi } from "vitest";
import { Store } from "../../../src/index/store";
import { DAY, HOUR } from "../../../src/model/time";
import { FileSource } from "../../../src/transcripts/file-source";
import { snapshotOf, World } from "../../support/world";

function ageAll(folder, ms) {
  const then = new Date(Date.now() - ms);
  for (const name of ["", ...fs.readdirSync(folder, { recursive: true })])
    fs.utimesSync(path.join(folder, name), then, then);
}

/** Two hundred old sessions in four projects, and an index of them. */
async function withHistory() {
  const world = new World();
  const old = Array.from({ length: 200 }, (_, nth) =>
    world.claude({ clock: Date.now() - DAY - nth * HOUR, cwd: `/projects/${nth % 4}` }).turn(9000, "日本語\t🙂"),
  );
  old[150].subagent("a1").turn(500);
  ageAll(path.join(world.claudeDir, "projects"), DAY);
  await world.engine().rescan("force");
  return { world, old };
}

function rewrittenBy(before, after) {
  return Object.keys(after).filter((file) => after[file] !== before[file]);
}

it("a turn rewrites its session's shard and the head, and another window loads just those", async () => {
  const { world, old } = await withHistory();
  const window = await world.watch({ follow: false, "rescan.automatic": false });
  const before = snapshotOf(world.rootState);
  old[7].at(undefined).turn(20_000);
  await world.list();
  expect(rewrittenBy(before, snapshotOf(world.rootState))).toHaveLength(2);
  const loads = vi.spyOn(Store.prototype, "loadShard");
  await window.recheck();
  expect([loads.mock.calls.length, window.session(old[7]).context.tokens]).toEqual([1, 20_000]);
});

it("a turn of one subagent among many rewrites only a few of them", async () => {
  const world = new World();
  const session = world.claude().turn(9000);
  const subagents = Array.from({ length: 100 }, (_, nth) => session.subagent(`a${nth}`).turn(500));
  await world.list();
  const before = snapshotOf(world.rootState);
  subagents[50].turn(600);
  await world.list();
  const shards = rewrittenBy(before, snapshotOf(world.rootState)).filter((file) => !file.endsWith("head"));
  expect(shards.map((file) => fs.readFileSync(file, "utf8").split("\n").length < 8)).toEqual([true]);
  await session.run();
  expect((await world.only({}, "live")).subagents).toHaveLength(100);
});

it("a window saves what it has followed, so that a command need not read it again", async () => {
  const world = new World();
  const session = await world.claude().turn(9000).run();
  const window = await world.watch();
  session.turn(20_000);
  await window.recheck();
  await expect.poll(() => world.only({}, "cached")).toMatchObject({ stale: null, context: { tokens: 20_000 } });
  const loads = vi.spyOn(Store.prototype, "loadShard");
  await window.recheck();
  expect(loads).not.toHaveBeenCalled();
});

describe("a listing of the live sessions", () => {
  const expectAsInFull = async (world, count) => {
    const { sessions } = await world.list({}, "live");
    expect(sessions).toHaveLength(count);
    expect(sessions).toEqual((await world.list()).sessions.filter(({ live }) => live));
  };

  it("loads their entries alone, lists no folder that has not changed, and looks at few transcripts", async () => {
    const { world, old } = await withHistory();
    await old[150].run();
    const [stamps, listed] = [vi.spyOn(FileSource.prototype, "stamps"), vi.spyOn(promises, "readdir")];
    const engine = world.engine();
    expect(await engine.list("live")).toMatchObject([{ id: old[150].id, subagents: [{ id: "a1" }] }]);
    expect(engine.roots[0].index.catalog.size).toBe(2);
    expect(stamps.mock.calls.flatMap(([units]) => units).length).toBeLessThan(110);
    const transcriptFolders = listed.mock.calls.filter(([folder]) => folder.includes("projects"));
    expect(transcriptFolders.filter(([folder]) => !folder.includes(old[150].id))).toEqual([]);
  });

  it.each([
    ["a new session in a known project", (world) => world.claude({ cwd: "/projects/1" }).turn(5000).run()],
    ["a new session in a new project", (world) => world.claude({ cwd: "/new" }).turn(5000).run()],
    [
      "a teammate, which has no pointer",
      (world) => world.claude({ cwd: "/projects/2", teamName: "docs", agentName: "tester" }).turn(5000),
    ],
    ["an old session that goes on", (_, old) => old[199].at(undefined).turn(30_000).run()],
    ["an old session's first subagent", (_, old) => old[199].subagent("a2").turn(500) && old[199].run()],
    ["its next subagent", (_, old) => old[150].subagent("a2").turn(500) && old[150].run()],
    ["a Gemini chat", (world) => world.gemini().turn(5000)],
    [
      "a session that has moved to another project",
      (_world, old) => {
        fs.renameSync(old[199].file, path.join(path.dirname(old[0].file), path.basename(old[199].file)));
        return old[199].run();
      },
    ],
  ])("finds %s", async (_, change) => {
    const { world, old } = await withHistory();
    await change(world, old);
    await expectAsInFull(world, 1);
  });

  it("finds any transcript that was written to, where no folder tells who is writing", async () => {
    const { world, old } = await withHistory();
    fs.rmSync(world.pointers, { recursive: true });
    old[199].at(undefined).turn(30_000);
    await expectAsInFull(world, 1);
  });
});
