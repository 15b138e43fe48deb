import { describe, expect, it } from "vitest";
import { summarise } from "../../../src/index/summary";
import { blankFacts, hasUnknownFormat } from "../../../src/model/facts";
import { NEVER_STOPPED, World } from "../../support/world";

const WORDS = "Leave the lexer alone";
const REFUSAL =
  "The user doesn't want to proceed with this tool use. The tool use was rejected. To tell you how to proceed, the user said:\n";
const QUESTIONS = [{ question: "Which store?", options: [{ label: "Redis", description: "Shared" }] }];

const queue = (session, operation, fields) =>
  session.append({ type: "queue-operation", operation, timestamp: session.stamp(), ...fields });
const enqueue = (session, content = WORDS) => queue(session, "enqueue", { content });
const absorb = (session) => queue(session, "remove", { content: WORDS, reason: "absorbed_mid_turn" });
const attach = (session) =>
  session.append(session.row({ attachment: { type: "queued_command", prompt: WORDS }, type: "attachment" }));
const result = (session, content, fields, toolUseResult) =>
  session.prompt([{ tool_use_id: "toolu_1", type: "tool_result", content, ...fields }], { toolUseResult });
const answer = (details) => (session) =>
  result(session, `User has answered your questions: "${WORDS}"`, {}, { questions: QUESTIONS, ...details });

/** A session in which this happens while a call is open. */
function during(act) {
  const world = new World();
  const session = world.claude({ clock: Date.now() - 60_000 }).prompt("Go");
  act(session.reply(1000, { tool: ["Bash", { command: "npm test" }] }));
  session.reply(2000);
  const texts = async (type) => (await world.events("claude", session.file, [type])).map(({ text }) => text);
  return { world, session, texts };
}

describe("what the user typed is shown and found once", () => {
  it.each([
    ["a queued prompt", (s) => absorb(enqueue(s))],
    ["one that is removed without its text", (s) => queue(enqueue(s), "remove")],
    ["one behind another", (s) => queue(queue(enqueue(enqueue(s, "<task-notification>")), "dequeue"), "remove")],
    ["one that overtakes a notification", (s) => queue(enqueue(enqueue(s, "<task-notification>")), "remove")],
    ["one that an attachment repeats", (s) => attach(absorb(enqueue(s)).toolResult())],
    ["one whose attachment comes first", (s) => absorb(attach(enqueue(s)))],
    ["one that a user row repeats", (s) => absorb(enqueue(s)).prompt(WORDS)],
    ["one that waits for the next turn", (s) => queue(enqueue(s), "dequeue").prompt(WORDS)],
    ["one that is taken back and sent later", (s) => queue(queue(enqueue(s), "popAll"), "remove").prompt(WORDS)],
    ["the reason for a refusal", (s) => result(s, REFUSAL + WORDS, { is_error: true })],
    ["an answer", answer({ answers: { "Which store?": WORDS } })],
    ["a reply in place of an answer", answer({ answers: {}, response: WORDS })],
    ["an edited plan", (s) => result(s, `Approved:\n${WORDS}`, {}, { plan: WORDS, planWasEdited: true })],
    [
      "a note on an approval",
      (s) =>
        s.prompt([
          { tool_use_id: "toolu_1", type: "tool_result", content: "ok" },
          { type: "text", text: WORDS },
        ]),
    ],
  ])("%s", async (_, act) => {
    const { world, texts } = during(act);
    expect(await texts("prompt")).toEqual(["Go", WORDS]);
    expect((await world.json("search", WORDS, "--tools")).hits).toMatchObject([{ role: "user" }]);
  });

  it("and again if it is typed again", async () => {
    const { texts } = during((session) => absorb(enqueue(session)).reply(1500).prompt(WORDS));
    expect(await texts("prompt")).toEqual(["Go", WORDS, WORDS]);
  });

  it("but not if a tool only prints the words of a refusal", async () => {
    expect(await during((session) => session.toolResult(REFUSAL + WORDS)).texts("prompt")).toEqual(["Go"]);
  });

  it.each([
    ["<bash-input>git stash list</bash-input>", "!git stash list"],
    ["<command-name>/compact</command-name><command-args>keep the plan</command-args>", "/compact keep the plan"],
    [[{ type: "image" }, { type: "text", text: "" }], "[Image]"],
  ])("%j reads %s, and does not name the session", async (content, text) => {
    const world = new World();
    const { file } = world.claude().prompt(content).turn(1000, "Go");
    expect(await world.events("claude", file, ["prompt"])).toMatchObject([{ text }, { text: "Go" }]);
    expect((await world.only()).title).toBe("Go");
  });

  it("and the index saves none of the queue's text", async () => {
    const { world, session } = during(enqueue);
    const options = { ...NEVER_STOPPED, needs: "figures" };
    expect(JSON.stringify(await world.transcripts().follow(session.file, options, () => () => {}))).not.toContain(
      WORDS,
    );
  });
});

describe("what Claude Code said is shown and found once", () => {
  it.each([
    ["a plan", { tool: ["ExitPlanMode", { plan: `# Plan\n\n${WORDS}` }] }],
    ["a question", { tool: ["AskUserQuestion", { questions: [{ ...QUESTIONS[0], question: WORDS }] }] }],
    ["a message", { tool: ["SendUserMessage", { message: WORDS }] }],
    ["a reply that Esc cut short", { model: "<synthetic>", text: WORDS }],
  ])("%s", async (_, reply) => {
    const { world, session } = during((s) => s.reply(1500, reply));
    expect((await world.cli("show", session.id)).stdout).toContain(`\n${WORDS}\n`);
    expect((await world.json("search", WORDS, "--tools")).hits).toMatchObject([{ role: "assistant" }]);
  });
});

it("a tool that runs on the API's side has a call and an outcome", async () => {
  const { world, session } = during((s) => {
    const row = s.replyRow(1500);
    const content = { type: "web_search_tool_result_error", error_code: "unavailable" };
    row.message.content = [
      { type: "server_tool_use", id: "srv", name: "web_search", input: { query: "buckets" } },
      { type: "web_search_tool_result", tool_use_id: "srv", content },
    ];
    s.append(row);
  });
  expect((await world.events("claude", session.file, ["toolCall", "toolResult"])).slice(1)).toMatchObject([
    { id: "srv", target: "buckets" },
    { callId: "srv", text: "unavailable", isError: true },
  ]);
});

describe.each(["figures", "text"])("a read of %s", (needs) => {
  it.each([
    [true, "renamed types", (s) => [s.userRow("Go", { type: "human" }), s.replyRow(2000, { type: "model" })]],
    [true, "rows with no type", (s) => [1, 2].map(() => s.replyRow(2000, { type: undefined }))],
    [true, "prompts in another shape", (s) => [1, 2].map(() => s.row({ type: "user", parts: ["Go"] }))],
    [false, "new bookkeeping", () => [{ type: "theme" }, { type: "heartbeat" }]],
    [false, "the request log", (s) => Array(9).fill({ type: "api-request-blob", message: s.userRow("Go").message })],
  ])("marks the format as unknown (%s) for %s", async (isUnknown, _, rowsFor) => {
    const world = new World();
    const session = world.claude().turn(1000);
    session.append(...rowsFor(session));
    const facts = blankFacts({});
    await world
      .transcripts()
      .follow(session.file, { ...NEVER_STOPPED, needs }, () => (event) => summarise(facts, event));
    expect(hasUnknownFormat(facts)).toBe(isUnknown);
  });
});
