import { expect, it } from "vitest";
import { MINUTE } from "../../../src/model/time";
import { CONVERSATION, World } from "../../support/world";

const partsRow = (session, ...parts) => session.row("user", { message: { role: "user", parts } });

it.each([
  ["\n--- Content from referenced files ---", "\nContent from notes.js:\n", "const walrus = 1;"],
  ["\n--- Content from MCP resource zoo [1] ---\n", "walrus"],
  ["<qwen:user-prompt-submit-context>\nwalrus\n</qwen:user-prompt-submit-context>"],
])("leaves out of a prompt what is appended from %j on", async (...appended) => {
  const world = new World();
  const session = partsRow(world.qwen(), ...["Explain @notes.js", ...appended].map((text) => ({ text })));
  expect(await world.events("qwen", session.file, CONVERSATION)).toMatchObject([
    { type: "prompt", text: "Explain @notes.js" },
    { type: "injected", text: expect.stringContaining("walrus") },
  ]);
  expect((await world.only()).title).toBe("Explain @notes.js");
});

it("gives a slash command as it was typed, and not the prompt that it stands for", async () => {
  const world = new World();
  const session = world.qwen();
  const command = (rawCommand, sentToModel) =>
    session.system("slash_command", { phase: "invocation", rawCommand, sentToModel });
  command("/clear", false);
  command("/theme dark", false);
  command("/review 12", true).turn(1000, "You are a reviewer").prompt("Thanks");
  command("/blocked", true)
    .at(Date.now() + MINUTE)
    .prompt("Typed");
  expect(await world.events("qwen", session.file, ["prompt", "injected"])).toMatchObject([
    { type: "prompt", text: "/theme dark", isAside: true },
    { type: "prompt", text: "/review 12" },
    { type: "injected", text: "You are a reviewer" },
    { type: "prompt", text: "Thanks" },
    { type: "prompt", text: "/blocked" },
    { type: "prompt", text: "Typed" },
  ]);
  expect((await world.only()).title).toBe("/review 12");
});

it("gives a picture, a plan, a question and its answer as what was said", async () => {
  const world = new World();
  const session = partsRow(world.qwen(), { inlineData: {} });
  session.call(1000, "exit_plan_mode", { plan: "Drop it" }).result({ output: "No" }, { status: "cancelled" });
  session.call(2000, "ask_user_question", { questions: [{ question: "Which?", options: [{ label: "Red" }] }] });
  session.result({ output: "Answers:\n\n**Colour**: Blue" }, { resultDisplay: { answers: [{ answer: "Blue" }] } });
  expect(await world.events("qwen", session.file, ["prompt", "replyText", "toolResult"])).toMatchObject([
    { type: "prompt", text: "[Image]" },
    { type: "replyText", text: "Drop it", isPlan: true },
    { type: "toolResult", isError: true },
    { type: "replyText", text: "Which?\n- Red" },
    { type: "toolResult", text: "Answers:" },
    { type: "prompt", text: "Blue" },
  ]);
});

it("takes a reply for interrupted though a memory call has ended since the one before", async () => {
  const world = new World();
  const session = world.qwen().turn(1000);
  session.billed(4000, { subagent_name: "managed-auto-memory-extractor", prompt_id: `${session.id}#memory#0` });
  session.prompt("More").row("assistant", { message: { role: "model", parts: [{ text: "Half" }] } });
  const { activity } = (await world.events("qwen", session.file, ["activity"])).at(-1);
  expect(activity.wasInterrupted).toBe(true);
});

it("follows an editor's interrupt and choice of model", async () => {
  const world = new World();
  const session = world.qwen().turn(1000).prompt("More").system("turn_result", { state: "cancelled" });
  session.system("session_model", { modelId: "small" });
  expect(await world.only()).toMatchObject({ activity: "idle", attention: null, context: { windowSource: "guess" } });
});
