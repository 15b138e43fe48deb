// The ways in which Claude Code's usage gets miscounted.
import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../src/model/time";
import { usageOf } from "../../builders/claude.mjs";
import { write } from "../../builders/files.mjs";
import { World } from "../../support/world";
import { billed, costing, forkOf, NOON, rowsIn, spent, tokensBySession } from "./spending";

const API_ID = "msg_01AbCdEfGhIjKlMnOpQrStUv";
const BEDROCK = { id: "msg_bdrk_01AbCdEfGhIjKlMnOpQrStUv", requestId: undefined };

function begun(options = {}) {
  const world = new World();
  return { world, session: world.claude({ clock: NOON, ...options }).prompt("Begin") };
}

const costsByModel = async (world) =>
  Object.fromEntries((await spent(world, "model")).rows.map(({ key, usd }) => [key, usd]));

describe("a reply", () => {
  it("of several rows counts once, with its last usage, even if it is saved half way", async () => {
    const { world, session } = begun();
    session.reply(0, { id: API_ID, usage: usageOf(1000, { output_tokens: 1 }) });
    expect((await spent(world)).total).toMatchObject({ replies: 1, tokens: { output: 1 } });
    for (const output_tokens of [1, 250, 250])
      session.reply(0, { id: API_ID, usage: usageOf(1000, { output_tokens }) });
    expect((await spent(world)).total).toMatchObject({ replies: 1, tokens: { input: 3, cacheRead: 997, output: 250 } });
  });

  it("with no request id goes by its message id, until the next prompt", async () => {
    const { world, session } = begun();
    const relayed = { id: "chatcmpl-1", requestId: undefined };
    session.reply(1000, relayed).reply(1000, relayed).prompt("More").reply(1000, relayed);
    const other = world.claude({ clock: NOON }).prompt("Begin").reply(1000, relayed);
    expect(await tokensBySession(world)).toEqual({ [session.id]: 2200, [other.id]: 1100 });
  });

  it.each([API_ID, "1"])("behind a relay that gives each the id %s goes by its request id", async (id) => {
    const { world, session } = begun();
    for (const requestId of ["a", "a", "b", "c"]) session.reply(1000, { id, requestId });
    expect((await spent(world)).total.replies).toBe(3);
  });

  it("behind a relay that gives every session the same id is not taken for another session's", async () => {
    const { world, session } = begun();
    const other = world.claude({ clock: NOON }).prompt("Begin");
    session.reply(1000, { id: API_ID, requestId: "a" }).reply(1000, { id: API_ID, requestId: "b" });
    other.reply(1000, { id: API_ID, requestId: "c" });
    expect(await tokensBySession(world)).toEqual({ [session.id]: 2200, [other.id]: 1100 });
  });

  it("that Claude Code made up, or that a compaction wrote again, adds nothing", async () => {
    const { world, session } = begun();
    const rows = rowsIn(session.reply(1000));
    session.at(NOON + MINUTE).reply(5000, { model: "<synthetic>" });
    session.compact().append(...rows);
    expect(await tokensBySession(world)).toEqual({ [session.id]: 1100 });
  });
});

describe("a copy of the history", () => {
  it.each([
    ["--fork-session", ({ id }) => ({ requestSessionId: id })],
    ["/branch", ({ id }) => ({ forkedFrom: { sessionId: id } })],
  ])("by %s counts for the session that made it, whichever is read first", async (_, marksOf) => {
    const { world, session } = begun();
    const fork = forkOf(world, session.reply(1000), marksOf(session)).turn(2000);
    const original = fs.readFileSync(session.file);
    fs.rmSync(session.file);
    expect(await tokensBySession(world)).toEqual({ [fork.id]: 3200 });
    write(session.file, original);
    expect(await tokensBySession(world)).toEqual({ [session.id]: 1100, [fork.id]: 2100 });
  });

  it("that does not say so counts for the older file", async () => {
    const { world, session } = begun({ id: "ffffffff-0000-4000-8000-000000000000" });
    const bornAt = (file) => Math.floor(fs.statSync(file).birthtimeMs);
    let attempt = 0;
    await expect
      .poll(() => bornAt(write(path.join(world.home, `now-${attempt++}`), "")))
      .toBeGreaterThan(bornAt(session.file));
    const fork = forkOf(world, session.reply(1000), {}).turn(2000);
    expect(await tokensBySession(world)).toEqual({ [session.id]: 1100, [fork.id]: 2100 });
  });

  it("is known for one weeks later, when the original has been deleted", async () => {
    const { world, session } = begun();
    session.reply(1000);
    const recent = world.claude({ clock: NOON + 40 * DAY }).turn(3000);
    await spent(world);
    const fork = forkOf(world, session).at(recent.clock).turn(2000);
    fs.rmSync(session.file);
    expect(await tokensBySession(world)).toEqual({ [session.id]: 1100, [fork.id]: 2100, [recent.id]: 3100 });
  });

  it.each([
    ["under a new request id", { id: API_ID }, { id: API_ID, requestId: "req_replayed" }],
    ["on Bedrock, with no request id,", BEDROCK, BEDROCK],
  ])("that a side question replays %s is the parent's", async (_, original, replayed) => {
    const { world, session } = begun();
    session.reply(1000, original);
    session
      .subagent("aside")
      .at(NOON + MINUTE)
      .reply(9000, replayed)
      .turn(2000);
    expect(await tokensBySession(world)).toEqual({ [session.id]: 3200 });
  });
});

