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

const gateway = Object.values(readJson(path.join(CATALOGUE, "vercel-ai-gateway.json"))).flatMap(Object.values);
const ours = Object.entries(readJson("src/features/usage/newest-prices.json"));

const ratesOf = ({ input, cacheRead, cacheWrite, output }) => ({
  input,
  cacheRead,
  output,
  ...(cacheWrite && { cacheWrite }),
});

for (const [id, { standard }] of ours) {
  if (/^(claude|glm)/.test(id)) continue;
  it(`our price for ${id} is Pi's`, () => {
    const { cost } = models.find((model) => model.id === id);
    const [long] = (cost.tiers ?? []).map((tier) => ({ abovePrompt: tier.inputTokensAbove, ...ratesOf(tier) }));
    assert.deepEqual(standard, { ...ratesOf(cost), ...(long && { long }) });
  });
}

for (const [id, { standard }] of ours.filter(([id]) => id.startsWith("glm")))
  it(`our input and output prices for ${id} are Pi's`, () => {
    const { cost } = gateway.find((model) => model.id === `zai/${id}`);
    assert.deepEqual([standard.input, standard.output], [cost.input, cost.output]);
  });
