import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { beforeEach, describe, expect, it, vi } from "vitest";
import { Attention } from "../../../src/features/attention/attention";
import { RecentReader } from "../../../src/features/attention/recent";
import { cutOffTogether, mayStillBeWaiting } from "../../../src/model/relevance";
import { DAY, HOUR, MINUTE, SECOND } from "../../../src/model/time";
import { write } from "../../builders/files.mjs";
import { pauseAt } from "../../support/pause";
import { onLinux, snapshotOf, stepClock, World } from "../../support/world";

const JOB = { entrypoint: "sdk-cli" };
const ago = (ms) => Date.now() - ms;
const bootAt = (at) => vi.spyOn(os, "uptime").mockImplementation(() => (Date.now() - at) / SECOND);
const kindsIn = async (world, mode?) => (await world.list({}, mode)).sessions.map(({ attention }) => attention?.kind);

const failing = (session, text = "Credit balance is too low") =>
  session.reply(0, { text, model: "<synthetic>", isApiErrorMessage: true });
const inTool = (session) => session.prompt("Go").reply(9000, { tool: ["Bash", { command: "npm run migrate" }] });

/** Claude Code writes this with no time, at `/exit` and at a shutdown alike. */
function exit(session, at = Date.now()) {
  session.append({ type: "cost-state", totalCostUSD: 1 });
  fs.utimesSync(session.file, at / SECOND, at / SECOND);
  return session;
}

let world;
beforeEach(() => {
  world = new World().firstRunAt(ago(20 * DAY));
});