it("subagents, a workflow's and those of early versions count toward their main session", async () => {
  const { world, session } = begun();
  session.reply(0, costing(0.15)).reply(0, { ...costing(0.3), isSidechain: true });
  session.subagent("a1").prompt("Look").reply(0, costing(0.6));
  const worker = session.subagent("w1");
  worker.file = path.join(path.dirname(worker.file), "workflows", "wf_1", path.basename(worker.file));
  worker.prompt("Work").reply(0, costing(0.45));
  expect((await spent(world)).rows).toMatchObject([{ key: `claude:${session.id}`, replies: 4, usd: 1.5 }]);
  expect((await world.only()).computedCost).toEqual({ usd: 1.5, unpricedModels: [] });
});

describe("the price", () => {
  const written = (forAnHour) => ({
    cache_creation_input_tokens: 100_000,
    cache_creation: { ephemeral_1h_input_tokens: forAnHour, ephemeral_5m_input_tokens: 100_000 - forAnHour },
  });
  const iteration = (type, input_tokens, model?, output_tokens = 1000) => ({
    type,
    input_tokens,
    output_tokens,
    model,
  });

  it.each([
    ["a five-minute cache write", written(0), 0.375],
    ["a cache write that is in part for an hour", written(40_000), 0.225 + 0.24],
    ["a web search", { input_tokens: 10_000, server_tool_use: { web_search_requests: 2 } }, 0.05],
  ])("of %s", async (_, counts, usd) => {
    const { world, session } = begun();
    session.reply(0, billed(counts));
    expect((await spent(world)).total.usd).toBeCloseTo(usd, 9);
  });

  it("that the user gives for tokens leaves that of web searches", async () => {
    const { world, session } = begun();
    session.reply(0, billed({ input_tokens: 10_000, server_tool_use: { web_search_requests: 100 } }));
    const settings = { prices: { "claude-sonnet-4-6": { input: 10, output: 10 } } };
    expect((await spent(world, "day", { settings })).total.usd).toBe(1.1);
  });

  it("of a long prompt is for that whole request, and never for a sum", async () => {
    const { world, session } = begun({ model: "claude-sonnet-4-5" });
    const half = iteration("message", 150_000, undefined, 0);
    session.reply(0, billed({ input_tokens: 200_000 }));
    session.reply(0, billed({ input_tokens: 300_000, iterations: [half, half] }));
    expect((await spent(world)).total.usd).toBe(1.5);
    session.reply(0, billed({ input_tokens: 100_000, cache_read_input_tokens: 150_000, output_tokens: 10_000 }));
    expect((await spent(world)).total.usd).toBeCloseTo(1.5 + 0.6 + 0.09 + 0.225, 9);
  });

  it("goes by the recorded speed and region, and not by today's settings", async () => {
    const { world, session } = begun({ model: "claude-opus-5-6" });
    write(path.join(world.claudeDir, "settings.json"), { fastMode: true });
    for (const speed of ["standard", "fast"])
      for (const inference_geo of ["not_available", "us"])
        session.reply(0, billed({ input_tokens: 100_000, speed, inference_geo }));
    expect(await costsByModel(world)).toEqual({
      "claude-opus-5-6": 0.4,
      "claude-opus-5-6 (us)": 0.44,
      "claude-opus-5-6 (fast)": 0.8,
      "claude-opus-5-6 (fast, us)": 0.88,
    });
  });

  it.each([
    ["an advisor", [iteration("message", 10_000), iteration("advisor_message", 20_000, "claude-opus-4-6")], 0.125],
    [
      "a declined attempt",
      [iteration("message", 20_000, "claude-opus-4-6"), iteration("fallback_message", 10_000)],
      0.125,
    ],
    [
      "a refusal",
      [iteration("message", 20_000, "claude-opus-4-6", 0), iteration("fallback_message", 10_000)],
      undefined,
    ],
    ["a compaction", [iteration("compaction", 20_000, "claude-opus-4-6"), iteration("message", 10_000)], undefined],
  ])("of a reply with %s among its iterations", async (_, iterations, opusCost) => {
    const { world, session } = begun();
    session.reply(0, billed({ input_tokens: 10_000, output_tokens: 1000, iterations }));
    expect(await costsByModel(world)).toEqual({ "claude-sonnet-4-6": 0.045, "claude-opus-4-6": opusCost });
    expect((await spent(world)).total.replies).toBe(1);
  });
});

describe("the cache", () => {
  const wrote = (tokens, lifetime = "5m") =>
    billed({ cache_creation_input_tokens: tokens, cache_creation: { [`ephemeral_${lifetime}_input_tokens`]: tokens } });

  it("saves what reads would have cost as input, less the surcharge on writes", async () => {
    const { world, session } = begun();
    session.reply(0, wrote(100_000)).reply(0, billed({ cache_read_input_tokens: 100_000 }));
    expect((await spent(world)).cache).toEqual({ savedUsd: 0.195, expiredTokens: 0, expiredUsd: 0 });
  });

  it.each([
    ["after its five minutes", "5m", 6 * MINUTE, 110_000, {}, 100_000, 0.345],
    ["after its hour", "1h", 2 * HOUR, 110_000, {}, 100_000, 0.57],
    ["within its hour", "1h", 6 * MINUTE, 110_000, {}, 0, 0],
    ["for a shorter prompt", "5m", HOUR, 20_000, {}, 0, 0],
    ["for another model", "5m", HOUR, 110_000, { model: "claude-opus-4-6" }, 0, 0],
  ])("that is written again %s", async (_, lifetime, pauseMs, tokens, options, expiredTokens, expiredUsd) => {
    const { world, session } = begun();
    session.reply(0, wrote(100_000, lifetime));
    await spent(world);
    session.at(NOON + pauseMs).reply(0, { ...wrote(tokens, lifetime), ...options });
    expect((await spent(world)).cache).toMatchObject({ expiredTokens, expiredUsd });
  });
});
