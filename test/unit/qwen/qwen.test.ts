import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { write } from "../../builders/files.mjs";
import { QwenSession } from "../../builders/qwen.mjs";
import { CONVERSATION, onLinux, World } from "../../support/world";

describe("the figure", () => {
  it("is the last reply's input over its window, and stays through an interrupt and a rewind", async () => {
    const world = new World();
    const session = world.qwen().turn(20_000);
    const { leaf } = session;
    session.turn(50_000).prompt("More").reply(0, undefined, { usageMetadata: undefined }).rewindTo(leaf);
    expect(await world.list()).toMatchObject({
      sessions: [{ turns: 2, context: { tokens: 50_000, percent: 25 }, forecast: { tokensLeft: 116_900 } }],
      problems: [],
    });
  });

  it("is the agent's estimate after a compression", async () => {
    const world = new World();
    world.qwen().turn(170_000).compact(12_000);
    expect(await world.only()).toMatchObject({ compactions: 1, context: { tokens: 12_000, estimate: true } });
  });

  it("has a guessed window between /model and the next reply", async () => {
    const world = new World();
    const session = world.qwen().turn(20_000).system("slash_command", { rawCommand: "/model small" });
    expect((await world.only()).context).toMatchObject({ window: 200_000, windowSource: "guess" });
    session.reply(20_000, undefined, { model: "small", contextWindowSize: 100_000 });
    expect(await world.only()).toMatchObject({ model: "small", context: { percent: 20, windowSource: "agent" } });
  });

  it.each([
    [200_000, undefined, undefined, 167_000],
    [1_000_000, undefined, undefined, 850_000],
    [32_000, undefined, undefined, 27_200],
    [200_000, 0.5, undefined, 100_000],
    [200_000, 0.5, 0.25, 50_000],
    // Qwen Code takes its default for a number in quotes, and not the user's.
    [200_000, 0.5, "0.25", 167_000],
  ])(
    "of %i, with the user's threshold %s and the project's %s, compacts at %i",
    async (size, own, project, trigger) => {
      const world = new World();
      const cwd = path.join(world.home, "project");
      write(path.join(world.dirs.qwen, "settings.json"), { context: { autoCompactThreshold: own } });
      write(path.join(cwd, ".qwen", "settings.json"), { context: { autoCompactThreshold: project } });
      world.qwen({ cwd }).prompt("Go").reply(20_000, undefined, { contextWindowSize: size });
      expect((await world.only()).context.compactsAt).toBe(trigger);
    },
  );
});

it("prefers the user's title to the agent's, and both to the first prompt", async () => {
  const world = new World();
  const session = world.qwen().turn(20_000);
  const titleAfter = async (customTitle, titleSource) =>
    session.system("custom_title", { customTitle, titleSource }) && (await world.only()).title;
  expect(await titleAfter("Made up", "auto")).toBe("Made up");
  expect(await titleAfter("Mine", "manual")).toBe("Mine");
  expect(await titleAfter("Made up again", "auto")).toBe("Mine");
});

it("follows the activity through tools, questions, refusals and errors", async () => {
  const world = new World();
  const session = world.qwen();
  const steps = [
    [() => session.prompt("Go"), "working"],
    [() => session.telemetry("api_error", { prompt_id: "compress-1" }), "working"],
    [() => session.call(20_000).telemetry("api_error", { subagent_name: "explore" }), "working"],
    [() => session.result().call(21_000, "ask_user_question"), "waiting", "question"],
    [() => session.result(), "working"],
    [() => session.call(22_000, "exit_plan_mode"), "waiting", "plan"],
    [() => session.result({ error: "Refused" }, { status: "cancelled" }), "idle"],
    [() => session.prompt("Go").telemetry("api_error"), "idle"],
    [() => session.turn(23_000), "idle"],
  ];
  for (const [step, state, wants] of steps) {
    step();
    expect((await world.only()).activity).toBe(state);
    // As a reader of only the end sees it.
    const { activity } = (await world.events("qwen", session.file, ["activity"], { lastBytes: 1200 })).at(-1);
    expect([activity.state, activity.wants]).toEqual([state, wants]);
  }
});

