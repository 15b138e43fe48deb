// Codex and Gemini CLI state no cost, so the prices of their newest models are held to the catalogue that Pi ships.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { it } from "node:test";

const readJson = (file) => JSON.parse(fs.readFileSync(file, "utf8"));
const CATALOGUE = path.join(process.env.AGENTS_DIR, "node_modules/@earendil-works/pi-ai/dist/providers/data");
const models = ["openai", "google"]
  .flatMap((maker) => Object.values(readJson(path.join(CATALOGUE, `${maker}.json`))))
  .flatMap(Object.values);

const ratesOf = ({ input, cacheRead, cacheWrite, output }) => ({
  input,
  cacheRead,
  output,
  ...(cacheWrite && { cacheWrite }),
});

for (const [id, { standard }] of Object.entries(readJson("src/usage/newest-prices.json"))) {
  if (id.startsWith("claude")) continue;
  it(`our price for ${id} is Pi's`, () => {
    const { cost } = models.find((model) => model.id === id);
    const [long] = (cost.tiers ?? []).map((tier) => ({ abovePrompt: tier.inputTokensAbove, ...ratesOf(tier) }));
    assert.deepEqual(standard, { ...ratesOf(cost), ...(long && { long }) });
  });
}
