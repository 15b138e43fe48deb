import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { TimelineReducer } from "../../../src/features/breakdown/timeline";
import { EventFollower } from "../../../src/transcripts/event-follower";
import { CopilotSession } from "../../builders/copilot.mjs";
import { write } from "../../builders/files.mjs";
import { CONVERSATION, onLinux, World } from "../../support/world";

/** A live session, whose lock is held as Windows would tell it. */
function opened(world) {
  const session = world.copilot();
  write(path.join(session.folder, "inuse.4242.hold"), "");
  world.system = { ...world.system, lockHolders: async ([file]) => new Map([[file, "held"]]) };
  return session;
}

describe("the figure", () => {
  it("is the last call's input and output over the prompt limit, and says how the footer differs", async () => {
    const world = new World();
    world.copilot().turn(20_000).turn(42_000).usage(3000, { interactionType: "conversation-background" });
    expect(await world.only()).toMatchObject({
      turns: 2,
      cwd: "/projects/web",
      totals: { input: 61_000, cacheRead: 800, output: 200 },
      context: {
        tokens: 42_000,
        percent: 25,
        windowSource: "agent",
        compactsAt: 134_400,
        caveats: [expect.stringContaining("footer")],
      },
      resume: { program: "copilot", env: { COPILOT_HOME: world.dirs.copilot } },
    });
  });

  it("is an estimate after a compaction, and is kept by one that failed", async () => {
    const world = new World();
    const session = world.copilot().turn(140_000).compact(1, { success: false });
    expect(await world.only()).toMatchObject({ compactions: 0, context: { tokens: 140_000 } });
    session.compact(14_000);
    expect(await world.only()).toMatchObject({ compactions: 1, context: { tokens: 14_000, estimate: true } });
  });

  it("stays the estimate when a compaction in the background falls between a call's usage and its text", async () => {
    const world = new World();
    world.copilot().prompt("Go").usage(140_000).compact(14_000).record("assistant.message", { content: "Done." });
    expect((await world.only()).context).toMatchObject({ tokens: 14_000, estimate: true });
  });

  it("has a guessed window between a change of model and its first reply", async () => {
    const world = new World();
    const session = world.copilot().turn(20_000).record("session.model_change", { newModel: "gpt-5.4" });
    expect(await world.only()).toMatchObject({ model: "gpt-5.4", context: { window: 168_000, windowSource: "guess" } });
    session.usage(30_000, { model: "gpt-5.4", maxPromptTokens: 272_000 });
    expect((await world.only()).context).toMatchObject({ window: 272_000, windowSource: "agent" });
  });

  it("goes back with a rewind, which cuts the file and its subagents", async () => {
    const world = new World();
    const session = world.copilot().turn(20_000);
    const kept = fs.readFileSync(session.file);
    session.prompt("More").call(50_000, "task").subagent("Look").turn(9000);
    expect((await world.only()).subagents).toHaveLength(1);
    write(session.file, kept);
    session.record("session.info", { infoType: "rewind" });
    expect(await world.only()).toMatchObject({ turns: 1, context: { tokens: 20_000 }, subagents: [] });
  });

  it.each([
    ["1.0.92", "records no usage", []],
    ["1.0.102", "No usage came", [expect.stringContaining("Format drift")]],
  ])("is missing where %s writes no usage, and says why", async (version, caveat, messages) => {
    const world = new World();
    const session = world.copilot({ version });
    for (const text of ["One", "Two"]) session.prompt(text).record("assistant.message", { content: "Done." });
    const { sessions, problems } = await world.list();
    expect(sessions[0].context.tokens).toBeNull();
    expect(sessions[0].context.caveats[0]).toContain(caveat);
    expect(problems.map(({ message }) => message)).toEqual(messages);
  });
});

it.each([
  ["name: 404\nuser_named: true", "404"],
  ["name: 'It''s: broken'\r\nuser_named: false\r", "It's: broken"],
  ["name: |-\n  Two\n  lines", "Two lines"],
  ["", "Tidy the styles"],
])("the title in a workspace file with %j is %j", async (lines, title) => {
  const world = new World();
  world.copilot().turn(20_000).workspace(lines);
  expect((await world.only()).title).toBe(title);
});

it("follows the activity through tools, approvals, questions, errors and a restart", async () => {
  const world = new World();
  const session = opened(world);
  const steps = [
    [() => session.prompt("Go"), "working"],
    [() => session.call(20_000).askApproval({ resolvedByHook: true }), "working"],
    [() => session.askApproval(), "waiting", "approval"],
    [() => session.approve().record("assistant.turn_end"), "working"],
    [() => session.call(21_000, "ask_user"), "waiting", "question"],
    [() => session.result().call(22_000, "exit_plan_mode"), "waiting", "plan"],
    [() => session.record("abort"), "idle"],
    [() => session.turn(23_000), "idle"],
    [() => session.prompt("Go").record("session.error"), "idle"],
    [() => session.prompt("Go").call(24_000).askApproval().record("session.resume"), "idle"],
    [() => session.prompt("Go").call(25_000, "task_complete").record("session.task_complete"), "working"],
    [() => session.record("assistant.turn_end"), "idle"],
  ];
  for (const [step, state, wants] of steps) {
    step();
    expect((await world.only()).activity).toBe(state);
    // As a reader of only the end sees it.
    const { activity } = (await world.events("copilot", session.file, ["activity"], { lastBytes: 1200 })).at(-1);
    expect([activity.state, activity.wants]).toEqual([state, wants]);
  }
});