it("emits the conversation only to a reader of text", async () => {
  const world = new World();
  const session = world.qwen().prompt("Go\nFrom a hook", { systemPayload: { displayText: "Go" } });
  session.call(20_000, "ask_user_question", { questions: [{ question: "Which?" }] }).result({ error: "Declined" });
  session.reply(21_000, [{ text: "Hmm", thought: true }, { text: "Done." }]).compact(8000);
  session.prompt("A task ended", { subtype: "notification", provenance: "system" });
  session.telemetry("api_error", { status_code: 429, error_message: "Slow down" });
  session.telemetry("api_error", { status_code: 429, error_message: "Free allocated quota exceeded" });
  expect(await world.events("qwen", session.file, CONVERSATION)).toMatchObject([
    { type: "prompt", text: "Go" },
    { type: "replyText", text: "Which?" },
    { type: "toolCall", id: session.callId, asks: "question", target: "Which?" },
    { type: "toolResult", callId: session.callId, isError: true, text: "Declined" },
    { type: "replyText", text: "Done." },
    { type: "injected", kind: "summary", text: "So far" },
    { type: "injected", kind: "other", name: "notification" },
    { type: "failure", text: "Slow down", limit: undefined },
    { type: "failure", limit: { resetsAt: null } },
  ]);
  expect(await world.events("qwen", session.file, CONVERSATION, { needs: "figures" })).toHaveLength(1);
});

it("a rewind drops the lines from the prompt that it goes back to", async () => {
  const world = new World();
  const session = world.qwen().turn(10_000);
  const { leaf } = session;
  session.turn(20_000).turn(30_000).rewindTo(leaf).turn(15_000).rewindTo(null);
  expect(await world.events("qwen", session.file, ["rewind"])).toMatchObject([
    { line: 10, dropped: [[4, 9]] },
    { line: 14, dropped: [[1, 13]] },
  ]);
});

it("bills each request once, with summaries and subagents, and marks a fork's copies", async () => {
  const world = new World();
  const session = world.qwen().turn(20_000).compact(8000).prompt("Go").call(9000, "agent");
  const subagent = session.subagent("Look", "small").turn(5000);
  // This provider counts 50 tokens of thought beside the output.
  session.billed(5000, { subagent_name: "explore", model: "small", total_token_count: 5150 });
  const fork = session.fork().turn(30_000);
  const [original, copied, delegated] = await Promise.all(
    [session, fork, subagent].map(({ file }) => world.events("qwen", file, ["spend"])),
  );
  expect(original.map(({ model, usage, isCopy }) => [model, usage.input, usage.output, isCopy])).toEqual([
    ["qwen3-coder", 19_600, 100, false],
    ["qwen3-coder", 6600, 100, false],
    ["qwen3-coder", 8600, 100, false],
    ["small", 4600, 150, false],
  ]);
  expect(delegated).toEqual([]);
  expect(copied).toMatchObject([...original.map(({ id }) => ({ id, isCopy: true })), { isCopy: false }]);
});

describe("a subagent", () => {
  it.each([
    ["qwen3-coder", 200_000],
    ["small", null],
  ])("on %s has its own figure, and the window %s", async (model, window) => {
    const world = new World();
    const session = (await world.qwen().run()).prompt("Go").call(30_000, "agent");
    const subagent = session.subagent("Look around", model).turn(9000);
    expect(await world.only()).toMatchObject({
      context: { tokens: 30_000 },
      subagents: [{ title: "Look around", model, activity: "working", context: { tokens: 9000, window } }],
    });
    subagent.mark("completed");
    session.result({ output: "Done." }, { resultDisplay: { subagentName: "explore" } });
    expect((await world.only()).subagents).toMatchObject([{ id: subagent.id, liveness: "dead" }]);
    expect(await world.events("qwen", session.file, ["toolResult"])).toMatchObject([{ subagentId: subagent.id }]);
  });

  it("that an earlier process left running has ended", async () => {
    const world = new World();
    const session = world
      .qwen({ clock: Date.now() - 60_000 })
      .prompt("Go")
      .call(30_000, "agent");
    session.subagent("Look around").turn(9000);
    await session.run();
    expect((await world.only()).subagents).toMatchObject([{ liveness: "dead" }]);
  });
});

