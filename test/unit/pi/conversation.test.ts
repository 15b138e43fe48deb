import path from "node:path";
import { expect, it } from "vitest";
import { write } from "../../builders/files.mjs";
import { World } from "../../support/world";

it("gives a hidden command and a picture as the user's turns", async () => {
  const world = new World();
  const session = world.pi().message("user", { content: [{ type: "image" }] });
  session.message("bashExecution", { command: "top", output: "busy", cancelled: true, excludeFromContext: true });
  expect(await world.events("pi", session.file, ["prompt", "toolResult"])).toMatchObject([
    { text: "[Image]" },
    { text: "!!top" },
    { type: "toolResult", text: "", isError: true },
  ]);
});

it("gives each call that a script made, with its own outcome", async () => {
  const world = new World();
  const session = world.pi().prompt("Go").call(1000, "codemode");
  const calls = ["ok", "error"].map((status) => ({ id: status, name: "write", arguments: { path: status }, status }));
  session.message("toolResult", { toolCallId: session.callId, nestedCalls: { calls } });
  expect(await world.events("pi", session.file, ["toolCall", "toolResult"])).toMatchObject([
    { name: "codemode" },
    { id: "ok", files: [{ path: "ok", action: "write" }] },
    { callId: "ok", isError: false },
    { id: "error" },
    { callId: "error", isError: true },
    { callId: session.callId, isError: false },
  ]);
});

it("says which lines a compaction of format 1 keeps", async () => {
  const world = new World();
  const session = world.pi().turn(1000).turn(2000).compact({ firstKeptEntryId: undefined, firstKeptEntryIndex: 3 });
  session.asFormat1();
  expect(await world.events("pi", session.file, ["kept"])).toMatchObject([{ lines: [[4, 5]] }]);
});

it.each([
  ["models.json", { providers: { local: { models: [{ id: "large", contextWindow: "200000" }] } } }],
  ["settings.json", { compaction: { reserveTokens: "1000" } }],
])("a number in quotes in %s, which Pi refuses, is a problem", async (name, content) => {
  const world = new World();
  world.pi().turn(1000);
  const file = write(path.join(world.dirs.pi, name), content);
  expect((await world.list()).problems).toMatchObject([{ path: file, message: expect.stringContaining("in quotes") }]);
});
