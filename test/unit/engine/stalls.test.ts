import fs from "node:fs";
import { describe, expect, it, vi } from "vitest";
import { HOUR, MINUTE } from "../../../src/model/time";
import { write } from "../../builders/files.mjs";
import { onLinux, stepClock, World } from "../../support/world";

const JOB = { entrypoint: "sdk-cli" };

async function quietFor(minutes, options = {}, status = "busy") {
  const world = new World();
  const session = world.claude({ clock: Date.now() - minutes * MINUTE, ...options }).turn(9000, "Nightly audit");
  await session.run({ status, name: "audit-7" });
  return { world, session: session.at(undefined) };
}

/** Gives the session one child process that uses this share of a core. */
function giveChild(world, session, startedAt, share) {
  const child = () => ({ pid: 2 ** 30, parentPid: session.process.pid, startedAt, cpuMs: share * Date.now() });
  return vi
    .spyOn(world.system, "processes")
    .mockImplementation(async () => [{ pid: session.process.pid, parentPid: 1 }, child()]);
}

/** Lets time pass as it does on a machine that is awake: in steps too small to be taken for sleep. */
async function stayAwake(watch, ms) {
  for (let left = ms; left > 0; left -= 50_000) {
    stepClock(Math.min(left, 50_000));
    await watch.recheck();
  }
}

describe("a quiet session", () => {
  it.each([
    ["job", 29, JOB, "busy", {}, false],
    ["job", 35, JOB, "busy", {}, true],
    ["conversation", 35, {}, "busy", {}, false],
    ["conversation", 181, {}, "busy", {}, true],
    ["unrecognised kind", 35, { entrypoint: "something-new" }, "busy", {}, false],
    ["conversation with a limit below the job's", 20, {}, "busy", { "stall.conversationMinutes": 5 }, false],
    ["idle job", 500, JOB, "idle", {}, false],
    ["waiting job", 500, JOB, "waiting", {}, false],
    ["job protected by title", 35, JOB, "busy", { protected: ["nightly AUDIT"] }, false],
    ["job protected by name", 35, JOB, "busy", { protected: ["audit-7"] }, false],
    ["job protected by id", 35, { ...JOB, id: "abc" }, "busy", { protected: ["abc"] }, false],
  ])("(%s, %i minutes) is judged by its limit", async (_, minutes, options, status, settings, isStalled) => {
    const { world } = await quietFor(minutes, options, status);
    const { stalled } = await world.only(settings);
    expect(stalled && Math.floor(stalled.quietMs / MINUTE)).toBe(isStalled ? minutes : null);
  });

  it.each([
    ["a tool result", (session) => session.toolResult(), false],
    ["a subagent's turn", (session) => session.subagent("a1").turn(5000), false],
    ["a status change", (session) => session.status("busy"), false],
    [
      "heartbeat rows",
      (session) =>
        session.append(session.row({ type: "progress" }), session.row({ type: "system", subtype: "api_error" })),
      true,
    ],
    ["an error reply", (session) => session.reply(0, { model: "<synthetic>" }), true],
  ])("after %s", async (_, act, isStalled) => {
    const { world, session } = await quietFor(35, JOB);
    act(session);
    expect((await world.only()).stalled !== null).toBe(isStalled);
  });

  it.each([
    ["a busy child", -MINUTE, 0.5, false],
    ["a child that barely ticks", -MINUTE, 0.002, true],
    ["a busy server from before the last turn", -HOUR, 0.5, true],
  ])("with %s", async (_, startedMs, share, isStalled) => {
    const { world, session } = await quietFor(35, JOB);
    giveChild(world, session, Date.now() + startedMs, share);
    expect((await world.only()).stalled !== null).toBe(isStalled);
  });

  it("with a busy child that began between two rows of the last response is left alone", async () => {
    const world = new World();
    const began = Date.now() - 36 * MINUTE;
    const session = world.claude({ clock: began, ...JOB }).reply(9000, { id: "one", tool: ["Bash", {}] });
    await session
      .at(began + MINUTE)
      .reply(9000, { id: "one" })
      .run({ status: "busy" });
    giveChild(world, session, began + 1000, 0.5);
    expect((await world.only()).stalled).toBeNull();
  });

  it.runIf(onLinux)("with a real grandchild that computes is left alone", async () => {
    const world = new World();
    const session = world.claude({ clock: Date.now() - 35 * MINUTE, ...JOB }).turn(9000);
    await session.run({ status: "busy" }, "(while kill -0 $$ 2>/dev/null; do :; done) >/dev/null &");
    expect((await world.only()).stalled).toBeNull();
  });

  it("is not sampled by a listing unless it would be stalled", async () => {
    const { world, session } = await quietFor(20, JOB);
    const processes = giveChild(world, session, Date.now(), 1);
    await world.list();
    expect(processes).not.toHaveBeenCalled();
  });

  it.runIf(onLinux)("that is a Codex job stalls too", async () => {
    const world = new World();
    await world
      .codex({ source: "exec", clock: Date.now() - 35 * MINUTE })
      .turn(9000)
      .prompt("Go")
      .run();
    expect((await world.only()).stalled).not.toBeNull();
  });
});

describe("over time", () => {
  it("sleep does not count, in this window or in a later listing", async () => {
    const { world, session } = await quietFor(20, JOB);
    const watch = await world.watch();
    stepClock(8 * HOUR);
    await watch.recheck();
    expect(watch.session(session).stalled).toBeNull();
    await expect.poll(async () => (await world.only()).stalled).toBeNull();
    await stayAwake(watch, 12 * MINUTE);
    expect(Math.round(watch.session(session).stalled.quietMs / MINUTE)).toBe(32);
    session.toolResult();
    await watch.recheck();
    expect(watch.session(session).stalled).toBeNull();
  });

  it("a session that was alive and cannot be verified for half an hour is reported", async () => {
    const { world, session } = await quietFor(0, {}, "idle");
    const neverSeen = world.claude({ version: "2.0.77" }).turn(9000);
    const watch = await world.watch();
    fs.rmSync(world.pointers, { recursive: true });
    write(world.pointers, "no longer a folder");
    await stayAwake(watch, 29 * MINUTE);
    expect(watch.session(session)).toMatchObject({ liveness: "unknown", unverified: null });
    await stayAwake(watch, 2 * MINUTE);
    expect(watch.session(session).unverified.forMs).toBeGreaterThan(30 * MINUTE);
    expect(watch.session(neverSeen).unverified).toBeNull();
    await watch.configure({ settings: { protected: [session.id] }, discover: true, agentVariables: {} });
    expect(watch.session(session).unverified).toBeNull();
  });
});
