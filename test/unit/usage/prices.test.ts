import { describe, expect, it } from "vitest";
import { scheduleFor } from "../../../src/features/usage/price-table";
import { ratesAt } from "../../../src/features/usage/prices";
import { costText, dollars } from "../../../src/model/usage-words";
import { snapshotOf, World } from "../../support/world";
import { billed, ledgerOf, NOON, spent } from "./spending";

const inputRate = (model, at = NOON, tier = null) => ratesAt(scheduleFor([model, tier]), at, 1000)?.input;

describe("the table", () => {
  it.each([
    ["claude-opus-5-6[1m]", 4],
    ["claude-opus-5-6-20261001", 4],
    ["claude-opus-5.6", 4],
    ["us.anthropic.claude-sonnet-4-5-20250929-v1:0", 3],
    ["claude-sonnet-4-5@20250929", 3],
    ["anthropic/Claude-Haiku-4.5", 1],
    ["gemini-2.5-pro", 1.25],
    ["openai/gpt-6.3-astra", 8],
    ["claude-3-5-sonnet-latest", 3],
    ["gpt-reserve", inputRate("gpt-5.6-luna")],
    ["deepseek-reasoner", 0.55],
    ["glm-5.1", 1.4],
    ["GLM-4.7", 0.6],
    ["MiniMax-M2.5-highspeed", 0.6],
    ["grok-4-fast", 0.2],
    // Copilot
    ["claude-opus-4.6-fast", 30],
    ["claude-opus-4.7-1m-internal", 5],
    ["claude-sonnet-4", 3],
    // OpenRouter and Vercel
    ["anthropic/claude-opus-4.6-fast", 30],
    ["anthropic/claude-3.7-sonnet:thinking", 3],
    ["openai/gpt-6.3-astra-fast", 16],
    ["openai/gpt-5.4-fast", 5],
    ["openrouter/z-ai/glm-5.1", 1.4],
    ["moonshotai/kimi-k2.5", 0.6],
    // Bedrock
    ["global.anthropic.claude-opus-4-6-v1[1m]", 5],
    ["us-gov.anthropic.claude-3-haiku-20240307-v1:0", 0.25],
    ["arn:aws:bedrock:eu-west-1:1:inference-profile/eu.anthropic.claude-haiku-4-5-20251001-v1:0", 1],
    ["openai.gpt-5.4", 2.5],
    // Vertex and Google
    ["claude-3-5-sonnet-v2@20241022", 3],
    ["publishers/anthropic/models/claude-opus-4-6@default", 5],
    ["models/gemini-2.5-pro-preview-06-05", 1.25],
    ["gemini-2.0-flash-001", 0.1],
    ["gemini-3.1-pro-preview-customtools", 2],
    // Hosts that name themselves
    ["accounts/fireworks/models/gpt-oss-120b", 0.15],
    ["@cf/openai/gpt-oss-120b", 0.35],
  ])("prices %s at %s", (model, input) => {
    expect(input).toBeGreaterThan(0);
    expect(inputRate(model)).toBe(input);
  });

  it.each([
    ...["deepseek-r1:14b", "deepseek-r1", "gpt-oss:20b", "kimi-k2.5:cloud", "mixtral-8x7b:latest", "ollama/glm-5.1"],
    ...["openai/gpt-oss-20b", "zai-org/GLM-5.1", "hf.co/unsloth/kimi-k2.5", "lmstudio/claude-sonnet-4-6"],
    ...["z-ai/glm-5.3:free", "anthropic/claude-opus-4.6:batch", "anthropic/claude-opus-4.6-batch"],
    ...["claude-haiku-4.5-fast", "glm-5.3-fast", "gpt-5.6-sol-pro", "deepseek-v4-flash-vision", "claude-opus-4-60"],
    ...["qwen3.5-27b-claude-4.6-opus-distilled", "gemini-3.6-flash-cyber", "ministral-3b-latest", "glm-4-plus"],
    ...["arn:aws:bedrock:eu-west-1:1:application-inference-profile/a1b2", "house-model", "constructor", "", null],
  ])("has no price for %s, whatever it resembles", (model) => {
    expect(scheduleFor([model, null])).toEqual([]);
  });

  it("uses the price of the reply's day", () => {
    expect(["2026-08-20T23:59Z", "2026-08-21T00:00Z"].map((at) => inputRate("gpt-5.6-sol", Date.parse(at)))).toEqual([
      5, 4,
    ]);
  });

  it("has the long prompts and tiers of a GPT model that the library lacks", () => {
    const rates = (tier, prompt) => ratesAt(scheduleFor(["gpt-6.3-astra", tier]), NOON, prompt);
    expect([rates(null, 272_000), rates(null, 272_001), rates("priority", 272_001), rates("flex", 1)]).toMatchObject([
      { input: 8, output: 40 },
      { input: 16, output: 60 },
      { input: 32, output: 120 },
      { input: 4, output: 20 },
    ]);
  });

  it("does not pass off the standard price as that of a tier that it lacks", () => {
    expect(inputRate("claude-haiku-4-5", NOON, "fast")).toBeUndefined();
  });
});

