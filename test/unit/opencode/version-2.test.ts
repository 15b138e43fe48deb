import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { readEntry } from "../../../src/index/entry";
import { HOUR, MINUTE } from "../../../src/model/time";
import { literal } from "../../builders/opencode.mjs";
import { NEVER_STOPPED, onLinux, stepClock } from "../../support/world";
import { LONG_AGO, withOpenCode2 } from "./setting";

it("lists a session with its figure, subagent, their cost and Resume, and no empty one", async () => {
  const { world, database, begin } = withOpenCode2();
  const session = begin({ clock: LONG_AGO }).turn(100_000, "Tidy the shop");
  begin();
  expect((await world.only()).cost.usd).toBe(0.25);
  begin({ parent: session, clock: LONG_AGO }).turn(9000, "You are a subagent spawned by another session.\nLook");
  expect(await world.list()).toMatchObject({
    problems: [],
    sessions: [
      {
        id: session.id,
        title: "Tidy the shop",
        transcript: database.file,
        context: { tokens: 100_000, percent: 25, windowSource: "model", compactsAt: 340_000, estimate: false },
        cost: { usd: 0.5 },
        resume: { args: ["--session", session.id] },
        subagents: [{ title: "Look", context: { tokens: 9000 } }],
      },
    ],
  });
});

it("counts a reply that is all reasoning, and keeps the figure through an error and a change of model", async () => {
  const { world, begin } = withOpenCode2();
  const session = begin().turn(5000, "Think", { tokens: { input: 50_000, output: 0, reasoning: 300 } });
  session.model = "other";
  session
    .message("model-switched", {})
    .prompt()
    .begin()
    .finish(undefined, { error: { message: "No" } })
    .idle("failed");
  expect(await world.only()).toMatchObject({ model: "large", context: { tokens: 50_300, caveats: [] } });
});

it("has no figure after a compaction, and gets back the earlier one at an undo", async () => {
  const { world, begin } = withOpenCode2();
  const session = begin().turn(30_000).turn(40_000).compact(41_000);
  expect(await world.only()).toMatchObject({ compactions: 1, context: { tokens: null, percent: null } });
  const tokensAfter = async (change) => change && (await world.only()).context.tokens;
  expect(await tokensAfter(session.turn(8000))).toBe(8000);
  expect(await tokensAfter(session.undo(4))).toBe(30_000);
  expect(await tokensAfter(session.undo())).toBe(8000);
  expect(await tokensAfter(session.undo(1))).toBeNull();
  expect(await tokensAfter(session.deleteFrom(4).prompt())).toBe(30_000);
});

it("counts replies, summaries and undone turns, and a fork's copies once", async () => {
  const { world, begin } = withOpenCode2();
  const session = begin().turn(30_000).compact(31_000).turn(8000);
  session.fork().turn(9000);
  session.undo(5);
  const { total } = await world.json("usage");
  expect(total.tokens).toEqual({ input: 78_000 - 4400, cacheRead: 4000, cacheWrite: 0, output: 400 });
});

it("gives the whole conversation, and each call its own outcome", async () => {
  const { begin, read } = withOpenCode2();
  const session = begin().message("shell", { shellID: "sh", command: "git status" });
  session.update("shell", { exit: 0, output: { output: "Clean" } }, { complete: true }).prompt("Fix it");
  session.begin().say("Looking").call("edit", { path: "a.ts", oldString: "a", newString: "b" }).result();
  session.call("edit", { path: "b.ts" }).result({ error: { message: "No match" } });
  session.call("shell", { command: "false" }).result({ text: "", metadata: { exit: 1 } });
  session.call("subagent", { description: "Look" }).result({ metadata: { sessionID: "ses_child" } });
  session.call("write", { path: "c.ts" }).refuse(5000).message("synthetic", { text: "Carry on" });
  session.message("skill", { name: "review", text: "Steps" }).compact(6000).idle("failed", { message: "No model" });
  const { of } = await read(session.undo(2));
  expect(of("prompt", "replyText", "failure").map(({ text }) => text)).toEqual(["Fix it", "Looking", "No model"]);
  expect(of("toolCall").map(({ target }) => target)).toEqual(["git status", "a.ts", "b.ts", "false", "Look", "c.ts"]);
  expect(of("toolResult").map(({ callId }) => callId)).toEqual(of("toolCall").map(({ id }) => id));
  expect(of("toolResult").map(({ isError }) => isError)).toEqual([false, false, true, true, false, true]);
  expect(of("toolResult")[4].subagentId).toBe("ses_child");
  expect(of("rewind")).toMatchObject([{ dropped: [[2, 7]] }]);
  expect((await read(session.undo())).of("injected").map(({ kind }) => kind)).toEqual(["other", "skills", "summary"]);
});

