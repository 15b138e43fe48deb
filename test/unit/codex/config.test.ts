import path from "node:path";
import { expect, it } from "vitest";
import { write } from "../../builders/files.mjs";
import { World } from "../../support/world";

const LIMIT = "model_auto_compact_token_limit";
const SCOPE = "model_auto_compact_token_limit_scope";
const AFTER_TURN = "model_post_turn_compact_threshold_percent";
const GROWTH_ONLY = `${SCOPE} = "body_after_prefix"`;
const USUAL_TRIGGER = 244_800;

/** The thread's first request has 30,000 tokens of input, in a window of 258,400. */
function worldWith(config) {
  const world = new World();
  write(path.join(world.codexDir, "config.toml"), config);
  return { world, thread: world.codex().turn(30_100).turn(60_000) };
}

it.each([
  ["", USUAL_TRIGGER],
  [`${LIMIT} = 100_000\n${SCOPE} = "total"`, 100_000],
  [`${LIMIT} = 250_000`, USUAL_TRIGGER],
  [`${LIMIT} = -1`, 0],
  [`${AFTER_TURN} = 50`, 129_200],
  [`\uFEFF${AFTER_TURN}=33 # early\r\n`, 85_272],
  [`${AFTER_TURN} = 0`, USUAL_TRIGGER],
  [`${AFTER_TURN} = 100`, USUAL_TRIGGER],
  [`${AFTER_TURN} = 50\n${LIMIT} = 100_000`, 100_000],
  [`${GROWTH_ONLY}\n${LIMIT} = 100_000`, 130_000],
  [GROWTH_ONLY, 258_400],
])("with %j a thread compacts at %i", async (config, compactsAt) => {
  expect(await worldWith(config).world.list()).toMatchObject({ sessions: [{ context: { compactsAt } }], problems: [] });
});

it("a limit on growth counts from the first request after a compaction", async () => {
  const { world, thread } = worldWith(`${GROWTH_ONLY}\n${LIMIT} = 100_000`);
  thread.record("compacted", {}).turn(50_100).turn(70_000);
  expect((await world.only()).context.compactsAt).toBe(150_000);
});

it.each([
  [`${LIMIT} = "secret"`, `its ${LIMIT} has`],
  [`${LIMIT} = "100000"`, `its ${LIMIT} has`],
  [`${SCOPE} = "secret"`, `its ${SCOPE} has`],
  [`${AFTER_TURN} = 101`, `its ${AFTER_TURN} has`],
  [`${AFTER_TURN} = 50.0`, `its ${AFTER_TURN} has`],
  ['token = "secret"\nsecret key', "not valid TOML (see line 2)"],
])("%j, with which Codex does not start, is a problem that quotes nothing", async (config, cause) => {
  const { sessions, problems } = await worldWith(config).world.list();
  expect(sessions[0].context.compactsAt).toBe(USUAL_TRIGGER);
  expect(problems).toMatchObject([{ message: expect.stringContaining(cause) }]);
  expect(JSON.stringify(problems)).not.toContain("secret");
});
