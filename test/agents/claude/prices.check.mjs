import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { json } from "node:stream/consumers";
import { describe, it } from "node:test";
import { claudeFor } from "./rig.mjs";

const NEWEST = JSON.parse(fs.readFileSync("src/usage/newest-prices.json", "utf8"));
const NOTHING = { input_tokens: 0, cache_creation_input_tokens: 0, cache_read_input_tokens: 0, output_tokens: 0 };
const written = (lifetime) => ({
  cache_creation_input_tokens: 10_000,
  cache_creation: { ephemeral_5m_input_tokens: 0, ephemeral_1h_input_tokens: 0, [lifetime]: 10_000 },
});

/** One kind of token at a time, so that a difference names the price that is wrong. */
const REQUESTS = {
  input: { input_tokens: 10_000 },
  cacheRead: { cache_read_input_tokens: 10_000 },
  cacheWrite: written("ephemeral_5m_input_tokens"),
  hourCacheWrite: written("ephemeral_1h_input_tokens"),
  output: { output_tokens: 10_000 },
  search: { input_tokens: 10_000, server_tool_use: { web_search_requests: 1 } },
  longContext: { input_tokens: 300_000 },
};

/** Answers each request with the usage that was set last. */
async function startBillingApi(test) {
  const api = { usage: NOTHING, replies: 0 };
  const server = http.createServer(async (request, response) => {
    if (!new URL(request.url, "http://mock").pathname.endsWith("/messages")) return response.writeHead(404).end("{}");
    const { model, tools } = await json(request);
    const usage = tools?.length > 0 ? api.usage : NOTHING;
    const message = { id: `msg_${++api.replies}`, type: "message", role: "assistant", model, content: [], usage };
    const events = [
      { type: "message_start", message },
      { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
      { type: "content_block_delta", index: 0, delta: { type: "text_delta", text: "Done." } },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: "end_turn" }, usage },
      { type: "message_stop" },
    ];
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  test.after(() => server.close().closeAllConnections());
  return Object.assign(api, { url: `http://127.0.0.1:${server.address().port}` });
}

async function expectSameCost(test, model, speeds) {
  const [rig, api] = [await claudeFor(test), await startBillingApi(test)];
  Object.assign(rig.variables, { ANTHROPIC_BASE_URL: api.url, DISABLE_AUTO_COMPACT: "1" });
  const formats = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"];
  const agent = rig.converse(["-p", "--model", model, ...formats]);
  let theirs = 0;
  const steps = [];
  for (const speed of speeds) {
    for (const [name, usage] of Object.entries(REQUESTS)) {
      api.usage = { ...NOTHING, ...usage, speed };
      agent.send({ type: "user", message: { role: "user", content: name } });
      const { total_cost_usd } = await agent.receive(({ type }) => type === "result");
      steps.push(`${speed} ${name} $${(total_cost_usd - theirs).toFixed(6)}`);
      theirs = total_cost_usd;
    }
  }
  test.diagnostic(`Claude Code charged: ${steps.join(", ")}`);
  await rig.lists({ turns: speeds.length * (Object.keys(REQUESTS).length - 1) });
  const { total, unpricedModels } = await rig.cli("usage");
  assert.deepEqual([total.usd?.toFixed(6), unpricedModels], [theirs.toFixed(6), []]);
}

describe("our cost is Claude Code's own", () => {
  for (const [model, tiers] of Object.entries(NEWEST))
    it(`for ${model}`, (test) => expectSameCost(test, model, Object.keys(tiers)));
  // A new default model fails here until it has a price.
  for (const alias of ["opus", "sonnet", "haiku", "fable"])
    it(`for the default ${alias}`, (test) => expectSameCost(test, alias, ["standard"]));
});