describe.runIf(onLinux)("what has ended", () => {
  it("stays with its reason, for `inbox`, `status` and a window alike, until it is seen", async () => {
    const clock = ago(5 * HOUR);
    const failed = exit(failing(world.claude({ ...JOB, clock }).prompt("Go")));
    const error = { message: "You've hit your usage limit.", codex_error_info: "usage_limit_exceeded" };
    const limited = world.codex({ source: "exec", clock: clock + SECOND }).prompt("Go");
    limited.event("task_complete", { error });
    const long = world.claude({ ...JOB, clock }).prompt("Upgrade");
    exit(long.at(clock + 9 * MINUTE).reply(9000, { text: "## Summary\n\nTwo tests now fail." }));
    const killed = await inTool(world.claude()).run();
    await killed.process.end();

    const expected = [
      { id: killed.id, attention: { kind: "died", text: "npm run migrate" } },
      { id: limited.id, attention: { kind: "limit", text: error.message } },
      { id: failed.id, attention: { kind: "failed", text: "Credit balance is too low" } },
      { id: long.id, attention: { kind: "finished", text: "Two tests now fail." } },
    ].map((session) => ({ ...session, live: false, activity: null }));
    const keyOf = ({ id }) => `claude:${id}`;
    expect((await world.list({}, "live")).sessions).toMatchObject(expected);
    expect((await world.json("inbox")).sessions).toMatchObject(expected);
    expect(await world.json("status")).toMatchObject({ live: 0, needUser: 4, session: { id: killed.id } });
    const watch = await world.watch();
    expect(watch.engine.table.all()).toMatchObject(expected);
    const saved = Object.values(snapshotOf(world.state)).map((file) => Buffer.from(file.split(" ")[1], "base64"));
    expect(saved.join()).not.toMatch(/migrate|Credit balance|Two tests/);

    expect(await world.json("seen", failed.id.slice(0, 8))).toEqual({ schema: 1, keys: [keyOf(failed)], problems: [] });
    await watch.recheck();
    expect(watch.session(failed).attention).toBeNull();
    expect((await world.json("seen", "--all")).keys).toHaveLength(3);
    expect((await world.cli("inbox")).stdout).toBe("Nothing needs you.\n");
    expect((await world.list({}, "live")).sessions).toEqual([]);
  });

  it("is not marked by `seen` with no id, or beside an unknown one", async () => {
    const { id } = exit(failing(world.claude(JOB).prompt("Go")));
    expect([(await world.cli("seen")).code, (await world.cli("seen", id, "nonesuch")).code]).toEqual([2, 1]);
    expect(await kindsIn(world)).toEqual(["failed"]);
  });

  it("clears when the session moves on, or after a week", async () => {
    const [retried, old] = [1, 2].map(() => exit(failing(world.claude(JOB).prompt("Go"))));
    const watch = await world.watch();
    await retried.prompt("Again").run({ status: "busy" });
    await watch.recheck();
    expect([watch.session(retried).attention, watch.session(old).attention.kind]).toEqual([null, "failed"]);
    stepClock(7 * DAY + MINUTE);
    await watch.recheck();
    expect(watch.session(old).attention).toBeNull();
  });

  it("was seen by a user who left it, even in mid-turn, and does not come back when it is resumed", async () => {
    const left = exit(world.claude({ clock: ago(3 * HOUR) }).turn(9000), ago(2 * HOUR));
    exit(inTool(world.claude({ clock: ago(3 * HOUR) })), ago(HOUR));
    const quit = await world.codex({ clock: ago(HOUR) }).turn(9000);
    fs.rmSync(quit.leaveLock());
    expect(await kindsIn(world)).toEqual([undefined, undefined, undefined]);
    await Promise.all([left.run(), quit.run()]);
    expect(await kindsIn(world)).toEqual([undefined, undefined, undefined]);
  });

  it("was not left if it was killed, even once its lock has been tidied away", async () => {
    const lock = world.codex().turn(9000).leaveLock();
    expect(await kindsIn(world)).toEqual(["finished"]);
    fs.rmSync(lock);
    expect(await kindsIn(world)).toEqual(["finished"]);
  });

  it("is no news if it is a job that succeeded within a minute, however much it wrote", async () => {
    const job = world.claude({ ...JOB, clock: ago(HOUR) }).prompt("Go");
    job.reply(9000, { tool: ["Read", {}] }).toolResult("x".repeat(300_000));
    exit(job.at(ago(HOUR - 50 * SECOND)).reply(9500));
    expect(await kindsIn(world)).toEqual([undefined]);
  });

  it("keeps the failure of an agent that does not record whether it ran as a job", async () => {
    world.openCode().session().prompt().begin().fail("Out of credit");
    world.openCode().session().turn(9000);
    world.openCode().checkpoint();
    expect(await kindsIn(world)).toEqual(["failed", undefined]);
  });

  it("has failed if Gemini CLI took its request back, unless the user cancelled it or went back", async () => {
    const [failed, cancelled, rewound] = [1, 2, 3].map((hours) =>
      world.gemini({ clock: ago(hours * HOUR) }).turn(9000),
    );
    const ids = [failed, cancelled, rewound].map((chat) => chat.prompt("Go on").last.id);
    cancelled.message("info", "Request cancelled.");
    rewound.reply(9500);
    for (const [index, chat] of [failed, cancelled, rewound].entries()) chat.append({ $rewindTo: ids[index] });
    expect(await kindsIn(world)).toEqual(["failed", undefined, undefined]);
  });

  it("was not left if it ended with others, of any agent, and stays so when one is resumed", async () => {
    const thread = await world
      .codex({ clock: ago(HOUR) })
      .turn(9000)
      .run();
    const [busy, idle] = await Promise.all([inTool(world.claude()).run(), world.claude().turn(9000).run()]);
    const watch = await world.watch();
    await Promise.all([exit(busy).exit(), exit(idle).exit(), thread.process.end()]);
    fs.rmSync(thread.leaveLock());
    await watch.recheck();
    stepClock(2 * SECOND);
    await watch.recheck();
    await watch.stop();

    const { sessions } = await world.list();
    expect(sessions.map(({ attention }) => attention?.kind)).toEqual(["died", "finished", "finished"]);
    expect(cutOffTogether(sessions)).toHaveLength(3);
    await Promise.all([busy.prompt("Go on").run({ status: "busy" }), idle.run()]);
    const after = (await world.list()).sessions;
    expect(cutOffTogether(after)).toMatchObject([{ id: thread.id, attention: { kind: "finished" } }]);
    expect(after.find(({ id }) => id === idle.id).attention.kind).toBe("finished");
  });

  it("was not left if it ended just before a boot, or was killed by one", async () => {
    bootAt(ago(HOUR));
    const clock = ago(9 * HOUR);
    const [last] = [HOUR + MINUTE, 3 * HOUR].map((ms) => exit(world.claude({ clock }).turn(9000), ago(ms)));
    const killed = world.codex({ clock }).prompt("Go");
    killed.leaveLock();
    const { sessions } = await world.list();
    expect(sessions.map(({ attention }) => attention?.kind)).toEqual(["died", "finished", undefined]);
    expect(cutOffTogether(sessions).map(({ id }) => id)).toEqual([killed.id, last.id]);
  });

  it("has not died while its last records are on their way", async () => {
    const job = await world.claude(JOB).prompt("Go").run({ status: "busy" });
    const watch = await world.watch();
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() });
    await job.exit();
    await watch.recheck();
    expect(watch.session(job)).toMatchObject({ liveness: "dead", attention: null });
    stepClock(2 * SECOND);
    await expect.poll(() => watch.session(job).attention?.kind, { timeout: 10_000 }).toBe("died");
  });

  it.each([
    ["while the look that will find its process is under way", true],
    ["with a file time that lags the clock", false],
  ])("is not a new session whose turn is read %s", async (_, isLooking) => {
    const engine = world.engine();
    await engine.list("fresh");
    const [{ home, index, publisher, writers }] = engine.roots;
    const session = (await world.claude().run()).turn(9000);
    const look = pauseAt(home, "findWriters", () => isLooking);
    if (isLooking) await delay(20);
    else fs.utimesSync(session.file, ago(SECOND) / SECOND, ago(SECOND) / SECOND);
    const looking = isLooking && writers.find();
    await engine.feature(Attention).load();
    await index.follow(await index.list());
    await publisher.publish();
    expect(engine.table.all()).toMatchObject([{ live: false }]);
    look.resume();
    await (looking || writers.find());
    await publisher.publish();
    expect(engine.table.all()).toMatchObject([{ live: true, attention: { kind: "finished" } }]);
  });

  it("is read only if its facts say that it may need the user, and a quiet job only once", async () => {
    const clock = ago(DAY);
    for (const hours of [1, 2, 3]) exit(world.claude({ clock }).turn(9000), ago(hours * HOUR));
    exit(failing(world.claude({ ...JOB, clock: ago(8 * DAY) }).prompt("Go")));
    exit(world.claude({ ...JOB, clock }).turn(9000));
    const read = vi.spyOn(RecentReader.prototype, "read");
    await world.list();
    await world.list();
    expect(read).toHaveBeenCalledTimes(1);
  });
});

