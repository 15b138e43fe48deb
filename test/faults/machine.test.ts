import fs from "node:fs";
import promises from "node:fs/promises";
import { syncBuiltinESMExports } from "node:module";
import path from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { DAY } from "../../src/model/time";
import { write } from "../builders/files.mjs";
import { agentFiles, cleanRead, expectCleanFigures, threeAgents } from "../support/faults";
import { failAt, failure } from "../support/pause";
import { snapshotOf, stepClock } from "../support/world";

const indexesOf = (world, pattern = /index\.v/) =>
  Object.keys(snapshotOf(path.join(world.state, "roots"))).filter((file) => pattern.test(file));

it.each([
  ["full", "writeFile", "ENOSPC"],
  ["read-only", "mkdir", "EROFS"],
])(
  "on a %s disk the figures are right, the failure is shown, and the old index stays whole",
  async (_, method, code) => {
    const { world, claude } = threeAgents();
    await world.list();
    const indexes = indexesOf(world).map((file) => fs.readFileSync(file, "utf8"));
    claude.turn(77_000);
    const [before, sessions] = [agentFiles(world), await cleanRead(world)];
    const disk = failAt(promises, method, (target) => target.startsWith(world.state), code);

    expect(await world.list()).toMatchObject({
      sessions,
      problems: expect.arrayContaining([expect.objectContaining({ message: expect.stringContaining(code) })]),
    });
    const watch = await world.watch();
    expect(watch.engine.table.all()).toEqual(sessions);
    expect((await watch.rescan("force")).outcome).toBe("failed");
    expect(watch.status().problems).not.toEqual([]);
    expect(indexesOf(world).map((file) => fs.readFileSync(file, "utf8"))).toEqual(indexes);

    disk.mockRestore();
    expect((await watch.rescan("throttled")).outcome).toBe("scanned");
    expect(watch.status().problems).toEqual([]);
    expect(agentFiles(world)).toEqual(before);
  },
);

describe("an index", () => {
  it.each([
    ["empty", () => ""],
    ["cut short", (text) => text.slice(0, -40)],
    ["valid JSON of another shape", () => '{"entries":[1]}'],
    ["wrong in one digit", (text) => text.replace(/"tokens":\d/, '"tokens":9'), /index\.v\d+.\w\w$/],
  ])("that is %s is named by a cached listing, and rebuilt by the next scan", async (_, damage, files = undefined) => {
    const { world } = threeAgents();
    await world.list();
    for (const file of indexesOf(world, files))
      write(file, Buffer.from(damage(fs.readFileSync(file, "latin1")), "latin1"));
    expect(await world.list({}, "cached")).toMatchObject({
      sessions: [],
      problems: indexesOf(world, /head$/).map(() => ({ message: "The index is damaged." })),
    });
    await expectCleanFigures(world);
    expect((await world.list({}, "cached")).sessions).toEqual(await cleanRead(world));
  });

  it("from a newer release is left alone", async () => {
    const { world, claude } = threeAgents();
    await world.list();
    const newer = write(path.join(world.rootState, "index.v99.head"), "from the future");
    claude.turn(77_000);
    await expectCleanFigures(world);
    expect(fs.readFileSync(newer, "utf8")).toBe("from the future");
  });
});

it("with the watch limit exhausted it says so, and the periodic check finds even new sessions", async () => {
  const { world, gemini } = threeAgents();
  const limit = vi.spyOn(fs, "watch").mockImplementation(() => {
    throw failure("ENOSPC");
  });
  syncBuiltinESMExports();
  onTestFinished(() => {
    limit.mockRestore();
    syncBuiltinESMExports();
  });
  const watch = await world.watch({}, { events: true });
  expect(watch.status().problems).toContainEqual(
    expect.objectContaining({ fix: expect.stringContaining("max_user_watches") }),
  );
  gemini.turn(300_000);
  world.gemini().turn(5000);
  await watch.recheck();
  // Costs follow the figures.
  await expect.poll(() => watch.engine.table.all()).toEqual(await cleanRead(world));
});

it.each(["", "projects"])("a root whose folder %j vanishes and returns is followed again", async (part) => {
  const { world, claude } = threeAgents();
  const [folder, away] = [path.join(world.claudeDir, part), path.join(world.home, "away")];
  const watch = await world.watch({ "claude.dirs": [world.claudeDir] }, { events: true });
  const settled = () => expect.poll(() => watch.recheck().then(() => watch.engine.table.all()));
  fs.renameSync(folder, away);
  await settled().toEqual(await cleanRead(world));
  expect(watch.status().problems).toHaveLength(part ? 0 : 1);
  fs.renameSync(away, folder);
  await settled().toEqual(await cleanRead(world));
  await expect.poll(() => [...watch.schedulers.values()].map(({ watcher }) => watcher.state)).not.toContain("starting");
  claude.turn(77_000);
  await settled().toEqual(await cleanRead(world));
});

it.each([-DAY, DAY])("a clock that steps by %i ms holds up neither rescans nor following", async (step) => {
  const { world, claude } = threeAgents();
  await claude.run();
  const watch = await world.watch();
  stepClock(step);
  claude.at(undefined).turn(77_000);
  await watch.recheck();
  expect(watch.session(claude)).toMatchObject({ liveness: "alive", stale: null, context: { tokens: 77_000 } });
  expect((await watch.rescan("throttled")).outcome).toBe("scanned");
  await expectCleanFigures(world);
});
