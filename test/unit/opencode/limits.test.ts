import path from "node:path";
import { describe, expect, it } from "vitest";
import { write } from "../../builders/files.mjs";
import { providersWith } from "../../builders/opencode.mjs";
import { storeCatalogue } from "../../builders/opencode2.mjs";
import { withOpenCode, withOpenCode2 } from "./setting";

const configure = (world, settings, name = "opencode.json") =>
  write(path.join(world.home, ".config", "opencode", name), settings);

describe("OpenAI's models", () => {
  const model = {
    limit: { context: 1_050_000, input: 922_000, output: 128_000 },
    experimental: { modes: { fast: {}, pro: {} } },
  };
  const catalogue = { openai: { models: { "gpt-5.4": model, "gpt-5.6-sol": model, "gpt-6.1": model } } };

  function replyFrom(version, name, cost) {
    const { world, database, begin } = version === 1 ? withOpenCode() : withOpenCode2();
    if (version === 1) write(path.join(world.home, ".cache", "opencode", "models.json"), catalogue);
    else storeCatalogue(database, catalogue);
    const session = version === 1 ? database.session() : begin();
    Object.assign(session, { provider: "openai", model: name }).turn(250_000, "Hello", { cost });
    return world;
  }

  // A cost of 0 is the mark of a ChatGPT sign-in.
  it.each([
    [1, "gpt-5.6-sol", 0, 400_000, 252_000],
    [1, "gpt-5.6-sol-fast", 0, 400_000, 252_000],
    [1, "gpt-5.4", 0, 1_050_000, 902_000],
    [1, "gpt-5.6-sol", 2, 1_050_000, 902_000],
    [1, "gpt-5.6-sol-pro", 2, 1_050_000, 902_000],
    [1, "gpt-5.6-sol-slow", 2, null, null],
    [2, "gpt-5.6-sol", 0, 400_000, 231_200],
    [2, "gpt-6.1-fast", 0, 628_000, 425_000],
    [2, "gpt-6.1-pro", 2, 1_050_000, 783_700],
  ])(
    "in version %i, %s at $%i has a window of %s and compacts at %s",
    async (version, name, cost, window, compactsAt) => {
      expect((await replyFrom(version, name, cost).only()).context).toMatchObject({ window, compactsAt });
    },
  );

  it("a price in the settings is no sign of a sign-in, and the user's window goes by the provider's real name", async () => {
    const world = replyFrom(1, "gpt-5.6-sol", 0);
    expect((await world.only({ contextWindows: { "openai/gpt-5.6-sol": 500_000 } })).context.percent).toBe(50);
    configure(world, { provider: { openai: { models: { "gpt-5.6-sol": { cost: { input: 0, output: 0 } } } } } });
    expect((await world.only()).context.window).toBe(1_050_000);
  });
});

describe("version 2", () => {
  it.each([
    [{ context: 200_000 }, {}, 170_000],
    [{ context: 100_000, input: 80_000 }, {}, 64_000],
    [{ context: 20_000 }, {}, 17_000],
    [{ context: 200_000 }, { buffer: "20%", reserved: 5 }, 160_000],
    [{ context: 200_000 }, { reserved: 10_000 }, 190_000],
    [{ context: 200_000 }, { buffer: 300_000 }, 170_000],
    [{ context: 200_000 }, { auto: false }, null],
  ])("%j with %j compacts at %s", async (limit, compaction, compactsAt) => {
    const { world, begin } = withOpenCode2();
    begin().turn(5000);
    configure(world, { providers: providersWith({ large: limit }), compaction });
    configure(world, { provider: providersWith({ large: { input: 1000 } }) }, "config.json");
    expect((await world.only()).context).toMatchObject({ window: limit.context, compactsAt });
  });

  it("follows the catalogue that it checked last, and guesses without one", async () => {
    const { world, database, begin } = withOpenCode2();
    const session = begin().turn(5000);
    const watch = await world.watch();
    const expectWindow = async (window, windowSource) => {
      await watch.recheck();
      expect(watch.session(session).context).toMatchObject({ window, windowSource });
    };
    storeCatalogue(database, providersWith({ large: { context: 60_000 } }), ":abc");
    await expectWindow(60_000, "model");
    storeCatalogue(database, {});
    await expectWindow(200_000, "guess");
    database.run("DELETE FROM kv;");
    write(path.join(world.home, ".cache", "opencode", "models.json"), providersWith({ large: { context: 70_000 } }));
    await expectWindow(70_000, "guess");
  });
});

it.each([
  [{ provider: providersWith({ large: { context: "100000" } }) }, "limit.context"],
  [{ compaction: { reserved: "10000" } }, "compaction.reserved"],
])("a number in quotes is a problem: %j", async (settings, key) => {
  const { world, database } = withOpenCode();
  database.session().turn(5000);
  configure(world, settings);
  expect((await world.list()).problems).toMatchObject([{ message: expect.stringContaining(`${key} is in quotes`) }]);
});