describe.runIf(onLinux)("the first run after the update", () => {
  it("brings up no backlog, keeps the old marks, and notices the death of what ran then", async () => {
    world = new World();
    write(path.join(world.state, "seen", `first-run.${ago(20 * DAY)}`), "");
    const clock = ago(HOUR);
    exit(failing(world.claude({ ...JOB, clock }).prompt("Go")));
    world.codex({ clock }).prompt("Go").leaveLock();
    const seen = await world.claude({ id: "seen", clock }).turn(9000).run();
    write(path.join(world.state, "seen", `68f7944f7107648fb165f7f4164dca9c408166bf.${clock}`), "");
    const unseen = await world.claude({ clock }).turn(9000).run();
    const busy = await inTool(world.claude({ clock })).run({ status: "busy" });
    const needing = async () => (await world.list({}, "live")).sessions.filter(({ attention }) => attention);
    expect(await needing()).toMatchObject([{ id: unseen.id }]);
    await Promise.all([busy.process.end(), seen.process.end()]);
    expect(await needing()).toMatchObject([{ id: busy.id, attention: { kind: "died" } }, { id: unseen.id }]);
  });
});

describe.runIf(onLinux)("`status`", () => {
  it("loads only what needed the user or has been written since it last looked", async () => {
    const clock = ago(DAY);
    for (let hours = 1; hours < 9; hours++) exit(world.claude({ clock }).turn(9000), ago(hours * HOUR));
    exit(failing(world.claude({ ...JOB, clock }).prompt("Go")), clock);
    await world.list();
    const engine = world.engine();
    expect(await engine.list("live")).toHaveLength(1);
    expect(engine.roots[0].catalog.size).toBe(1);
  });

  it("counts a failure that a night of later jobs has pushed out of the index's head", async () => {
    exit(failing(world.claude({ ...JOB, clock: ago(9 * HOUR) }).prompt("Go")), ago(9 * HOUR));
    for (let count = 0; count < 100; count++) exit(world.claude({ ...JOB, clock: ago(HOUR) }).turn(9000), ago(HOUR));
    const projects = path.join(world.claudeDir, "projects");
    for (const folder of ["", ...fs.readdirSync(projects)]) fs.utimesSync(path.join(projects, folder), 1, 1);
    await world.list();
    fs.rmSync(path.join(world.state, "unsettled"), { recursive: true });
    expect(await kindsIn(world, "live")).toEqual(["failed"]);
  });
});