it("takes a reply's content from its parts, if it has any", async () => {
  const { database, begin, read } = withOpenCode2();
  const session = begin().turn(5000);
  database.run(`INSERT INTO session_part VALUES ('${session.messages[1].id}', 0, 'text', NULL, '{"text":"Apart"}');`);
  expect((await read(session)).of("replyText")).toMatchObject([{ text: "Apart" }]);
});

it("reads on from where it was, and from near the end if asked", async () => {
  const { database, begin, read } = withOpenCode2();
  const session = begin().turn(5000).turn(6000);
  const { bookmark } = await read(session);
  // Reading this row again would report it.
  database.run(`UPDATE session_message SET data = 'spoiled' WHERE id = '${session.messages[1].id}';`);
  const { start, of } = await read(session.turn(7000), { from: bookmark });
  expect([start, of("turn", "damaged")]).toMatchObject(["cursor", [{ tokens: 7000 }]]);
  const end = await read(session, { lastBytes: 1 });
  expect([end.start, end.of("turn", "damaged")]).toMatchObject(["middle", [{ tokens: 7000, line: 8 }]]);
  expect((await read(session)).of("damaged")).toHaveLength(1);
});

it("any history, read at any moments, gives the events and facts of one read", async () => {
  const { database, transcripts, begin, read } = withOpenCode2();
  const newest = ({ messages }, type) => messages.findLast((message) => message.type === type)?.data;
  const isOpen = (session, type = "assistant") => newest(session, type) && !newest(session, type).time.completed;
  const isCalling = (session) => newest(session, "assistant").content.at(-1)?.state?.status === "running";
  const steps = {
    prompt: (session) => session.prompt(),
    crash: (session) => session.prompt().begin(),
    compact: (session) => session.compact(9000),
    work(session) {
      if (!isOpen(session)) session.begin();
      else if (isCalling(session)) session.result();
      else session.say("Looking").call("shell", {});
    },
    finish: (session) => (isOpen(session) ? session.finish(5000 + session.messages.length) : session.idle()),
    shell: (session) =>
      isOpen(session, "shell") ? session.update("shell", {}, { complete: true }) : session.message("shell", {}),
    undo: (session) => session.messages.length > 1 && session.undo(session.messages.length - 1).deleteFrom(2),
  };
  const batch = fc.array(fc.constantFrom(...Object.keys(steps)), { minLength: 1, maxLength: 3 });
  // The others say how things stand at the end of a read.
  const lasting = (events) => events.filter(({ type }) => !["activity", "details", "progress", "cost"].includes(type));
  const property = fc.asyncProperty(fc.array(batch, { minLength: 1, maxLength: 8 }), async (script) => {
    const session = begin({ clock: LONG_AGO });
    const request = { unit: session.unit, rebuildNumber: 0 };
    let [events, from, previous] = [[], undefined, undefined];
    for (const names of script) {
      database.together(() => names.map((name) => steps[name](session)));
      const next = await read(session, { from });
      [events, from] = [next.start === "cursor" ? [...events, ...next.events] : next.events, next.bookmark];
      previous = await readEntry(transcripts, { ...request, previous }, NEVER_STOPPED);
    }
    const untimed = (all) => lasting(all).map((event) => (event.type === "replyText" ? event.text : event));
    expect(untimed(events)).toEqual(untimed((await read(session)).events));
    expect(previous.facts).toEqual((await readEntry(transcripts, request, NEVER_STOPPED)).facts);
  });
  await fc.assert(property, { numRuns: 40 });
});