describe("liveness", () => {
  it("is alive from launch, and dead after a kill that leaves the pointer", async () => {
    const world = new World();
    const session = await world.qwen().run();
    const alive = { liveness: "alive", pids: [session.process.pid], activity: "idle", surface: "terminal" };
    expect(await world.only()).toMatchObject({ ...alive, transcript: null, cwd: "/projects/help" });
    await session.turn(20_000).process.end();
    expect((await world.only()).liveness).toBe("dead");
  });

  it("is idle when it is resumed after a crash in mid-turn, until the next prompt", async () => {
    const world = new World();
    const session = await world
      .qwen({ clock: Date.now() - 60_000 })
      .prompt("Go")
      .call(20_000)
      .run();
    fs.utimesSync(session.file, new Date(session.clock), new Date(session.clock));
    expect(await world.only()).toMatchObject({ liveness: "alive", activity: "idle", attention: null, doing: null });
    session.clock = undefined;
    session.prompt("Go on");
    expect((await world.only({}, "cached")).activity).toBe("working");
    expect((await world.only()).activity).toBe("working");
  });

  it("is unknown for a headless run, and dead once it is archived", async () => {
    const world = new World();
    const { file } = world.qwen().turn(20_000);
    fs.mkdirSync(path.join(world.dirs.qwen, "sessions"));
    expect(await world.only()).toMatchObject({
      liveness: "unknown",
      livenessReason: expect.stringContaining("headless"),
    });
    fs.renameSync(file, write(path.join(path.dirname(file), "archive", path.basename(file)), ""));
    expect((await world.only()).liveness).toBe("dead");
  });

  it("is dead for the session that a window saw /clear leave", async () => {
    const world = new World();
    const session = await world.qwen().turn(20_000).run();
    const watch = await world.watch();
    fs.rmSync(session.file.replace(".jsonl", ".runtime.json"));
    write(session.pointer, fs.readFileSync(session.pointer, "utf8").replace(session.id, "next"));
    await watch.recheck();
    expect([session, { id: "next" }].map((each) => watch.session(each).liveness)).toEqual(["dead", "alive"]);
  });

  it.runIf(onLinux).each([
    ["a pid that another process has inherited", (boot) => ({ procStart: `${boot}:1` }), "dead"],
    ["another pid namespace", () => ({ pidNs: 7 }), "unknown"],
    ["an earlier boot", () => ({ procStart: "earlier:1" }), "dead"],
    ["another machine", () => ({ procStart: "other:1", hostname: "other" }), "unknown"],
    ["another machine that is not Linux", () => ({ procStart: null, hostname: "other" }), "unknown"],
    ["no start token", () => ({ procStart: null }), "alive"],
  ])("of a pointer with %s", async (_, fieldsFor, liveness) => {
    const world = new World();
    const boot = fs.readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();
    await world.qwen().turn(20_000).run(fieldsFor(boot));
    expect(await world.only()).toMatchObject({ liveness, held: liveness !== "dead" });
  });
});

it("joins transcripts under QWEN_RUNTIME_DIR to the pointers in its home", async () => {
  const world = new World();
  const runtime = path.join(world.home, "runtime");
  world.variables = { QWEN_RUNTIME_DIR: runtime };
  const session = new QwenSession(runtime).turn(20_000);
  await Object.assign(session, { home: world.dirs.qwen }).run();
  expect(await world.only()).toMatchObject({
    liveness: "alive",
    context: { tokens: 20_000 },
    resume: { args: ["--resume", session.id], env: { QWEN_HOME: world.dirs.qwen, QWEN_RUNTIME_DIR: runtime } },
  });
});

it("joins transcripts under runtimeOutputDir to the pointers and settings in its home, once both are listed", async () => {
  const world = new World();
  const [home, runtime] = ["work", "runtime"].map((name) => path.join(world.home, name));
  write(path.join(home, "settings.json"), {
    advanced: { runtimeOutputDir: "~/runtime" },
    context: { autoCompactThreshold: 0.5 },
  });
  await Object.assign(new QwenSession(runtime).turn(20_000), { home }).run();
  expect(await world.only({ "qwen.dirs": [home, runtime] })).toMatchObject({
    liveness: "alive",
    context: { tokens: 20_000, compactsAt: 100_000 },
    resume: { env: { QWEN_HOME: home, QWEN_RUNTIME_DIR: runtime } },
  });
  const doctor = async (...flags) => (await world.cli("doctor", "--qwen-dir", home, ...flags)).stdout;
  expect(await doctor()).toContain("runtimeOutputDir");
  expect(await doctor("--qwen-dir", runtime)).not.toContain("runtimeOutputDir");
});

it.each([".qwen", "."])(
  "Doctor does not take a runtimeOutputDir of %s for the agent's own folder",
  async (runtimeOutputDir) => {
    const world = new World();
    write(path.join(world.dirs.qwen, "settings.json"), { advanced: { runtimeOutputDir } });
    expect((await world.cli("doctor")).stdout).toContain("runtimeOutputDir");
  },
);
