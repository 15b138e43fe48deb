import path from "node:path";
import { describe, expect, it } from "vitest";
import { usageOf } from "../../builders/claude.mjs";
import { write } from "../../builders/files.mjs";
import { World } from "../../support/world";

async function contextOf(model, tokens, { agentSettings, settings, reply, ...options } = {}) {
  const world = new World();
  if (agentSettings) write(path.join(world.claudeDir, "settings.json"), agentSettings);
  world
    .claude({ model, ...options })
    .turn(1000)
    .reply(tokens, reply);
  return (await world.only(settings)).context;
}

const noChoiceRecorded = { version: "2.1.200", reply: { requestedModel: undefined } };

describe("the window", () => {
  it.each([
    ["claude-sonnet-4-6", 200_000, 167_000],
    ["claude-sonnet-4-6[1m]", 1_000_000, 967_000],
    ["claude-opus-5-6", 400_000, 367_000],
    ["us.anthropic.claude-sonnet-4-5-20250929-v1:0", 200_000, 167_000],
  ])("of %s comes from the model table", async (model, window, compactsAt) => {
    expect(await contextOf(model, 100_000)).toMatchObject({ window, compactsAt, windowSource: "model", caveats: [] });
  });

  it("is the full size on versions from before the smaller default", async () => {
    expect(await contextOf("claude-opus-5-5", 100_000, { version: "2.1.330" })).toMatchObject({ percent: 10 });
  });

  it.each([
    [{ autoCompactWindow: 200_000 }, 200_000, 167_000],
    [
      { autoCompactWindow: 200_000, modelSettings: { "claude-opus-5-6": { autoCompactWindow: 500_000 } } },
      500_000,
      467_000,
    ],
    [
      { autoCompactWindow: 200_000, modelSettings: { "claude-opus-5-6": { autoCompactWindow: "auto" } } },
      400_000,
      367_000,
    ],
    [{ autoCompactWindow: 200_000, env: { CLAUDE_CODE_AUTO_COMPACT_WINDOW: "300000" } }, 300_000, 267_000],
    [{ env: { CLAUDE_CODE_DISABLE_1M_CONTEXT: "1", CLAUDE_AUTOCOMPACT_PCT_OVERRIDE: "50" } }, 200_000, 90_000],
    [{ env: { CLAUDE_CODE_DISABLE_1M_CONTEXT: "1", CLAUDE_CODE_MAX_OUTPUT_TOKENS: "8000" } }, 200_000, 179_000],
    [{ env: { DISABLE_AUTO_COMPACT: "1" } }, 1_000_000, null],
  ])("follows the agent's settings %j", async (agentSettings, window, compactsAt) => {
    expect(await contextOf("claude-opus-5-6", 70_600, { agentSettings })).toMatchObject({ window, compactsAt });
  });

  it("names the agent's settings as its source, and adds no reserve to the tokens", async () => {
    const context = await contextOf("claude-opus-5-6", 70_600, { agentSettings: { autoCompactWindow: 200_000 } });
    expect(context).toMatchObject({ tokens: 70_600, percent: 35, windowSource: "agent-settings" });
  });

  it("takes a project's settings over the user's, as saved by any editor", async () => {
    const world = new World();
    const cwd = path.join(world.home, "project");
    write(path.join(world.claudeDir, "settings.json"), { autoCompactWindow: 120_000 });
    write(path.join(cwd, ".claude", "settings.local.json"), '\uFEFF{\r\n"autoCompactWindow": 150000\r\n}\r\n');
    world.claude({ cwd }).turn(100_000);
    expect((await world.only()).context.percent).toBe(67);
  });

  it("takes the user's contextWindows over everything, in any letter case", async () => {
    const options = {
      agentSettings: { autoCompactWindow: 150_000 },
      settings: { contextWindows: { " Claude-Sonnet-4-6": 500_000 } },
    };
    expect(await contextOf("claude-sonnet-4-6", 100_000, options)).toMatchObject({
      percent: 20,
      windowSource: "setting",
    });
  });

  it("takes the choice in the transcript over the global model setting", async () => {
    const agentSettings = { model: "claude-sonnet-4-6[1m]" };
    expect(await contextOf("claude-sonnet-4-6", 130_000, { agentSettings })).toMatchObject({
      percent: 65,
      windowSource: "model",
    });
  });

  it.each([
    ["the smaller size", undefined, 130_000, 200_000],
    ["1M if the settings choose that", { model: "sonnet[1m]" }, 130_000, 1_000_000],
    ["the smaller size if they choose it for another model", { model: "opus[1m]" }, 130_000, 200_000],
    ["1M once usage passes 200k", undefined, 230_000, 1_000_000],
  ])("with no choice on record is a guess: %s", async (_, agentSettings, tokens, window) => {
    const world = new World();
    write(path.join(world.claudeDir, "settings.json"), agentSettings ?? {});
    world.claude({ version: noChoiceRecorded.version }).prompt("Is [1m] on?").reply(tokens, noChoiceRecorded.reply);
    expect((await world.only()).context).toMatchObject({
      window,
      windowSource: "guess",
      caveats: [expect.stringContaining("guess")],
    });
  });

  it("stays put when it is established, and the figure stops at 100%", async () => {
    expect(await contextOf("claude-sonnet-4-6", 230_000)).toMatchObject({ window: 200_000, percent: 100 });
  });

  it("is guessed wider after a large first request", async () => {
    const world = new World();
    world.claude({ model: "claude-opus-5-6" }).turn(249_900);
    expect((await world.only()).context).toMatchObject({ percent: 47, windowSource: "guess" });
  });

  it("is what /context printed, until another process takes the session up", async () => {
    const world = new World();
    const session = world.claude({ model: "claude-opus-5-6" }).turn(60_000);
    session
      .prompt("## Context Usage\n\n**Model:** opus  \n**Tokens:** 60k / 300k (20%)\n", { isMeta: true })
      .turn(90_000);
    expect((await world.only()).context).toMatchObject({ percent: 30, windowSource: "agent" });
    session.append({ type: "cost-state" }).turn(100_000);
    expect((await world.only()).context).toMatchObject({ percent: 25, windowSource: "model" });
  });

  it("is the full size that /context printed only if that process had already made a turn", async () => {
    const world = new World();
    const startedAt = Date.now() - 60_000;
    const session = world.claude({ model: "claude-opus-5-6", clock: startedAt + 1000 }).turn(60_000);
    await session.at(undefined).prompt("## Context Usage\n\n**Tokens:** 60k / 1m (6%)\n", { isMeta: true }).run();
    expect((await world.only()).context.percent).toBe(6);
    session.turn(360_000);
    expect((await world.only()).context.percent).toBe(90);
    session.status("idle", { startedAt });
    expect((await world.only()).context.percent).toBe(36);
  });

  it.each([
    ["claude-opus-5-6", "Sonnet 4.6", { percent: 90, windowSource: "model" }],
    ["claude-sonnet-4-6", "Sonnet 4.6 (1M context)", { percent: 18, windowSource: "model" }],
    ["claude-sonnet-4-6", "Opus 5.6", { percent: 18, windowSource: "guess" }],
    ["claude-opus-5-6", "Opus 5.6 (default)", { percent: 45, windowSource: "model" }],
    ["claude-opus-5-6", "acme-llm", { percent: null }],
  ])("follows /model from %s to %s before the next reply", async (model, name, context) => {
    const world = new World();
    const session = world.claude({ model }).turn(1000).turn(180_000);
    session.prompt(`<local-command-stdout>Set model to \`${name}\` and saved as your default</local-command-stdout>`);
    expect((await world.only()).context).toMatchObject(context);
    session.reply(200_000, { model: "claude-opus-5-6" });
    expect((await world.only()).context).toMatchObject({ percent: 50, caveats: [] });
  });

  it("is the usual one at once if a model with such a window has replied before", async () => {
    const world = new World();
    const session = world.claude({ model: "claude-opus-5-6" }).turn(1000).reply(96_000, { model: "claude-sonnet-4-6" });
    session.prompt("<local-command-stdout>Set model to `Sonnet 5.6`</local-command-stdout>");
    expect((await world.only()).context).toMatchObject({ percent: 24, windowSource: "model" });
  });

  it("says that a resumed process measures otherwise until its first reply", async () => {
    const world = new World();
    await world.claude({ model: "claude-opus-5-6" }).turn(100_000).append({ type: "cost-state" }).run();
    expect((await world.only()).context).toMatchObject({ percent: 25, caveats: [expect.stringContaining("resume")] });
  });

  it("of an unknown model is not made up", async () => {
    expect(await contextOf("glm-5.2", 504_298)).toMatchObject({ tokens: 504_298, window: null, percent: null });
    expect(
      await contextOf("glm-5.2", 504_298, { settings: { contextWindows: { "glm-5.2": 1_000_000 } } }),
    ).toMatchObject({ percent: 50 });
  });
});