describe("a model with no price", () => {
  it("is named, has its tokens counted, and is never $0", async () => {
    const world = new World();
    const session = world.claude({ model: "house-model" }).turn(1000);
    const unpriced = { unpricedModels: ["house-model"] };
    expect(await spent(world)).toMatchObject({ total: { usd: null, unpricedTokens: 1100 }, ...unpriced });
    expect(costText((await world.only()).computedCost)).toBe("no price for house-model");
    session.reply(0, { ...billed({ input_tokens: 100_000 }), model: "claude-sonnet-4-6" });
    expect(await spent(world)).toMatchObject({ total: { usd: 0.3, unpricedTokens: 1100 }, ...unpriced });
    expect(costText((await world.only()).computedCost)).toBe("$0.30 API-equivalent, and no price for house-model");
  });

  it("is mended by the setting, for the past too, without a write to the ledger", async () => {
    const world = new World();
    const counts = { input_tokens: 1e6, cache_read_input_tokens: 1e6, cache_creation_input_tokens: 1e6 };
    world.claude({ model: "House-Model" }).reply(0, billed({ ...counts, output_tokens: 1e6 }));
    await spent(world);
    const before = snapshotOf(ledgerOf(world));
    const costAt = async (price) =>
      (await spent(world, "day", { settings: { prices: { " house-model": price } } })).total;
    expect(await costAt({ input: 1, cacheRead: 0.5, cacheWrite: 2, output: 10 })).toMatchObject({
      usd: 13.5,
      unpricedTokens: 0,
    });
    expect(await costAt({ input: 1, output: 10 })).toMatchObject({ usd: 13 });
    expect(await costAt({ input: 0, output: 0 })).toMatchObject({ usd: 0 });
    expect(snapshotOf(ledgerOf(world))).toEqual(before);
  });
});

it("the setting outranks the agent's own figure, which outranks the table", async () => {
  const world = new World();
  world.pi().prompt("Go").reply(100_000, { model: "claude-sonnet-4-6" });
  expect((await spent(world)).total.usd).toBe(0.1);
  const prices = { "claude-sonnet-4-6": { input: 20, output: 20 } };
  expect((await spent(world, "day", { settings: { prices } })).total.usd).toBe(2);
});

it("dollars are written so that a cost never reads as nothing", () => {
  expect([null, 0, 0.004, 1234.5, -2].map(dollars)).toEqual(["no price", "$0.00", "<$0.01", "$1,234.50", "-$2.00"]);
});

it("the CLI reads a price in quotes, and warns of one that is no number", async () => {
  const world = new World();
  world.claude({ model: "house-model" }).reply(0, billed({ input_tokens: 1e6 }));
  const priced = (input) => ["usage", "--set", `prices=${JSON.stringify({ "house-model": { input, output: 1 } })}`];
  expect(await world.json(...priced("2.5"))).toMatchObject({ total: { usd: 2.5 }, problems: [] });
  expect((await world.cli(...priced("2,5"))).stderr).toContain('"2,5" is not a number');
});
