import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { codexFor } from "./rig.mjs";

const limit = (tokens) => `model_auto_compact_token_limit = ${tokens}\n`;
const afterTurn = (percent) => `model_post_turn_compact_threshold_percent = ${percent}\n`;
const GROWTH_ONLY = 'model_auto_compact_token_limit_scope = "body_after_prefix"\n';

/** Makes a first turn of `opening` tokens, then one just below our trigger, and one on it. */
async function expectSameTrigger(rig, turn, opening) {
  await turn(opening);
  const { compactsAt } = (await rig.lists({ tokens: opening })).context;
  // A count is acted on as its turn ends or as the next begins, so each is followed by a small turn.
  const compactsFrom = async (tokens) => (await turn(tokens)) || (await turn(opening));
  assert(!(await compactsFrom(compactsAt - 1)), `It compacted below ${compactsAt}.`);
  assert(await compactsFrom(compactsAt), `It did not compact at ${compactsAt}.`);
}

describe("Codex compacts at our trigger, to the token", () => {
  for (const config of ["", limit(100_000), limit(250_000), afterTurn(33), afterTurn(100), GROWTH_ONLY]) {
    it(`with ${config.trim() || "nothing set"}`, async (test) => {
      const rig = await codexFor(test, { config });
      await expectSameTrigger(rig, await rig.startThread(), 30_000);
    });
  }

  it("with a limit on growth, which starts anew after each compaction", async (test) => {
    const rig = await codexFor(test, { config: GROWTH_ONLY + limit(100_000) });
    const turn = await rig.startThread();
    await turn(20_000);
    await turn(120_000);
    await expectSameTrigger(rig, turn, 50_000);
  });
});