describe("the tokens", () => {
  it.each([
    [20_999, 10],
    [21_000, 11],
  ])("round as the agent does: %i is %i percent", async (tokens, percent) => {
    expect((await contextOf("claude-sonnet-4-6", tokens)).percent).toBe(percent);
  });

  it("come from the last iteration that is a message, not from their sum", async () => {
    const iterations = [
      { type: "message", input_tokens: 2, cache_read_input_tokens: 490_866, cache_creation_input_tokens: 2496 },
      { type: "message", input_tokens: 2, cache_read_input_tokens: 493_362, cache_creation_input_tokens: 1226 },
      { type: "advisor_message", input_tokens: 495_000 },
    ];
    expect((await contextOf("claude-opus-5-6", 0, { reply: { usage: usageOf(987_954, { iterations }) } })).tokens).toBe(
      494_590,
    );
  });

  it("are absent, not zero, before the first reply", async () => {
    const world = new World();
    world.claude().prompt("Hello");
    expect((await world.only()).context).toMatchObject({ tokens: null, percent: null, estimate: false });
  });

  it("survive a synthetic reply with no usage", async () => {
    const world = new World();
    world.claude().turn(170_910).reply(0, { model: "<synthetic>", isApiErrorMessage: true });
    expect(await world.only()).toMatchObject({
      turns: 1,
      model: "claude-sonnet-4-6",
      context: { tokens: 170_910, caveats: [] },
    });
  });

  it("ignore sidechain rows, and usage that other rows nest or quote", async () => {
    const world = new World();
    const session = world.claude().turn(30_000);
    const other = session.replyRow(99_000);
    session
      .reply(80_000, { isSidechain: true })
      .append({ type: "progress", data: other, message: other.message })
      .toolResult(JSON.stringify(other));
    expect(await world.only()).toMatchObject({ turns: 1, context: { tokens: 30_000 } });
  });

  it("become an estimate that includes the fixed prompt between a compaction and the next reply", async () => {
    const world = new World();
    const session = world.claude().turn(18_000).turn(160_000).compact({ postTokens: 851 });
    expect((await world.only()).context).toMatchObject({
      tokens: 18_851,
      estimate: true,
      caveats: [expect.stringContaining("compaction")],
    });
    session.reply(19_569);
    expect((await world.only()).context).toMatchObject({ tokens: 19_569, estimate: false });
  });

  it("are not taken from the old reply that a fork copies to after the compaction", async () => {
    const world = new World();
    world
      .claude()
      .compact({ postTokens: 3000, preservedMessages: { uuids: ["kept"] } })
      .reply(160_000, { uuid: "kept" });
    expect(await world.only()).toMatchObject({ turns: 0, context: { tokens: 23_000, estimate: true } });
  });
});

