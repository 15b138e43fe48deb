import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { json } from "node:stream/consumers";
import { describe, it } from "node:test";
import { claudeFor } from "./rig.mjs";

const NEWEST = JSON.parse(fs.readFileSync("src/features/usage/newest-prices.json", "utf8"));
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

const iteration = (type, input_tokens, model) => ({ ...NOTHING, type, input_tokens, output_tokens: 100, model });
const after = (...iterations) => ({ input_tokens: 1000, output_tokens: 100, iterations });

/** Replies that are several requests, or that cost more than the list price. */
const SPECIAL_REQUESTS = {
  advisor: after(iteration("message", 1000), iteration("advisor_message", 20_000, "claude-opus-4-6")),
  fallback: after(
    { ...iteration("message", 20_000, "claude-opus-4-6"), output_tokens: 0 },
    iteration("fallback_message", 1000, "claude-opus-5-6"),
  ),
  advisorInRegion: {
    ...after(iteration("message", 1000), iteration("advisor_message", 20_000, "claude-opus-4-6")),
    inference_geo: "us",
  },
  compaction: after(iteration("compaction", 20_000), iteration("message", 1000)),
  region: {
    input_tokens: 10_000,
    output_tokens: 1000,
    inference_geo: "us",
    server_tool_use: { web_search_requests: 1 },
  },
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

async function expectSameCost(test, model, speeds, requests = REQUESTS) {
  const [rig, api] = [await claudeFor(test), await startBillingApi(test)];
  Object.assign(rig.variables, { ANTHROPIC_BASE_URL: api.url, DISABLE_AUTO_COMPACT: "1" });
  const formats = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"];
  const agent = rig.converse(["-p", "--model", model, ...formats]);
  let theirs = 0;
  const steps = [];
  for (const speed of speeds) {
    for (const [name, usage] of Object.entries(requests)) {
      api.usage = { ...NOTHING, ...usage, speed };
      agent.send({ type: "user", message: { role: "user", content: name } });
      const { total_cost_usd } = await agent.receive(({ type }) => type === "result");
      steps.push(`${speed} ${name} $${(total_cost_usd - theirs).toFixed(6)}`);
      theirs = total_cost_usd;
    }
  }
  test.diagnostic(`Claude Code charged: ${steps.join(", ")}`);
  const turns = Object.values(requests).filter((usage) => usage !== REQUESTS.output).length;
  await rig.lists({ turns: speeds.length * turns });
  const { total, unpricedModels } = await rig.cli("usage");
  assert.deepEqual([total.usd?.toFixed(6), unpricedModels], [theirs.toFixed(6), []]);
}

describe("our cost is Claude Code's own", () => {
  for (const [model, tiers] of Object.entries(NEWEST).filter(([id]) => id.startsWith("claude")))
    it(`for ${model}`, (test) => expectSameCost(test, model, Object.keys(tiers)));
  it("for advisors, fallbacks and regions", (test) =>
    expectSameCost(test, "claude-opus-5-6", ["standard", "fast"], SPECIAL_REQUESTS));
  // A new default model fails here until it has a price.
  for (const alias of ["opus", "sonnet", "haiku", "fable"])
    it(`for the default ${alias}`, (test) => expectSameCost(test, alias, ["standard"]));
});