it("survives a value of any type in any column", async () => {
  const { world, database, begin } = withOpenCode2();
  begin().turn(5000).compact(6000).prompt().begin().call("question", {}).undo(5);
  const columns = {
    session_v2: ["title", "directory", "version", "cost", "revert", "time_created", "time_updated", "time_idle"],
    session_message: ["time_created", "time_updated", "data", "type"],
  };
  for (const [table, column] of Object.entries(columns).flatMap(([table, all]) => all.map((one) => [table, one]))) {
    for (const value of ["x'00ff'", "9e999", "-1", literal({ time: [], content: [null, { type: "tool" }] })]) {
      database.run(`UPDATE ${table} SET ${column} = ${value};`);
      const { problems } = await world.list({}, "unsaved");
      expect(problems.filter(({ message }) => /Cannot be read/.test(message))).toEqual([]);
    }
  }
});

describe.runIf(onLinux)("with a server", () => {
  async function serving(...args) {
    const setting = withOpenCode2();
    const { world } = setting;
    const holder = await setting.hold();
    const invocations = async () => [{ pid: holder.pid, args: ["opencode", "serve", ...args], cwd: world.home }];
    world.system = { ...world.system, invocations };
    return { ...setting, holder };
  }

  it("an open turn is alive however long it waits, and ends with the service", async () => {
    const { world, begin, holder } = await serving("--service");
    const session = begin({ clock: Date.now() - HOUR }).prompt();
    expect(await world.only({}, "live")).toMatchObject({ liveness: "alive", activity: "working", pids: [holder.pid] });
    session.begin().call("question", { questions: [{ question: "Which?" }] });
    expect((await world.only({}, "live")).attention).toMatchObject({ kind: "question", text: "Which?" });
    await holder.end();
    expect((await world.only()).liveness).toBe("dead");
  });

  it("is idle after a refusal, though the turn stays marked as open", async () => {
    const { world, begin } = await serving("--service");
    const session = begin().prompt().begin().call("shell", { command: "make" });
    expect(await world.only()).toMatchObject({
      activityDetail: "running or awaiting approval",
      doing: { target: "make" },
    });
    session.refuse(5000);
    expect(await world.only()).toMatchObject({ activity: "idle", attention: null, context: { tokens: 5000 } });
  });

  it("the service says nothing of an idle session, which is not reported as missing", async () => {
    const { world, begin } = await serving("--service");
    const session = begin().prompt();
    const watch = await world.watch();
    session.begin().say("Done").finish(5000).idle();
    await watch.recheck();
    expect(watch.session(session)).toMatchObject({ liveness: "unknown", live: true, attention: { kind: "finished" } });
    stepClock(40 * MINUTE);
    await watch.recheck();
    expect(watch.session(session)).toMatchObject({ liveness: "unknown", live: false, unverified: null });
  });

  it("a background subagent works on while its parent is idle", async () => {
    const { world, begin } = await serving("--service");
    begin({ parent: begin().turn(5000) }).prompt();
    expect(await world.only()).toMatchObject({
      attention: null,
      subagents: [{ liveness: "alive", activity: "working" }],
    });
  });

  it("a standalone server lives as long as its terminal, so its idle session is alive", async () => {
    const { world, begin, holder } = await serving("--stdio");
    begin().turn(5000);
    expect(await world.only()).toMatchObject({ liveness: "alive", activity: "idle", pids: [holder.pid] });
  });
});
