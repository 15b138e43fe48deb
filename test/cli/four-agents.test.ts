// OpenCode, Copilot CLI, Pi and Qwen Code, each through every feature, with a real process behind the session.
import fs from "node:fs";
import path from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { MINUTE } from "../../src/model/time";
import { findTerminals } from "../../src/worker/terminal-finder";
import { standIn } from "../builders/processes.mjs";
import { onLinux, snapshotOf, World } from "../support/world";

const COMMAND = { command: "make check" };
const QUESTION = "Which database?";
const text = (words) => [{ type: "text", text: words }];

/** Every figure is given as the agent shows it, and every reply has 100 tokens of output. */
const AGENTS = {
  opencode: {
    name: "OpenCode",
    async start(world, cwd) {
      const process = await world.openCode().hold(cwd);
      onTestFinished(process.end);
      return Object.assign(world.openCode().session({ cwd }), { process });
    },
    call: (session) => session.begin().call("bash", COMMAND),
    result: (session, output) => session.result({ output }).finish(10_000),
    image: (session) => session.result({ output: "Read", attachments: [{ mime: "image/png" }] }).finish(10_000),
    reply: (session, tokens, words) => session.reply(tokens, { text: words }),
    ask: (session) => session.begin().call("question", { questions: [{ question: QUESTION }] }),
    fail: (session, message) => session.begin().fail(message),
    interrupt: (session) => session.begin().say("First").fail("Aborted", "MessageAbortedError"),
    window: 200_000,
    billed: 40_000,
    resume: ["opencode", "--session"],
    doctor: /opencode\.db is open in: process \d+/,
  },
  copilot: {
    name: "Copilot CLI",
    start: (world, cwd) => world.copilot({ cwd }).run(),
    call: (session) => session.call(10_000, "bash", COMMAND),
    result: (session, output) => session.result(output),
    reply: (session, tokens, words) => session.reply(tokens, words),
    ask: (session) => session.call(10_000, "ask_user", { message: QUESTION }),
    fail: (session, message) => session.record("assistant.turn_end").record("session.error", { message }),
    interrupt: (session) => session.reply(31_000, "First").record("abort"),
    window: 168_000,
    billed: 40_000,
    resume: ["copilot", "--resume"],
    doctor: /1 session held/,
  },
  pi: {
    name: "Pi",
    async start(world, cwd) {
      const process = await standIn(`cd "$1"; exec bash -c 'echo ready; exec -a pi cat'`, cwd);
      return Object.assign(world.pi({ cwd }), { process });
    },
    call: (session) => session.call(10_000, "bash", COMMAND),
    result: (session, output) => session.result(output),
    image: (session) => session.message("toolResult", { toolCallId: session.callId, content: [{ type: "image" }] }),
    reply: (session, tokens, words) => session.reply(tokens, { content: text(words) }),
    fail: (session, message) => session.fail(message),
    interrupt: (session) => session.reply(31_000, { content: text("First"), stopReason: "aborted" }),
    leavesNoSignOfLife: true,
    window: 200_000,
    billed: 40_000,
    resume: ["pi", "--session"],
    doctor: /no sign of whether it is running/,
  },
  qwen: {
    name: "Qwen Code",
    start: (world, cwd) => world.qwen({ cwd }).run(),
    call: (session) => session.call(10_000, "run_shell_command", COMMAND),
    result: (session, output) => session.result({ output }),
    image(session) {
      const functionResponse = { id: session.callId, response: { output: "Read" }, parts: [{ inlineData: {} }] };
      session.row("tool_result", { message: { parts: [{ functionResponse }] } });
    },
    reply: (session, tokens, words) => session.reply(tokens, [{ text: words }]),
    ask: (session) => session.call(10_000, "ask_user_question", { questions: [{ question: QUESTION }] }),
    fail: (session, error_message) => session.telemetry("api_error", { error_message }),
    interrupt: (session) => session.row("assistant", { message: { parts: [{ text: "First" }] } }),
    window: 200_000,
    // Its figure leaves the output out.
    billed: 40_200,
    resume: ["qwen", "--resume"],
    doctor: /lists 1 pointer/,
  },
};