describe("the forecast", () => {
  it("counts the last reply's output toward the trigger, and claims no pace on three turns", async () => {
    const world = new World();
    const session = world.claude().turn(20_000).turn(30_000).turn(40_000);
    expect((await world.only()).forecast).toEqual({ tokensLeft: 126_900, turnsLeft: null });
    session.turn(50_000);
    expect((await world.only()).forecast).toEqual({ tokensLeft: 116_900, turnsLeft: 11 });
  });

  it("says so past the trigger of a model that does not keep to it", async () => {
    expect((await contextOf("claude-haiku-4-5", 180_000)).caveats).toEqual([
      expect.stringContaining("past its trigger"),
    ]);
    expect((await contextOf("claude-sonnet-4-6", 180_000)).caveats).toEqual([]);
  });

  it("does not carry the pace across a compaction", async () => {
    const world = new World();
    world.claude().turn(20_000).turn(21_000).turn(22_000).turn(23_000).compact().turn(30_000).turn(31_000);
    expect((await world.only()).forecast.turnsLeft).toBeNull();
  });

  it("takes the cache's lifetime from the usage record", async () => {
    const world = new World();
    const usage = usageOf(9000, { cache_creation: { ephemeral_1h_input_tokens: 500, ephemeral_5m_input_tokens: 0 } });
    world
      .claude({ clock: Date.parse("2026-03-04T10:00:00Z") })
      .prompt("Hello")
      .reply(0, { usage });
    expect((await world.only()).cacheExpiresAt).toBe("2026-03-04T11:00:00.000Z");
  });
});
