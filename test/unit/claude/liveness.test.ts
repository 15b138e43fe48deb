import fs from "node:fs";
import path from "node:path";
import { describe, expect, it, vi } from "vitest";
import { HOUR, MINUTE } from "../../../src/model/time";
import { write } from "../../builders/files.mjs";
import { standIn } from "../../builders/processes.mjs";
import { onLinux, stepClock, World } from "../../support/world";

describe("a pointer", () => {
  it.each([
    [{ status: "busy" }, "working", null],
    [{ status: "waiting", waitingFor: "permission prompt" }, "waiting", "permission prompt"],
    [{ status: "idle" }, "idle", null],
    [{ status: "shell" }, "idle", "background shell running"],
  ])(
    "%j to a running process is alive, however old it and the transcript are",
    async (fields, activity, activityDetail) => {
      const world = new World();
      await world
        .claude({ clock: Date.now() - HOUR })
        .turn(9000)
        .run(fields);
      expect(await world.only()).toMatchObject({
        liveness: "alive",
        live: true,
        activity,
        activityDetail,
        stale: null,
      });
    },
  );

  it("that a kill left behind is dead, though the file ends on a tool call", async () => {
    const world = new World();
    const session = await world
      .claude()
      .prompt("Go")
      .reply(9000, { tool: ["Bash", {}] })
      .run({ status: "busy" });
    await session.process.end();
    expect(await world.only()).toMatchObject({ liveness: "dead", live: false, activity: null });
  });

  it.runIf(onLinux)("to a pid that another process now has is dead", async () => {
    const world = new World();
    await world.claude().turn(9000).run({ procStart: "1" });
    expect((await world.only()).liveness).toBe("dead");
  });

  it.each([
    [0, "alive"],
    [HOUR, "dead"],
  ])("with no procStart, written %i ms ago, is %s", async (age, liveness) => {
    const world = new World();
    await world
      .claude()
      .turn(9000)
      .run({ procStart: undefined, startedAt: Date.now() - age });
    expect((await world.only()).liveness).toBe(liveness);
  });

  it.each([
    ["another pid namespace", { pidDomain: "linux:other:pid:[1]" }],
    ["another OS", { procStart: "in no known notation" }],
  ])("from %s is unknown, and live only while records are recent", async (_, fields) => {
    const world = new World();
    const session = await world
      .claude({ clock: Date.now() - 11 * MINUTE })
      .turn(9000)
      .run({ status: "busy", ...fields });
    expect(await world.only()).toMatchObject({ liveness: "unknown", live: false, activity: null, pids: [] });
    session.at(undefined).turn(9500);
    expect(await world.only()).toMatchObject({ liveness: "unknown", live: true, activity: "working" });
  });

  it("that does not parse keeps every session from being called dead while its process runs", async () => {
    const world = new World();
    const process = await standIn();
    world.claude().turn(9000);
    const pointer = write(path.join(world.pointers, `${process.pid}.json`), '{"pid":');
    expect(await world.list()).toMatchObject({ sessions: [{ liveness: "unknown" }], problems: [{ path: pointer }] });
    await process.end();
    expect((await world.only()).liveness).toBe("dead");
  });

  it("is the only file that is read there", async () => {
    const world = new World();
    write(path.join(world.pointers, "12.abcd.key"), "a secret");
    expect((await world.list()).problems).toEqual([]);
  });

  it("of two on one session shows the one that waits", async () => {
    const world = new World();
    const session = await world.claude().turn(9000).run({ status: "waiting" });
    await session.run({ status: "busy" });
    expect(await world.only()).toMatchObject({ activity: "waiting", pids: [expect.any(Number), expect.any(Number)] });
  });

  it("is identified once, with the other new ones, and then only polled", async () => {
    const world = new World();
    const identify = vi.spyOn(world.system, "identify");
    const [first, second] = [await world.claude().run(), await world.claude().run()];
    const watch = await world.watch();
    first.status("busy");
    await watch.recheck();
    expect(identify.mock.calls.map(([pids]) => pids.toSorted())).toEqual([
      [first.process.pid, second.process.pid].sort(),
    ]);
  });

  it("whose process cannot be identified is unknown, with the cause", async () => {
    const world = new World();
    vi.spyOn(world.system, "identify").mockRejectedValue(new Error("ps is missing"));
    await world.claude().turn(9000).run();
    expect(await world.list()).toMatchObject({
      sessions: [{ liveness: "unknown" }],
      problems: [{ message: expect.stringContaining("ps is missing") }],
    });
  });
});

describe("a session with no pointer", () => {
  const make = { lists: fs.mkdirSync, absent: () => {}, fails: (folder) => write(folder, "a file") };

  it.each([
    ["lists", "absent", "dead"],
    ["absent", "lists", "dead"],
    ["absent", "absent", "unknown"],
    ["lists", "fails", "unknown"],
    ["fails", "lists", "unknown"],
  ])("where its own folder %s and an extra one %s is %s", async (own, extra, liveness) => {
    const world = new World();
    const sandbox = path.join(world.home, "sandbox");
    fs.rmdirSync(world.pointers);
    make[own](world.pointers);
    make[extra](sandbox);
    world.claude().turn(9000);
    const { sessions, problems } = await world.list({ "claude.pointerDirs": [sandbox] });
    expect(sessions[0].liveness).toBe(liveness);
    expect(problems).toHaveLength([own, extra].includes("fails") ? 1 : 0);
  });

  it("is unknown if its version writes none", async () => {
    const world = new World();
    world.claude({ version: "2.0.77" }).turn(9000);
    expect((await world.only()).liveness).toBe("unknown");
  });

  it("from before 2.1.200 is unknown while a live pointer shares its folder", async () => {
    const world = new World();
    const cleared = world.claude({ version: "2.1.119" }).turn(9000);
    const watch = await world.watch();
    expect(watch.session(cleared).liveness).toBe("dead");
    await world.claude({ version: "2.1.119" }).run();
    await watch.recheck();
    expect(watch.session(cleared).liveness).toBe("unknown");
  });

  it("is unknown once it completes a turn well after it was judged dead, until its pointer folder is named", async () => {
    const world = new World();
    const session = world.claude().turn(9000);
    const watch = await world.watch();
    session.turn(9500);
    await watch.rescan("force");
    expect(watch.session(session).liveness).toBe("dead");

    stepClock(45_000);
    session.turn(10_000);
    await watch.rescan("force");
    expect(watch.session(session)).toMatchObject({ liveness: "unknown", live: true });
    expect(watch.status().problems).toMatchObject([{ fix: expect.stringContaining("claude.pointerDirs") }]);

    session.point((await standIn()).pid, {}, path.join(world.home, "sandbox"));
    await watch.configure({ settings: { "claude.pointerDirs": ["~/sandbox/"] }, discover: true, agentVariables: {} });
    expect(watch.session(session).liveness).toBe("alive");
    expect(watch.status().problems).toEqual([]);
  });
});