describe.runIf(onLinux).each(Object.entries(AGENTS))("a session of %s", (id, agent) => {
  async function asked() {
    const world = new World();
    const cwd = path.join(world.home, "project");
    fs.mkdirSync(cwd);
    const session = await agent.start(world, cwd);
    // What ended before the first run counts as seen.
    await world.list();
    session.prompt("Check the build");
    const listed = (settings?, mode?) => world.only(settings, mode);
    return { world, cwd, session, listed };
  }

  async function answered() {
    const setting = await asked();
    agent.call(setting.session);
    agent.result(setting.session, "warning: unused import\n".repeat(3000));
    agent.reply(setting.session, 30_000, "The build is sound.");
    return setting;
  }

  it("says what it is doing, and then that it has finished, was interrupted, failed or asks", async () => {
    const { world, session, listed } = await asked();
    agent.call(session);
    expect(await listed()).toMatchObject({ activity: "working", attention: null, doing: { target: "make check" } });

    agent.result(session, "ok");
    agent.reply(session, 30_000, "The build is sound.");
    expect(await listed()).toMatchObject({
      title: "Check the build",
      context: { tokens: 30_000, window: agent.window, estimate: false },
      activity: "idle",
      attention: { kind: "finished", text: "The build is sound." },
      doing: null,
      lastWords: "The build is sound.",
    });

    agent.interrupt(session.prompt("Tidy up"));
    expect(await listed()).toMatchObject({ activity: "idle", attention: null });

    agent.fail(session.prompt("Again"), "The server is down.");
    expect(await listed()).toMatchObject({
      activity: "idle",
      attention: { kind: "failed", text: "The server is down." },
    });
    expect(await world.json("status")).toMatchObject({ live: 1, needUser: 1 });

    if (!agent.ask) return;
    agent.ask(session.prompt("Choose"));
    expect(await listed()).toMatchObject({ activity: "waiting", attention: { kind: "question", text: QUESTION } });
  });

  it("is stale while a turn has not been read", async () => {
    const { session, listed } = await answered();
    const cached = () => listed({ "stale.graceSeconds": 0 }, "cached");
    await listed();
    expect((await cached()).stale).toBeNull();
    agent.reply(session.prompt("More"), 50_000, "Done.");
    expect(await cached()).toMatchObject({ context: { tokens: 30_000 }, stale: { behindMs: expect.any(Number) } });
    expect(await listed()).toMatchObject({ context: { tokens: 50_000 }, stale: null });
  });

  it("is found in its terminal, stalls and ends, as far as it shows that it runs", async () => {
    const { world, cwd, session, listed } = await asked();
    agent.call(session);
    const [{ pid }, other] = [session.process, await standIn()];
    const terminalOf = async (shown) => (await findTerminals(world.system, [other.pid, pid], [shown])).get(shown.key);
    expect(await terminalOf(await listed())).toMatchObject({ terminalPid: pid });

    const impatient = { "stall.jobMinutes": 1 / MINUTE, "stall.conversationMinutes": 1 / MINUTE };
    const isKnown = !agent.leavesNoSignOfLife;
    const running = await listed(impatient);
    expect([running.liveness, running.stalled !== null]).toEqual([isKnown ? "alive" : "unknown", isKnown]);

    await session.process.end();
    const [program, option] = agent.resume;
    expect(await listed()).toMatchObject({
      liveness: isKnown ? "dead" : "unknown",
      cwd,
      resume: { program, args: [option, session.id] },
    });
  });

  it("can be shown, inspected and searched, and none of that changes its files", async () => {
    const { world, session, listed } = await answered();
    const { key, home, transcript } = await listed();
    const before = snapshotOf(home);
    const { stdout } = await world.cli("show", session.id);
    expect(stdout).toMatch(
      /## You .+\n\nCheck the build\n\n## .+\n\n> .+ `make check` \([\d,]+ tokens\)\n\nThe build is sound/,
    );

    const parts = (await world.json("inspect", session.id)).parts.sort((a, b) => b.tokens - a.tokens);
    expect(parts.reduce((sum, { tokens }) => sum + tokens, 0)).toBe(30_000);
    expect(parts[0]).toMatchObject({ kind: "toolResult", name: "make check", estimate: false });

    const found = async (...args) => (await world.json("search", ...args)).hits;
    expect(await found("THE BUILD")).toMatchObject(["assistant", "user"].map((role) => ({ key, role, transcript })));
    expect(await found("unused import")).toEqual([]);
    expect(await found("unused import", "--tools")).toMatchObject([{ key, role: "tool" }]);
    expect(snapshotOf(home)).toEqual(before);
  });

  if (agent.image)
    it("gives an image the growth that its text does not explain", async () => {
      const { world, session } = await asked();
      agent.call(session);
      agent.image(session);
      agent.reply(session, 15_000, "A chart.");
      const { parts } = await world.json("inspect", session.id);
      expect(parts.find(({ kind }) => kind === "toolResult").tokens).toBeGreaterThan(4500);
    });

  it("is in the usage, and in Doctor", async () => {
    const { world } = await answered();
    const [{ key, replies, tokens }, ...others] = (await world.json("usage", "--by", "agent")).rows;
    const total = Object.values(tokens).reduce((sum, count) => sum + count);
    expect([key, replies, tokens.output, total, others]).toEqual([id, 2, 200, agent.billed, []]);

    const { code, stdout } = await world.cli("doctor");
    expect(code).toBe(0);
    expect(stdout).toMatch(new RegExp(`^${agent.name}: .+\\n +ok +1 transcript, 1 session`, "m"));
    expect(stdout).toMatch(agent.doctor);
  });
});
