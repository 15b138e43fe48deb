import path from "node:path";
import { describe, expect, it } from "vitest";
import { SeenMarks } from "../../../src/features/attention/seen-marks";
import { HOUR, MINUTE } from "../../../src/model/time";
import { iso, write } from "../../builders/files.mjs";
import { onLinux, snapshotOf, World } from "../../support/world";

const SECRET = "deploy --token hunter2";

/** What ends before the first run counts as seen, so that run comes first. */
async function runningClaude(world, options?) {
  world.firstRunAt(Date.now() - HOUR);
  return (await world.claude(options).run()).prompt("Ship it");
}

const asking = (session, tool, waitingFor = "permission prompt") =>
  session.reply(9000, { tool }).status("waiting", { waitingFor });

const failing = (session, text, fields = {}) =>
  session.reply(0, { text, model: "<synthetic>", isApiErrorMessage: true, ...fields });

describe.runIf(onLinux)("a Claude Code session", () => {
  it.each([
    ["approval", ["Bash", { command: "rm -rf build" }], "permission prompt", "rm -rf build"],
    ["approval", ["Edit", { file_path: "/p/src/a.ts" }], "permission prompt", "/p/src/a.ts"],
    ["question", ["AskUserQuestion", { questions: [{ question: "Which one?" }] }], "input needed", "Which one?"],
    ["plan", ["ExitPlanMode", { plan: "Split the module" }], "permission prompt", "Split the module"],
    ["dialog", ["Bash", { command: "ls" }], "dialog open", null],
  ])("wants %s for %j", async (kind, tool, waitingFor, text) => {
    const world = new World();
    asking(await runningClaude(world), tool, waitingFor);
    expect(await world.only()).toMatchObject({ activity: "waiting", attention: { kind, text } });
  });

  it("waits with no text while the call is not on disk, and says what for once it is", async () => {
    const world = new World();
    const session = (await runningClaude(world)).status("waiting", { waitingFor: "permission prompt" });
    const watch = await world.watch();
    expect(watch.session(session).attention).toMatchObject({ kind: "approval", text: null });
    session.reply(9000, { tool: ["Bash", { command: "make" }] });
    await watch.recheck();
    expect(watch.session(session).attention.text).toBe("make");
  });

  it("says what it runs, and needs nobody for it", async () => {
    const world = new World();
    (await runningClaude(world)).reply(9000, { tool: ["Bash", { command: "npm test" }] }).status("busy");
    expect(await world.only()).toMatchObject({ attention: null, doing: { tool: "Bash", target: "npm test" } });
  });

  it("waits for the command of its subagent", async () => {
    const world = new World();
    const session = (await runningClaude(world)).reply(9000, { tool: ["Agent", { description: "Tidy up" }] });
    session
      .subagent("a1")
      .prompt("Tidy up")
      .reply(500, { tool: ["Bash", { command: "git clean -fd" }] });
    session.status("waiting", { waitingFor: "permission prompt" });
    expect((await world.only()).attention).toMatchObject({ kind: "approval", text: "git clean -fd" });
  });

  it("names its own call, and not one that a subagent made since, and names none if it could be either", async () => {
    const world = new World();
    const session = await runningClaude(world);
    const start = session.at(Date.now()).clock;
    const subagent = session.subagent("a1").prompt("Look around");
    asking(session, ["Bash", { command: "rm -rf build" }]);
    subagent.at(start + 1).reply(500, { tool: ["Read", { file_path: "README.md" }] });
    expect((await world.only()).attention.text).toBe("rm -rf build");
    session.at(start + 2).status("waiting", { waitingFor: "permission prompt" });
    expect((await world.only()).attention).toMatchObject({ kind: "approval", text: null });
  });

  it("does not count a subagent that stopped unmarked as running again", async () => {
    const world = new World();
    const session = await runningClaude(world);
    session
      .subagent("a1")
      .prompt("Wait")
      .reply(500, { tool: ["Bash", { command: "sleep 9" }] });
    const watch = await world.watch();
    session.prompt("Something else").status("busy");
    await watch.recheck();
    expect(watch.session(session)).toMatchObject({ activity: "working", subagents: [{ activity: "idle" }] });
  });

  it("has not finished if it was interrupted", async () => {
    const world = new World();
    (await runningClaude(world)).reply(9000, { text: "Let me start by" }).prompt("[Request interrupted by user]");
    (await world.codex().run()).prompt("Go").answer("Let me start by").event("turn_aborted");
    const idle = { activity: "idle", attention: null };
    expect((await world.list()).sessions).toMatchObject([idle, idle]);
  });

  it("finishes for someone who only ever runs `status`", async () => {
    const world = new World();
    const session = await world.claude().run();
    await world.cli("status");
    session.turn(9000);
    expect((await world.cli("status")).stdout).toBe("5% full, finished, 1 needs you\n");
  });

  it("has failed until the next prompt", async () => {
    const world = new World();
    const session = failing(await runningClaude(world), "Credit balance is too low");
    expect(await world.only()).toMatchObject({
      activity: "idle",
      attention: { kind: "failed", text: "Credit balance is too low" },
    });
    session.prompt("Try again").status("busy");
    expect((await world.only()).attention).toBeNull();
  });

  it("says when its limit resets", async () => {
    const world = new World();
    const resetsAt = Math.round((Date.now() + HOUR) / 1000);
    failing(await runningClaude(world), "Limit reached", {
      apiError: "usage_limit_reached",
      quotaLimits: { resetsAt },
    });
    expect((await world.only()).attention).toMatchObject({ kind: "limit", until: iso(resetsAt * 1000) });
  });

  it("has finished, whatever its last words seem to ask, until that is seen in any window", async () => {
    const world = new World();
    const session = (await runningClaude(world)).reply(9000, { text: "Shall I push?" });
    const { key, attention } = await world.only();
    expect(attention).toMatchObject({ kind: "finished", text: "Shall I push?" });

    await new SeenMarks(world.state).mark(key, Date.parse(attention.since));
    expect((await world.json("sessions")).sessions).toMatchObject([{ attention: null, lastWords: "Shall I push?" }]);
    session.prompt("Yes").reply(9500, { timestamp: iso(Date.now() + 1) });
    expect((await world.only()).attention.kind).toBe("finished");
  });

  it("is seen if it finished before the first run", async () => {
    const world = new World();
    await world
      .claude({ clock: Date.now() - MINUTE })
      .turn(9000)
      .run();
    expect([(await world.only()).attention, (await world.only()).attention]).toEqual([null, null]);
  });

  it("has not finished while it sleeps", async () => {
    const world = new World();
    const scheduledFor = Date.now() + HOUR;
    const session = (await runningClaude(world)).reply(9000, { tool: ["ScheduleWakeup", {}] });
    session.append(session.toolResultRow("ok", { toolUseResult: { scheduledFor } })).reply(9100);
    expect(await world.only()).toMatchObject({ attention: null, sleepsUntil: iso(scheduledFor) });
  });

  it("is one row after it has moved to the background, with its figure, its question and the way to it", async () => {
    const world = new World();
    const [old, job] = [(await runningClaude(world)).reply(9000), world.claude().title("Ship it")];
    old.append({ type: "continued-in", continuedInSessionId: job.id }).status("idle", { parkedJobId: "j1" });
    await job.run({ kind: "bg", jobId: "j1" });
    await world.claude().run({ kind: "bg", spare: true });
    const state = { state: "blocked", needs: "Which region?", movedFromSessionId: old.id };
    write(path.join(world.claudeDir, "jobs", "j1", "state.json"), state);
    expect(await world.only()).toMatchObject({
      id: job.id,
      context: { tokens: 9000 },
      attention: { kind: "question", text: "Which region?" },
      attach: { program: "claude", args: ["attach", "j1"] },
    });
  });
});

