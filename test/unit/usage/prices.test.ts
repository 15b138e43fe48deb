import { createRequire } from "node:module";
import path from "node:path";
import { waitForUpdate } from "@pydantic/genai-prices";
import { describe, expect, it } from "vitest";
import { costText, dollars } from "../../../src/model/usage-words";
import { scheduleFor } from "../../../src/usage/price-table";
import { ratesAt } from "../../../src/usage/prices";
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
    ["house-model", undefined],
    ["constructor", undefined],
    [null, undefined],
  ])("prices %s at %s", (model, input) => {
    expect(inputRate(model)).toBe(input);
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

  it("answers the same once the build has trimmed it", async () => {
    const built = createRequire(import.meta.url)(path.resolve("dist/price-table.js"));
    const models = new Set((await waitForUpdate()).flatMap((provider) => provider.models.map(({ id }) => id)));
    const kinds = [...models].flatMap((model) => [null, "priority"].map((tier) => [model, tier]));
    const schedules = kinds.map(scheduleFor);
    expect(schedules.filter(({ length }) => length > 0).length).toBeGreaterThan(300);
    expect(kinds.map(built.scheduleFor)).toEqual(schedules);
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
