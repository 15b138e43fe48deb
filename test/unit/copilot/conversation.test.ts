import { expect, it } from "vitest";
import { HOUR } from "../../../src/model/time";
import { World } from "../../support/world";

const SAID = ["prompt", "replyText", "toolCall", "toolResult"];

async function eventsOf(write) {
  const world = new World();
  const session = world.copilot().prompt("Go");
  write(session);
  return (await world.events("copilot", session.file, SAID)).slice(1);
}

it("gives a question and its answer once, as what was said", async () => {
  const events = await eventsOf((session) =>
    session.call(1000, "ask_user", { message: "Which colour?" }).result("User responded: Red"),
  );
  expect(events).toMatchObject([
    { type: "replyText", text: "Which colour?" },
    { type: "toolCall", asks: "question" },
    { type: "toolResult", text: "User responded: ", isError: false },
    { type: "prompt", text: "Red", isAside: true },
  ]);
  expect(events[1].input).toEqual({});
});

it("does not take another tool's output for the user's words", async () => {
  const events = await eventsOf((session) =>
    session
      .call(1000)
      .result("User responded: Red")
      .call(2000)
      .result("The user rejected this tool call. User feedback: No"),
  );
  expect(events.filter(({ type }) => type === "prompt")).toEqual([]);
});

it("gives a plan, and what the user said against it or against a call", async () => {
  const error = { message: "The user rejected this tool call. User feedback: Not that file" };
  const events = await eventsOf((session) =>
    session
      .call(1000, "exit_plan_mode", { summary: "Drop the table" })
      .record("human_response.recorded", { response: { approved: false, feedback: "Keep it" } })
      .call(2000, "edit", { path: "a.ts" })
      .result("", { success: false, result: undefined, error }),
  );
  expect(events).toMatchObject([
    { type: "replyText", text: "Drop the table", isPlan: true },
    { type: "toolCall", asks: "plan" },
    { type: "prompt", text: "Keep it" },
    { type: "toolCall", name: "edit" },
    { type: "toolResult", isError: true },
    { type: "prompt", text: "Not that file" },
  ]);
});

it.each([
  ["", { shellExecution: { exitCode: 1 } }, true],
  ["\n<shellId: 0 completed with exit code 2>", {}, true],
  ["\n<exited with exit code 1>", {}, true],
  ["\n<shellId: 0 completed with exit code 0>", { shellExecution: { exitCode: 0 } }, false],
])("takes a command that ends with %j and %j for failed: %s", async (output, fields, isError) => {
  expect((await eventsOf((session) => session.call(1000).result(output, fields))).at(-1)).toMatchObject({ isError });
});

it("gives a shell command and a picture as the user's turns", async () => {
  const events = await eventsOf((session) =>
    session
      .record("tool.user_requested", { toolCallId: "1", toolName: "local_shell", arguments: { command: "ls" } })
      .prompt("", { attachments: [{ type: "blob", mimeType: "image/png" }] }),
  );
  expect(events).toMatchObject([{ text: "!ls" }, { type: "toolCall", id: "1" }, { text: "[Image]" }]);
});

it("keeps apart a subagent whose lines name only the call that runs it", async () => {
  const world = new World();
  const session = world.copilot().prompt("Go").call(1000, "task", { description: "Look" });
  const { callId } = session;
  session.record("subagent.started", { toolCallId: callId });
  session.record("assistant.message", { content: "Seen", parentToolCallId: callId });
  session.record("subagent.completed", { toolCallId: callId }).result();
  expect(await world.events("copilot", session.file, ["replyText"])).toEqual([]);
  expect((await world.only()).subagents).toMatchObject([{ id: callId, title: "Look" }]);
});

it("has no figure after the context is cleared, and a lower one after it is truncated", async () => {
  const world = new World();
  const session = world.copilot().turn(150_000).record("session.truncation", { tokensRemovedDuringTruncation: 50_000 });
  expect((await world.only()).context).toMatchObject({ tokens: 100_000, estimate: true });
  session.record("session.context_cleared", { messagesCleared: 2 });
  expect((await world.only()).context).toMatchObject({ tokens: null, caveats: [expect.stringContaining("cleared")] });
  session.turn(15_000);
  expect((await world.only()).context).toMatchObject({ tokens: 15_000, estimate: false });
});

it("bills a cache that lasts an hour as such, and a tool's own model", async () => {
  const world = new World();
  const session = world.copilot().prompt("Go").usage(9000, { cacheWriteTokens: 5000, cacheTtlSeconds: 3600 });
  const { cacheExpiresAt, lastTurnAt } = await world.only();
  expect(Date.parse(cacheExpiresAt) - Date.parse(lastTurnAt)).toBe(HOUR);
  session.usage(9000, { cacheWriteTokens: 5000, cacheTtlSeconds: 300 });
  session.result("ok", { toolUsage: { model: "painter", inputTokens: 70 } });
  expect(await world.events("copilot", session.file, ["spend"])).toMatchObject([
    { hourCacheWrite: 5000 },
    { hourCacheWrite: 0 },
    { model: "painter", usage: { input: 70 } },
  ]);
});