describe.runIf(onLinux)("what is wanted", () => {
  it("is one line of at most 160 characters, with no control characters", async () => {
    const world = new World();
    asking(await runningClaude(world), ["Bash", { command: `echo \x1b]0;x\x07\n${"y".repeat(5000)}` }]);
    expect((await world.only()).attention.text).toMatch(/^[ -~…]{150,160}$/);
  });

  it("shows that it is cut, however much of it is blank", async () => {
    const world = new World();
    asking(await runningClaude(world), ["Bash", { command: `echo ok${" ".repeat(700)}; rm -rf build` }]);
    expect((await world.only()).attention.text).toMatch(/^echo ok( ; rm -rf build|…)$/);
  });

  it("is never saved, and reaches neither Doctor nor the status line", async () => {
    const world = new World();
    asking(await runningClaude(world), ["Bash", { command: SECRET }]);
    await world.cli("rescan");
    expect((await world.cli("sessions", "--live")).stdout).toContain(SECRET);
    expect((await world.cli("status")).stdout).toBe("5% full, waiting, 1 needs you\n");
    const saved = Object.values(snapshotOf(world.state)).map((file) => Buffer.from(file.split(" ")[1], "base64"));
    expect(saved.join()).toContain("Ship it");
    expect(`${saved}${(await world.cli("doctor")).stdout}`).not.toContain("hunter2");
  });

  it("is left out when the setting says so, though its kind is not", async () => {
    const world = new World();
    asking((await runningClaude(world)).reply(800, { text: SECRET }), ["Bash", { command: SECRET }]);
    const session = await world.only({ "attention.showText": false });
    expect(session.attention.kind).toBe("approval");
    expect(JSON.stringify(session)).not.toContain("hunter2");
  });
});

it.runIf(onLinux)(
  "`sessions --live` lists the most urgent first, and neither it nor `status` builds an index",
  async () => {
    const world = new World();
    world.claude().turn(5000);
    const waiting = asking(await runningClaude(world), ["Bash", { command: "make" }]);
    const working = (await runningClaude(world)).status("busy");
    const { sessions } = await world.json("sessions", "--live");
    expect(sessions.map(({ id }) => id)).toEqual([waiting.id, working.id]);
    await world.cli("status");
    expect(Object.keys(snapshotOf(world.state)).filter((file) => file.includes("index"))).toEqual([]);
  },
);