describe("a subagent", () => {
  function delegating() {
    const world = new World();
    const session = opened(world).prompt("Delegate").call(30_000, "task", { description: "Look around" });
    return { world, session, subagent: session.subagent("Look around").prompt("List the files").call(9000) };
  }

  it("has its own row and figure, and leaves its parent's alone", async () => {
    const { world, session, subagent } = delegating();
    expect(await world.only()).toMatchObject({
      turns: 1,
      context: { tokens: 30_000 },
      subagents: [
        {
          key: `copilot:${session.id}/${subagent.id}`,
          title: "Look around",
          cwd: "/projects/web",
          activity: "working",
          context: { tokens: 9000, window: 168_000 },
        },
      ],
    });
    subagent.result().reply(11_000).record("subagent.completed");
    expect(await world.only()).toMatchObject({
      activity: "working",
      subagents: [{ liveness: "dead", turns: 2, context: { tokens: 11_000, window: 168_000 } }],
    });
  });

  it("makes its parent wait for as long as it waits for an approval", async () => {
    const { world, subagent } = delegating();
    subagent.askApproval();
    expect(await world.only()).toMatchObject({ activity: "waiting", subagents: [{ activity: "waiting" }] });
    subagent.approve();
    expect(await world.only()).toMatchObject({ activity: "working", subagents: [{ activity: "working" }] });
  });

  it("ends with the process that a crash took it down with", async () => {
    const { world, session, subagent } = delegating();
    subagent.askApproval();
    session.record("session.resume");
    expect(await world.only()).toMatchObject({ activity: "idle", subagents: [{ liveness: "dead" }] });
  });

  it("is followed in a window, and runs again when it is given more to do", async () => {
    const { world, session, subagent } = delegating();
    subagent.result().reply(11_000).record("subagent.completed");
    const watch = await world.watch();
    subagent.prompt("And the tests").call(12_000);
    await watch.recheck();
    expect(watch.session(session).subagents).toMatchObject([{ activity: "working", context: { tokens: 12_000 } }]);
  });

  it("names its parent's file, has a unit that readers take like any other, and its spend is its parent's", async () => {
    const { world, session, subagent } = delegating();
    const engine = world.engine();
    const [listed] = (await engine.list("fresh"))[0].subagents;
    expect(listed.transcript).toBe(session.file);
    const transcript = engine.sourceOf(listed).unit;
    const follower = new EventFollower(world.transcripts("copilot"), transcript, () => new TimelineReducer());
    expect((await follower.read()).timeline().fills).toEqual([9000]);
    subagent.result().reply(11_000, "Two files.").record("subagent.completed");
    session.result("Two files.");
    expect((await follower.read()).timeline().fills).toEqual([9000, 11_000]);

    const types = async (file) => (await world.events("copilot", file, CONVERSATION)).map(({ type }) => type);
    expect(await types(transcript)).toEqual(["prompt", "toolCall", "toolResult", "replyText"]);
    expect(await types(session.file)).toEqual(["prompt", "toolCall", "toolResult"]);
    expect(await world.events("copilot", session.file, ["toolResult"])).toMatchObject([{ subagentId: subagent.id }]);
    const [own, all] = await Promise.all(
      [transcript, session.file].map((file) => world.events("copilot", file, ["spend"])),
    );
    expect([own.length, all.slice(1)]).toEqual([2, own]);
  });
});

it("emits the conversation only to a reader of text", async () => {
  const world = new World();
  const session = world.copilot().prompt("Go").record("system.message", { content: "Be brief" });
  session.call(20_000, "ask_user", { message: "Which colour?" });
  session.result("", { success: false, result: undefined, error: { message: "Declined" } });
  session
    .record("skill.invoked", { name: "pdf", content: "Use qpdf" })
    .prompt("Go on", { isAutopilotContinuation: true });
  session.record("system.message", { content: "Be briefer" }).reply(21_000).compact(8000);
  session.record("session.error", { errorType: "rate_limit", message: "Slow down" });
  session.record("session.error", { errorType: "quota", message: "No credits" });
  expect(await world.events("copilot", session.file, CONVERSATION)).toMatchObject([
    { type: "prompt", text: "Go" },
    { type: "injected", kind: "system", text: "Be brief" },
    { type: "replyText", text: "Which colour?" },
    { type: "toolCall", id: session.callId, asks: "question", target: "Which colour?" },
    { type: "toolResult", callId: session.callId, isError: true, text: "Declined" },
    { type: "injected", kind: "skills", name: "pdf" },
    { type: "injected", kind: "other", text: "Go on" },
    { type: "injected", kind: "system", text: "Be briefer" },
    { type: "replyText", text: "Done." },
    { type: "injected", kind: "summary", text: "So far" },
    { type: "failure", text: "Slow down", limit: undefined },
    { type: "failure", text: "No credits", limit: { resetsAt: null } },
  ]);
  expect(await world.events("copilot", session.file, CONVERSATION, { needs: "figures" })).toHaveLength(1);
});

