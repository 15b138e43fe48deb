import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { HOUR, MINUTE } from "../../../src/model/time";
import { onLinux, stepClock } from "../../support/world";
import { withOpenCode } from "./setting";

const QUESTION = { questions: [{ question: "Which?" }] };

function backdateProcesses(world, ms) {
  const { system } = world;
  const identify = async (pids) =>
    (await system.identify(pids)).map((process) => ({ ...process, startedAt: process.startedAt - ms }));
  world.system = { ...system, identify };
}

it("where holders cannot be seen, a session is dead only if there is no log", async () => {
  const { world, database } = withOpenCode();
  world.system = { ...world.system, lockHolders: async (files) => new Map(files.map((file) => [file, "hidden"])) };
  database.session({ clock: Date.now() - MINUTE }).turn(5000);
  expect(await world.only()).toMatchObject({ liveness: "unknown", live: true });
  database.checkpoint();
  fs.rmSync(`${database.file}-wal`);
  expect((await world.only()).liveness).toBe("dead");
});

describe.runIf(onLinux)("with real holders", () => {
  it("the only holder has the session that was just written, until it ends", async () => {
    const { world, database, hold } = withOpenCode();
    const holder = await hold();
    const old = database.session({ clock: Date.now() - HOUR }).turn(5000);
    const session = database.session().prompt().begin().call("question", QUESTION);
    const watch = await world.watch();
    expect(watch.session(old)).toMatchObject({ liveness: "unknown", live: false });

    await hold();
    stepClock(HOUR);
    await watch.recheck();
    expect(watch.session(session)).toMatchObject({ liveness: "alive", pids: [holder.pid], activity: "waiting" });
    await holder.end();
    await watch.recheck();
    expect(watch.session(session).liveness).toBe("dead");
  });

  it("a log that was left behind proves nothing", async () => {
    const { world, database } = withOpenCode();
    database
      .session({ clock: Date.now() - 1000 })
      .prompt()
      .begin();
    expect(await world.only()).toMatchObject({ liveness: "dead", activity: null });
  });

  it("a linked database has its log and its holders beside the link's target", async () => {
    const { world, database, hold } = withOpenCode();
    const session = database.session().turn(20_000);
    database.checkpoint();
    const target = path.join(world.home, "big", "moved.db");
    fs.mkdirSync(path.dirname(target));
    fs.renameSync(database.file, target);
    for (const suffix of ["-wal", "-shm"]) fs.rmSync(database.file + suffix, { force: true });
    fs.symlinkSync(target, database.file);
    const holder = await hold();
    session.turn(150_000);
    expect(await world.only()).toMatchObject({ context: { tokens: 150_000 }, liveness: "alive", pids: [holder.pid] });

    // No check follows a session that does not exist yet, so only an event can show it.
    const watch = await world.watch({}, { events: true });
    await watch.recheck();
    const next = database.session().turn(30_000);
    await expect.poll(() => watch.session(next)?.context.tokens, { timeout: 8000 }).toBe(30_000);
  });

  it("a message that the model is not sent starts no turn", async () => {
    const { world, database, hold } = withOpenCode();
    await hold();
    const session = database.session().turn(5000).message({ role: "user" });
    expect((await world.only()).activity).toBe("idle");
    session.part({ type: "text", text: "Pruned 3 tools", ignored: true });
    expect((await world.only()).activity).toBe("idle");
    session.part({ type: "text", text: "Go on" });
    expect((await world.only()).activity).toBe("working");
  });

  it.each([
    [["run", "Fix it"], "job"],
    [["--log-level", "DEBUG", "--print-logs", "run", "Fix it"], "job"],
    [["run", "--interactive"], null],
    [["--prompt", "run"], null],
    [[], null],
  ])("a holder with the arguments %j has the surface %s", async (args, surface) => {
    const { world, database, hold } = withOpenCode();
    const { pid } = await hold();
    world.system = { ...world.system, invocations: async () => [{ pid, args: ["opencode", ...args], cwd: "/" }] };
    database.session().prompt().begin();
    expect(await world.only()).toMatchObject({ liveness: "alive", surface });
  });

  it("two holders leave it unknown", async () => {
    const { world, database, hold } = withOpenCode();
    await hold();
    await hold();
    database.session().prompt().begin();
    expect(await world.only()).toMatchObject({ liveness: "unknown", live: true, activity: "working", pids: [] });
  });

  it("of several holders, the only one in the session's folder has it, and no other takes it over", async () => {
    const { world, database, hold } = withOpenCode();
    const [, holder] = [await hold(), await hold(world.home)];
    const session = database.session({ cwd: world.home }).prompt().begin();
    const watch = await world.watch();
    expect(watch.session(session)).toMatchObject({ liveness: "alive", pids: [holder.pid] });
    await holder.end();
    await watch.recheck();
    expect(watch.session(session).liveness).toBe("dead");
  });

  it("a first look finds an old open turn by its folder, but not a finished one, or among two", async () => {
    const { world, database, hold } = withOpenCode();
    backdateProcesses(world, 2 * HOUR);
    await hold(world.home);
    const begin = (cwd?) =>
      database
        .session({ cwd, clock: Date.now() - HOUR })
        .prompt()
        .begin();
    const all = [begin(world.home).call("question", QUESTION), begin(world.home).finish(5000), begin()];
    const look = async () => {
      const { sessions } = await world.list();
      return all.map(({ id }) => sessions.find((session) => session.id === id).liveness);
    };
    expect(await look()).toEqual(["alive", "unknown", "unknown"]);
    expect(await world.only({}, "live")).toMatchObject({ id: all[0].id, attention: { text: "Which?" } });
    await hold(world.home);
    expect(await look()).toEqual(["unknown", "unknown", "unknown"]);
  });

  it("a turn from before the holder started was cut short", async () => {
    const { world, database, hold } = withOpenCode();
    database
      .session({ clock: Date.now() - 20_000 })
      .prompt()
      .begin();
    await hold();
    expect(await world.only()).toMatchObject({ liveness: "unknown", activity: "idle" });
  });

  it("an idle session ends a while after its process has moved on to another", async () => {
    const { world, database, hold } = withOpenCode();
    await hold();
    const [left, busy, current] = [0, 1, 2].map(() => database.session().turn(5000));
    busy.prompt().begin();
    current.turn(6000);
    const watch = await world.watch();
    stepClock(11 * MINUTE);
    await watch.recheck();
    expect([left, busy, current].map((session) => watch.session(session).liveness)).toEqual(["dead", "alive", "alive"]);
  });

  it("a session written since the last look is not called dead", async () => {
    const { world, database, hold } = withOpenCode();
    const watch = await world.watch({}, { events: true });
    await hold();
    const session = database.session().prompt().begin();
    await expect.poll(() => watch.session(session)?.activity).toBe("working");
    expect(watch.changes.filter((change) => change.session.liveness === "dead")).toEqual([]);
  });

  it("is idle after a refusal, and goes on after any other tool error", async () => {
    const { world, database, hold } = withOpenCode();
    await hold();
    const session = database.session().prompt();
    for (const [error, activity] of [
      ["No such file", "working"],
      ["The user rejected permission to use this specific tool call.", "idle"],
    ]) {
      session.begin().call("bash", {}).result({ error }).finish(5000);
      expect((await world.only()).activity).toBe(activity);
    }
  });
});
