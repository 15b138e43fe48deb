import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { HOUR } from "../../../src/model/time";
import { write } from "../../builders/files.mjs";
import { GeminiChat } from "../../builders/gemini.mjs";
import { World } from "../../support/world";

const tokensIn = async (world) => (await world.only()).context.tokens;

it("takes the input of the newest response over the model's limit", async () => {
  const world = new World();
  const chat = world.gemini().prompt("<session_context>…").turn(100_000, "Rewrite the guide").turn(200_000, "More");
  expect(await world.only()).toMatchObject({
    title: "Rewrite the guide",
    cwd: "/projects/docs",
    turns: 2,
    context: { percent: 19, compactsAt: 524_288 },
  });
  chat.reply(128_000, { model: "gemma-4-31b-it" });
  write(path.join(world.geminiDir, "settings.json"), '// mine\n{ "model": { "compressionThreshold": 0.7 } }');
  expect((await world.only()).context).toMatchObject({ percent: 50, compactsAt: 179_200 });
});

it("counts a message once, however often it is appended, and takes tokens that come late", async () => {
  const world = new World();
  const chat = world.gemini().prompt("Go").reply(9000, { tokens: null });
  expect(await tokensIn(world)).toBeNull();
  chat
    .again({ tokens: { input: 9000 } })
    .again({ tokens: { input: 9000 }, toolCalls: [{ name: "ls", status: "scheduled" }] });
  expect(await world.only()).toMatchObject({
    turns: 1,
    activityDetail: "running or awaiting approval",
    context: { tokens: 9000, caveats: [] },
  });
});

it.each([
  ["$rewindTo", () => ({ $rewindTo: "b" }), 10_000],
  ["$rewindTo an unknown id", () => ({ $rewindTo: "nothing" }), null],
  ["$patch.removeIds", () => ({ $patch: { removeIds: ["c"] } }), 20_000],
  ["$patch.orderIds", () => ({ $patch: { orderIds: ["c", "a"] } }), 10_000],
  ["$patch of one message", () => ({ $patch: { id: "c", tokens: { input: 35_000 } } }), 35_000],
  ["$patch.updates of content", () => ({ $patch: { updates: [{ id: "c", content: [{ text: "Edited" }] }] } }), 30_000],
  ["$set.messages", (chat) => ({ $set: { messages: [{ ...chat.last, id: "b", tokens: { input: 20_000 } }] } }), 20_000],
])("replays %s", async (_, edit, tokens) => {
  const world = new World();
  const chat = world
    .gemini()
    .prompt("Go")
    .reply(10_000, { id: "a" })
    .reply(20_000, { id: "b" })
    .reply(30_000, { id: "c" });
  await world.list();
  chat.append(edit(chat));
  expect(await world.only()).toMatchObject({ turns: 3, context: { tokens } });
});

it("estimates after a compression, although a reply from before it survives", async () => {
  const world = new World();
  const chat = world.gemini().prompt("Go").reply(8000, { id: "old" }).reply(600_000);
  chat
    .prompt(`<state_snapshot>${"x".repeat(4000)}`)
    .message("gemini", [{ text: "Got it." }])
    .append({ $patch: { removeIds: ["old"] } });
  expect(await world.only()).toMatchObject({ compactions: 1, context: { tokens: 9008, estimate: true } });
  chat.turn(30_000);
  expect((await world.only()).context).toMatchObject({ tokens: 30_000, estimate: false });
});

it("does not take a prompt that mentions a snapshot for a compression", async () => {
  const world = new World();
  world.gemini().turn(450_000).prompt("Why does it use <state_snapshot> tags?");
  expect(await world.only()).toMatchObject({ compactions: 0, context: { percent: 43 } });
});

it.each([
  ["ls", "scheduled", "working", "running or awaiting approval"],
  ["ls", "success", "working", null],
  ["complete_task", "success", "idle", null],
])("after a call of %s in status %s is %s", async (name, status, activity, activityDetail) => {
  const world = new World();
  world
    .gemini()
    .turn(9000)
    .again({ toolCalls: [{ name, status }] });
  expect(await world.only()).toMatchObject({ activity, activityDetail });
});

it("stays live while a subagent writes", async () => {
  const world = new World();
  const chat = world.gemini({ clock: Date.now() - HOUR }).turn(9000);
  world.gemini({ parentId: chat.id }).turn(5000);
  expect((await world.only()).live).toBe(true);
});

it("reads the older single document, rewritten in place, and the log that continues it as one session", async () => {
  const world = new World();
  const chat = world.gemini({ clock: Date.now() - HOUR }).turn(100_000);
  const document = (input) =>
    JSON.stringify({ sessionId: chat.id, messages: [{ ...chat.last, tokens: { input } }] }, null, 2);
  const log = fs.readFileSync(chat.file);
  fs.rmSync(chat.file);
  const older = write(chat.file.replace(/l$/, ""), document(50_000));
  expect(await tokensIn(world)).toBe(50_000);
  write(older, document(100_000));
  expect(await tokensIn(world)).toBe(100_000);
  chat.raw(log).at(undefined).turn(310_000);
  expect(await world.only()).toMatchObject({ transcript: chat.file, context: { percent: 30 } });
});

it("finds the project in the registry when its marker is missing, and lists subagents as children", async () => {
  const world = new World();
  const chat = world.gemini().turn(31_000);
  world
    .gemini({ parentId: chat.id })
    .turn(21_000, "Survey the cart")
    .append({ $set: { summary: "{}" } });
  fs.rmSync(path.join(world.geminiDir, "tmp", "docs", ".project_root"));
  write(path.join(world.geminiDir, "projects.json"), { projects: { "/work/docs": "docs" } });
  expect(await world.only()).toMatchObject({
    cwd: "/work/docs",
    subagents: [{ title: "Survey the cart", context: { tokens: 21_000 } }],
  });
});

it("is of unknown liveness, shows only recent activity, and never stalls", async () => {
  const world = new World();
  const chat = world
    .gemini({ clock: Date.now() - 5 * HOUR })
    .turn(9000)
    .prompt("Go");
  expect(await world.only()).toMatchObject({
    liveness: "unknown",
    live: false,
    activity: null,
    stalled: null,
    unverified: null,
  });
  chat.at(undefined).prompt("Again");
  expect(await world.only()).toMatchObject({ liveness: "unknown", live: true, activity: "working" });
});

it("keeps to the file that holds the conversation when a resume leaves a newer header, and lists no empty chat", async () => {
  const world = new World();
  const chat = world.gemini({ clock: Date.now() - HOUR }).turn(300_000);
  write(chat.file.replace("T10-00", "T10-03"), `${JSON.stringify({ sessionId: chat.id, startTime: new Date() })}\n`);
  world.gemini().prompt("<session_context>…");
  expect(await world.only()).toMatchObject({ transcript: chat.file, context: { percent: 29 } });
});

it("resumes a sandboxed chat in the sandbox, with the user's own settings", async () => {
  const world = new World();
  new GeminiChat(path.join(world.home, ".cache", ".gemini")).turn(9000);
  expect((await world.only()).resume.env).toEqual({ GEMINI_CLI_HOME: null, GEMINI_SANDBOX: "sandbox-exec" });
});