it("bills compactions too, and marks a fork's copies, which keep the original's ids", async () => {
  const world = new World();
  const session = world
    .copilot({ clock: Date.now() - 60_000 })
    .turn(20_000)
    .compact(8000)
    .prompt("Go")
    .call(9000);
  session.subagent("Look").turn(5000);
  const fork = session.fork().turn(30_000);
  const [original, copied] = await Promise.all(
    [session, fork].map(({ file }) => world.events("copilot", file, ["spend"])),
  );
  expect(original.map(({ usage, isCopy }) => [usage.input, usage.cacheRead, isCopy])).toEqual([
    [19_500, 400, false],
    [7000, 0, false],
    [8500, 400, false],
    [4500, 400, false],
  ]);
  expect(copied).toMatchObject([...original.map(({ id }) => ({ id, isCopy: true })), { isCopy: false }]);
});

describe("liveness", () => {
  it.runIf(onLinux)("is alive from launch, and dead after a kill that leaves the hold and the list", async () => {
    const world = new World();
    const session = await world.copilot({ isBlank: true }).listAsOpen().run();
    const alive = { liveness: "alive", pids: [session.process.pid], activity: "idle", cwd: "/projects/web" };
    expect(await world.only()).toMatchObject({ ...alive, transcript: null });
    session.turn(20_000);
    const watch = await world.watch();
    await session.process.end();
    await watch.recheck();
    expect(watch.session(session)).toMatchObject({ liveness: "dead", held: false });
  });

  it.runIf(onLinux)("is alive for a headless run, which is in no list", async () => {
    const world = new World();
    await world.copilot().prompt("Go").run();
    expect((await world.only()).liveness).toBe("alive");
  });

  it("is unknown where a missing hold proves nothing, and a session that never had a prompt is not listed", async () => {
    const world = new World();
    const clock = Date.now() - 60_000;
    const resumed = world.copilot({ clock }).turn(20_000).record("session.shutdown").at(undefined).listAsOpen();
    const stillListed = world.copilot({ clock }).listAsOpen().at(undefined).turn(20_000).record("session.shutdown");
    const sessions = [resumed, world.copilot({ version: "0.0.400" }).turn(20_000), stillListed];
    world.copilot({ isBlank: true }).listAsOpen();
    const listed = (await world.list()).sessions;
    expect(listed).toHaveLength(3);
    const livenessOf = ({ id }) => listed.find((session) => session.id === id).liveness;
    expect(sessions.map(livenessOf)).toEqual(["unknown", "unknown", "dead"]);
  });

  it.each([
    ["held", async (files) => new Map([[files[0], "held"]]), { liveness: "alive", pids: [4242] }, 0],
    ["hidden", async (files) => new Map([[files[0], "hidden"]]), { liveness: "unknown", held: true }, 0],
    ["not to be looked up", () => Promise.reject(new Error("no lsof")), { liveness: "unknown", held: true }, 1],
  ])("follows a lock that is %s", async (_, lockHolders, wanted, problemCount) => {
    const world = new World();
    world.system = { ...world.system, lockHolders };
    write(path.join(world.copilot().turn(20_000).folder, "inuse.4242.hold"), "");
    const { sessions, problems } = await world.list();
    expect(sessions).toMatchObject([wanted]);
    expect(problems).toHaveLength(problemCount);
  });
});

it("is found through COPILOT_HOME, and resumed there", async () => {
  const world = new World();
  const dir = path.join(world.home, "elsewhere");
  world.variables = { COPILOT_HOME: dir };
  const { id } = new CopilotSession(dir).turn(20_000);
  expect((await world.only()).resume).toEqual({
    program: "copilot",
    args: ["--resume", id],
    env: { COPILOT_HOME: dir },
  });
});

it("has the autopilot's summary for its last words", async () => {
  const world = new World();
  const session = opened(world).prompt("Go").call(20_000, "task_complete", { summary: "Made three files." });
  session.record("tool.execution_complete", { toolCallId: session.callId });
  session.record("session.task_complete", { summary: "Made three files." }).record("assistant.turn_end");
  expect(await world.only()).toMatchObject({ activity: "idle", lastWords: "Made three files." });
});

it.each([
  [["-p", "Fix it"], "job"],
  [["--allow-all", "--prompt=Fix it"], "job"],
  [["-i", "Explain", "-p"], null],
  [["--resume"], null],
])("a holder with the arguments %j has the surface %s", async (args, surface) => {
  const world = new World();
  opened(world).prompt("Fix it");
  world.system.invocations = async ([pid]) => [{ pid, args: ["copilot", ...args], cwd: "/" }];
  expect(await world.only()).toMatchObject({ liveness: "alive", surface });
});
