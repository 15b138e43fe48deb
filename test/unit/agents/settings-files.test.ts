import fs from "node:fs";
import path from "node:path";
import { expect, it, vi } from "vitest";
import { RecentProjects } from "../../../src/agents/shared/recent-projects";
import { HOUR } from "../../../src/model/time";
import { write } from "../../builders/files.mjs";
import { providersWith } from "../../builders/opencode.mjs";
import { World } from "../../support/world";

/** Each starts a session, and gives a project's file and the content that moves its trigger to 100,000. */
const PROJECT_SETTINGS = {
  opencode: [
    (world, options) => world.openCode().session(options),
    "opencode.json",
    { provider: providersWith({ large: { context: 132_000 } }) },
  ],
  pi: [(world, options) => world.pi(options), ".pi/settings.json", { compaction: { reserveTokens: 100_000 } }],
  qwen: [(world, options) => world.qwen(options), ".qwen/settings.json", { context: { autoCompactThreshold: 0.5 } }],
};

/** Leaves a session that has ended to be drained, after which no check reads it. */
async function drainedWatch(world) {
  const watch = await world.watch();
  for (let check = 0; check < 3; check++) await watch.recheck();
  return watch;
}

it.each(Object.entries(PROJECT_SETTINGS))(
  "an ended session of %s follows its project's settings",
  async (_, [start, name, content]) => {
    const world = new World();
    const cwd = path.join(world.home, "project");
    const session = start(world, { cwd, clock: Date.now() - HOUR }).turn(20_000);
    const watch = await drainedWatch(world);
    const before = watch.session(session).context.compactsAt;
    const file = write(path.join(cwd, name), content);
    await watch.recheck();
    expect(watch.session(session).context.compactsAt).toBe(100_000);
    fs.rmSync(file);
    await watch.recheck();
    expect(watch.session(session).context.compactsAt).toBe(before);
  },
);

it("checks the settings of only the latest projects, however many there are", async () => {
  let version = 1;
  const signatureOf = vi.fn(async () => String(version));
  const projects = new RecentProjects(signatureOf);
  for (let count = 0; count < 500; count++) {
    const rank = (count * 7) % 500;
    await projects.add(`session ${rank}`, { cwd: `/project/${rank}`, lastRecordAt: rank });
  }
  await projects.add("old", { cwd: "/project/499", lastRecordAt: 0 });
  signatureOf.mockClear();
  expect(await projects.changedIds()).toEqual([]);
  expect(signatureOf).toHaveBeenCalledTimes(10);
  version++;
  const latest = Array.from({ length: 10 }, (_, index) => `session ${490 + index}`);
  expect((await projects.changedIds()).sort()).toEqual(["old", ...latest]);
});

it("an emptied settings file loses its value in a window, as in a listing", async () => {
  const world = new World();
  const session = world.pi().turn(20_000);
  const watch = await world.watch();
  expect(watch.session(session).context.window).toBe(200_000);
  write(path.join(world.dirs.pi, "models.json"), "");
  await watch.recheck();
  expect([watch.session(session), await world.only()].map(({ context }) => context.window)).toEqual([null, null]);
});

it("a pointer that is caught empty in mid-write keeps its value", async () => {
  const world = new World();
  const session = await world.qwen().turn(20_000).run();
  const watch = await world.watch();
  write(session.pointer, "");
  await watch.recheck();
  expect(watch.session(session).liveness).toBe("alive");
});