describe.runIf(onLinux)("a wait", () => {
  const askingGemini = (options) => {
    const call = { id: "a", name: "ask_user", status: "scheduled", args: { questions: [{ question: "Which?" }] } };
    return world
      .gemini(options)
      .prompt("Go")
      .reply(9000, { toolCalls: [call] });
  };

  it("outlasts its liveness, in a container or with no sign of life, until it is dismissed", async () => {
    const container = { pidDomain: "linux:another:pid:[1]", status: "waiting", waitingFor: "permission prompt" };
    inTool(world.claude({ clock: ago(2 * HOUR) })).point(7, { ...container, startedAt: ago(3 * HOUR) });
    askingGemini({ clock: ago(HOUR) });
    const engine = world.engine();
    const sessions = await engine.list("live");
    expect(sessions).toMatchObject([
      { activity: "waiting", attention: { kind: "approval", text: "npm run migrate" } },
      { activity: "waiting", attention: { kind: "question", text: "Which?" } },
    ]);
    expect(sessions.every(mayStillBeWaiting)).toBe(true);
    await engine.feature(Attention).markSeen(sessions);
    expect(await kindsIn(world)).toEqual([undefined, undefined]);
  });

  it("that was dismissed does not hide the next", async () => {
    const session = await inTool(world.claude()).run({ status: "waiting", waitingFor: "permission prompt" });
    await world.cli("seen", "--all");
    expect(await world.only()).toMatchObject({ activity: "waiting", attention: null });
    session.status("waiting", { waitingFor: "permission prompt" });
    expect(await kindsIn(world)).toEqual(["approval"]);
  });

  it("is held by a process in its folder, and has died when that goes", async () => {
    const gemini = await world.runInFolder("gemini");
    const earlier = world.gemini({ cwd: gemini.cwd, clock: ago(30 * DAY) }).turn(9000);
    fs.utimesSync(earlier.file, 1, 1);
    askingGemini({ cwd: gemini.cwd });
    // A process's start is derived from the clock, and so must be taken before the clock is moved.
    const running = await world.system.programs(([program]) => program === "./gemini");
    vi.spyOn(world.system, "programs").mockResolvedValue(running);
    stepClock(HOUR);
    expect((await world.list()).sessions).toMatchObject([
      { live: true, held: true, liveness: "unknown", attention: { kind: "question" } },
      { live: false, held: false },
    ]);
    await gemini.end();
    world.system.programs.mockRestore();
    expect((await world.list()).sessions[0]).toMatchObject({ held: false, attention: { kind: "died" } });
  });
});

describe.runIf(onLinux)("a process in a folder", () => {
  it.each(["gemini", "pi", "qwen"])("of %s may have resumed the newest session there, and no other", async (agent) => {
    const { cwd, end } = await world.runInFolder(agent);
    const [, newest] = [cwd, cwd, "/projects/other"].map((folder, index) => {
      const session = world[agent]({ cwd: folder, clock: ago(30 * DAY) }).turn(9000);
      fs.utimesSync(session.file, index + 1, index + 1);
      return session;
    });
    const credentials = write(path.join(world.dirs[agent], "auth.json"), { id: "secret" });
    const open = vi.spyOn(fs.promises, "open");
    await world.list();
    expect(open.mock.calls.flat()).toContain(newest.file);
    expect(open.mock.calls.flat()).not.toContain(credentials);
    const heldIds = async () => (await world.list({}, "live")).sessions.filter(({ held }) => held).map(({ id }) => id);
    expect(await heldIds()).toEqual([newest.id]);
    await end();
    expect(await heldIds()).toEqual([]);
  });
});

it.runIf(onLinux)("a background shell does not hold back a finish", async () => {
  await world.claude().turn(9000).run({ status: "shell" });
  expect(await world.only()).toMatchObject({ activity: "idle", attention: { kind: "finished", text: "Done." } });
});
