import { describe, expect, it } from "vitest";
import { MAX_MESSAGE_BYTES, MAX_PART_BYTES } from "../../../src/agents/opencode/v1/messages";
import { LONG_AGO, withOpenCode } from "./setting";

const CONVERSATION = ["prompt", "replyText", "toolCall", "toolResult", "injected", "failure", "compaction", "turn"];
const QUESTION = { questions: [{ question: "Which database?" }] };

function begun(options?) {
  const setting = withOpenCode(options);
  return { ...setting, session: setting.database.session({ clock: LONG_AGO }) };
}

it("gives the conversation in order, with each turn after its tools", async () => {
  const { session, read } = begun();
  session.prompt("Tidy up").part({ type: "text", text: "A reminder", synthetic: true });
  session.begin().part({ type: "reasoning", text: "Hm" }).say("Looking").call("task", { description: "Survey" });
  session.result({ output: "Two files", metadata: { sessionId: "ses_child" } }).finish(20_000);
  session.begin().call("read", { filePath: "a.ts" }).result({ error: "No such file" }).finish(21_000);
  const { of } = await read(session);
  expect(of(...CONVERSATION)).toMatchObject([
    { type: "prompt", text: "Tidy up", line: 1 },
    { type: "injected", kind: "other", text: "A reminder", line: 1 },
    { type: "replyText", text: "Looking", line: 2 },
    { type: "toolCall", name: "task", target: "Survey", precedesTurn: true },
    { type: "toolResult", text: "Two files", isError: false, subagentId: "ses_child", precedesTurn: true },
    { type: "turn", tokens: 20_000, line: 2 },
    { type: "toolCall", name: "read", target: "a.ts", line: 3 },
    { type: "toolResult", text: "No such file", isError: true, callId: of("toolCall")[1].id },
    { type: "turn", tokens: 21_000, line: 3 },
  ]);
  expect((await read(session, { needs: "figures" })).of("replyText", "toolCall", "toolResult", "injected")).toEqual([]);
});

it.each([
  ["question", "question"],
  ["plan_exit", "plan"],
])("a running %s asks for, and wants, a %s", async (tool, kind) => {
  const { session, read } = begun();
  session.prompt().begin().call(tool, QUESTION);
  const { of } = await read(session);
  expect(of("toolCall")).toMatchObject([{ asks: kind, target: "Which database?" }]);
  expect(of("activity").at(-1)).toMatchObject({
    activity: { state: "waiting", wants: kind },
    at: of("toolCall")[0].at,
  });
});

it("an error is a failure, even one added later, and an interrupt is not", async () => {
  const { session, read } = begun();
  session.prompt().begin().fail("Aborted", "MessageAbortedError").prompt().begin().fail("Overloaded").turn(5000);
  const first = await read(session);
  expect(first.of("failure")).toMatchObject([{ text: "Overloaded", line: 4 }]);
  session.update({ error: { name: "StructuredOutputError" } });
  const second = await read(session, { from: first.bookmark });
  expect(second.of("failure", "turn")).toMatchObject([{ type: "failure", text: "StructuredOutputError" }]);
});

it("/undo and /redo are rewinds, and the prompt that deletes the rows starts the read again", async () => {
  const { session, read } = begun();
  let { bookmark } = await read(session.turn(5000).turn(6000).turn(7000));
  const next = async () => {
    const found = await read(session, { from: bookmark });
    bookmark = found.bookmark;
    return [found.start, ...found.of("rewind").map(({ dropped, restored }) => ({ dropped, restored }))];
  };
  session.undo(3);
  expect(await next()).toEqual(["cursor", { dropped: [[3, 6]] }]);
  expect(await next()).toEqual(["cursor"]);
  session.undo(5);
  expect(await next()).toEqual(["cursor", { dropped: [[5, 6]], restored: [[3, 4]] }]);
  session.undo();
  expect(await next()).toEqual(["cursor", { dropped: [], restored: [[5, 6]] }]);
  session.undo(5).deleteFrom(5).turn(6500);
  expect(await next()).toEqual(["beginning"]);
});

describe("spend", () => {
  it("covers every billed request, and has dollars only where OpenCode had a price", async () => {
    const { session, read } = begun();
    session.turn(5000, "Hi", {
      cost: 0.25,
      counts: { input: 3000, reasoning: 400, cache: { read: 1000, write: 500 } },
    });
    session.turn(6000, "Only think", { counts: { output: 0, reasoning: 100 } }).compact(7000);
    const { of } = await read(session, { needs: "figures" });
    expect(of("spend")).toMatchObject([
      {
        model: "large",
        usd: 0.25,
        isCopy: false,
        usage: { input: 3000, cacheRead: 1000, cacheWrite: 500, output: 500 },
      },
      { usd: undefined, usage: { output: 100 } },
      { usage: { input: 5900 } },
    ]);
    expect(of("turn")).toHaveLength(1);
    expect(of("cost")).toMatchObject([{ usd: 0.25 }]);
  });

  it("of a fork's copies has the original's id", async () => {
    const { session, read } = begun();
    const fork = session.turn(5000).turn(5000).fork().turn(5000);
    const [original, copied] = [(await read(session)).of("spend"), (await read(fork)).of("spend")];
    expect(copied.map(({ isCopy }) => isCopy)).toEqual([true, true, false]);
    expect(copied.slice(0, 2).map(({ id }) => id)).toEqual(original.map(({ id }) => id));
    expect(new Set(copied.map(({ id }) => id)).size).toBe(3);
  });

  it("counts reasoning once in 1.2, which shows it twice and keeps no total cost", async () => {
    const { session, read } = begun({ isOld: true });
    session.turn(5000, "Hi", { cost: 0.5, counts: { reasoning: 40 } }).turn(6000, "More", { cost: 0.25 });
    const { of } = await read(session);
    expect(of("turn")[0]).toMatchObject({ tokens: 5040, usage: { output: 100 } });
    expect(of("cost")).toMatchObject([{ usd: 0.75 }]);
  });
});

