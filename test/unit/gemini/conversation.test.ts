import path from "node:path";
import { describe, expect, it } from "vitest";
import { write } from "../../builders/files.mjs";
import { World } from "../../support/world";
import { openPage } from "../page/pages";

const saidIn = async (world) => (await openPage(world)).said();
const call = (id, name, status, output = "", args = {}) => ({
  id,
  name,
  args,
  status,
  result: [{ functionResponse: { response: { output } } }],
});

it("a compression shows only its divider: not its canned reply, nor the messages that it writes again", async () => {
  const world = new World();
  const chat = world.gemini().prompt("Rewrite it", { id: "prompt" }).reply(90_000, { id: "reply" });
  chat
    .prompt("<state_snapshot>Work so far</state_snapshot>")
    .message("gemini", [{ text: "Got it. Thanks for the additional context!" }])
    .prompt("Rewrite it")
    .message("gemini", [{ text: "Done." }])
    .append({ $patch: { removeIds: ["prompt", "reply"] } });
  expect(await world.only()).toMatchObject({ lastWords: "Done.", activity: "idle", compactions: 1 });
  chat.turn(9000, "Go on");
  expect(await saidIn(world)).toEqual([
    "prompt Rewrite it",
    "reply Done.",
    "compaction",
    "prompt Go on",
    "reply Done.",
  ]);
});

it("a prompt is what the user typed, and what Gemini CLI writes in either's name is not shown as theirs", async () => {
  const world = new World();
  const typed = { displayContent: [{ text: "Read @a.md" }] };
  world
    .gemini()
    .prompt("I ran the following shell command:\n```sh\necho \\`date\\`\n```\n\nThis produced the following result:")
    .message("user", [{ text: "Read @a.md" }, { text: "\n--- Content from referenced files ---" }], typed)
    .prompt("Please continue.", typed)
    .message("gemini", [{ text: "[The previous response was interrupted before it completed.]" }])
    .message("gemini", [{ text: "Binary content received.", thought: true }])
    .message("user", [{ text: "Go" }, { text: "<hook_context>Mind the gap</hook_context>" }])
    .message("user", [{ inlineData: { mimeType: "image/png", data: "" } }])
    .reply(9000);
  expect(await saidIn(world)).toEqual([
    "prompt !echo `date`",
    "prompt Read @a.md",
    "prompt Go",
    "prompt [Image]",
    "reply Done.",
  ]);
  expect((await world.only()).title).toBe("Read @a.md");
});

it("an answer that was typed is the user's, and one that was chosen is only a result", async () => {
  const world = new World();
  const questions = [{ options: [{ label: "SQLite" }] }, {}];
  const toolCalls = [
    call("a", "ask_user", "success", '{"answers":{"0":"SQLite","1":"In memory"}}', { questions }),
    call("b", "exit_plan_mode", "success", "Plan rejected. User feedback: Smaller\n\nThe plan is stored at: p.md"),
  ];
  const { file } = world.gemini().prompt("Go").reply(9000, { toolCalls });
  expect((await world.events("gemini", file, ["prompt"])).map(({ text }) => text)).toEqual([
    "Go",
    "In memory",
    "Smaller",
  ]);
});

it("each call has its own outcome, in whatever order they finish", async () => {
  const world = new World();
  const [slow, quick] = [call("slow", "run_shell_command", "scheduled"), call("quick", "read_file", "success")];
  const { file } = world
    .gemini()
    .prompt("Go")
    .reply(9000, { toolCalls: [slow, quick] })
    .again({ toolCalls: [call("slow", "run_shell_command", "success", "Output: no\nExit Code: 2"), quick] });
  expect(await world.events("gemini", file, ["toolResult"])).toMatchObject([
    { callId: "quick", isError: false },
    { callId: "slow", isError: true },
  ]);
});

it("is idle after a refusal, though that leaves the prompt as the newest message", async () => {
  const world = new World();
  const chat = world.gemini().turn(9000).prompt("Edit it");
  chat.reply(9500, { id: "call", toolCalls: [call("a", "replace", "cancelled")] });
  chat.message("info", "Request cancelled.").append({ $rewindTo: "call" });
  expect(await world.only()).toMatchObject({ activity: "idle", attention: null });
  chat.prompt("Another way");
  expect((await world.only()).activity).toBe("working");
});

describe("a change of format", () => {
  const tokens = { input: 20_000 };

  it.each([{ id: "a", type: "assistant", tokens }, { id: "a", role: "model" }, { $append: { tokens } }])(
    "to %j marks the figure",
    async (record) => {
      const world = new World();
      const chat = world.gemini().turn(9000);
      chat.append(record, { ...record, id: "b" });
      expect((await world.only()).context).toMatchObject({ tokens: 9000, estimate: true });
    },
  );

  it("that only adds bookkeeping does not", async () => {
    const world = new World();
    world.gemini().turn(9000).message("hint", "Try Tab").append({ $touch: 1 }, { $touch: 2 });
    expect((await world.only()).context).toMatchObject({ estimate: false, caveats: [] });
  });
});

it("a request dated in the future keeps its own time", async () => {
  const world = new World();
  const timestamp = "2099-01-01T00:00:00.000Z";
  const { file } = world.gemini().prompt("Go").reply(9000, { timestamp });
  expect(await world.events("gemini", file, ["spend"])).toMatchObject([{ at: Date.parse(timestamp) }]);
});

it.each([
  [" 0.25", 262_144, []],
  [0, 524_288, []],
  ["$THRESHOLD", 524_288, [{ message: expect.stringContaining("model.compressionThreshold") }]],
])("a threshold of %j gives a trigger of %d", async (compressionThreshold, compactsAt, problems) => {
  const world = new World();
  world.gemini().turn(9000);
  write(path.join(world.geminiDir, "settings.json"), { model: { compressionThreshold } });
  expect(await world.list()).toMatchObject({ sessions: [{ context: { compactsAt } }], problems });
});

it.each([
  ["with no rule of trust", 0.25, {}, 262_144],
  ["of 0, which means the default", 0, {}, 524_288],
  ["below a folder that is not trusted", 0.25, { ".": "DO_NOT_TRUST" }, 786_432],
  ["trusted by a longer rule", 0.25, { ".": "DO_NOT_TRUST", "work/other": "TRUST_PARENT" }, 262_144],
])("a project's threshold %s", async (_, compressionThreshold, rules, compactsAt) => {
  const world = new World();
  const cwd = path.join(world.home, "work", "shop");
  world.gemini({ cwd }).turn(9000);
  write(path.join(world.geminiDir, "settings.json"), { model: { compressionThreshold: 0.75 } });
  write(path.join(cwd, ".gemini", "settings.json"), { model: { compressionThreshold } });
  const trust = Object.entries(rules).map(([folder, level]) => [path.join(world.home, folder), level]);
  write(path.join(world.geminiDir, "trustedFolders.json"), Object.fromEntries(trust));
  expect(await world.list()).toMatchObject({ sessions: [{ context: { compactsAt } }], problems: [] });
});