it("a compaction brings its summary, which is no reply", async () => {
  const { session, read } = begun();
  const { of } = await read(session.turn(150_000).compact(151_000));
  expect(of(...CONVERSATION).slice(3)).toMatchObject([{ type: "compaction" }, { kind: "summary", text: "So far…" }]);
});

it("a compaction names the recent messages that it keeps", async () => {
  const { session, read } = begun();
  const { of } = await read(session.turn(100_000).turn(150_000).compact(151_000, 3).turn(20_000).compact(21_000));
  expect(of("kept")).toEqual([{ type: "kept", lines: [[3, 5]], line: 6 }]);
});

it("a prompt that is queued behind a reply comes after it, however it is read", async () => {
  const { session, read } = begun();
  const first = await read(session.prompt("First").begin().prompt("Queued"));
  const second = await read(session.finish(5000), { from: first.bookmark });
  const inSteps = [first, second].flatMap(({ of }) => of(...CONVERSATION));
  expect(inSteps.map(({ type }) => type)).toEqual(["prompt", "turn", "prompt"]);
  expect(inSteps).toEqual((await read(session)).of(...CONVERSATION));
});

it("a reply that is completed after a later one began is not lost", async () => {
  const { session, read } = begun();
  const { bookmark } = await read(session.prompt().begin().turn(6000));
  const { of } = await read(session.finish(5000, { reply: session.messages[1] }), { from: bookmark });
  expect(of("turn").map(({ tokens }) => tokens)).toEqual([5000, 6000]);
});

it("a read of the end takes in the open call, has true lines, and can be continued", async () => {
  const { session, database, read } = begun();
  database.together(() => {
    for (let turn = 0; turn < 50; turn++) session.turn(5000 + turn);
    session.prompt().begin().say("x".repeat(5000)).call("question", QUESTION).prompt("Queued");
  });
  const end = await read(session, { lastBytes: 10 });
  expect([end.start, end.of("toolCall", "turn")]).toMatchObject(["middle", [{ asks: "question", line: 102 }]]);
  const next = await read(session.result().finish(9000), { from: end.bookmark, lastBytes: 10 });
  expect(next.start).toBe("cursor");
  expect(next.of(...CONVERSATION).map(({ type }) => type)).toEqual(["toolResult", "turn", "prompt"]);
  expect((await read(session, { lastBytes: 1e6 })).start).toBe("beginning");
});

it("a long session is read in pages, and again if rows are deleted between two of them", async () => {
  const { session, database, transcripts, read } = begun();
  database.together(() => {
    for (let step = 0; step < 12; step++) session.step(5000 + step, "read", {}, "x".repeat(2 ** 20));
  });
  expect((await read(session)).of("toolResult")).toHaveLength(12);

  const reads = [];
  await transcripts.follow(
    session.unit,
    { signal: new AbortController().signal, onProgress() {}, needs: "text" },
    () => {
      const turns = [];
      if (reads.push(turns) === 1) session.deleteFrom(3);
      return (event) => event.type === "turn" && turns.push(event.tokens);
    },
  );
  expect(reads).toEqual([expect.arrayContaining([5002]), [5000, 5001]]);
});

it("rows past the limits cost only themselves, and are said to be missing", async () => {
  const { session, read } = begun();
  session
    .message({ role: "user", summary: { diffs: "x".repeat(MAX_MESSAGE_BYTES) } })
    .part({ type: "text", text: "Hi" });
  session.step(5000, "read", {}, "x".repeat(MAX_PART_BYTES)).reply(6000, { note: "x".repeat(MAX_MESSAGE_BYTES) });
  expect((await read(session)).of(...CONVERSATION, "damaged")).toMatchObject([
    { type: "prompt", text: "Hi" },
    { type: "injected", name: expect.stringContaining("too large") },
    { type: "turn", tokens: 5000 },
    { type: "damaged", line: 3 },
  ]);
});

it("a part that nests too deeply is left out and marked, and costs nothing else of its message", async () => {
  const { database, read } = withOpenCode();
  const input = `${"[".repeat(20_000)}${"]".repeat(20_000)}`;
  const session = database.session().prompt().begin();
  session.part(`{"type":"tool","tool":"bash","state":{"status":"running","input":${input}}}`).say("Done").finish(5000);
  const { of } = await read(session, { mayMatter: (bytes) => bytes.includes("Done") });
  expect(of("injected", "replyText", "turn", "damaged")).toMatchObject([
    { name: expect.stringContaining("too large or damaged") },
    { text: "Done" },
    { tokens: 5000 },
  ]);
});
