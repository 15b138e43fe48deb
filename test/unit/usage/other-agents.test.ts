// The ways in which the other agents' usage gets miscounted.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { HOUR, MINUTE } from "../../../src/model/time";
import { write } from "../../builders/files.mjs";
import { World } from "../../support/world";
import { withOpenCode } from "../opencode/setting";
import { NOON, rowsIn, spent, tokensBySession } from "./spending";

describe("Codex", () => {
  const usageOf = (tokens) => ({ input_tokens: tokens - 100, output_tokens: 100, total_tokens: tokens });
  const recordUsage = (thread, tokens) =>
    thread.record("token_usage_record", {
      usage: usageOf(tokens),
      thread_token_usage: { total_tokens: thread.total + tokens },
    });

  it("has cached tokens within its input, and reasoning within its output", async () => {
    const world = new World();
    const usage = {
      input_tokens: 100_000,
      cached_input_tokens: 80_000,
      cache_write_input_tokens: 5000,
      output_tokens: 1000,
      reasoning_output_tokens: 600,
      total_tokens: 101_000,
    };
    const info = { last_token_usage: usage, total_token_usage: usage };
    world.codex().prompt("Go").event("token_count", { info }).event("token_count", { info });
    expect((await spent(world)).total).toEqual({
      replies: 1,
      tokens: { input: 15_000, cacheRead: 80_000, cacheWrite: 5000, output: 1000 },
      usd: 0.17,
      unpricedTokens: 0,
    });
  });

  it.each([
    ["says where the copy ends", { subagent_history_start_ordinal: 4 }],
    ["does not", { cli_version: "0.128.0" }],
  ])("skips what a subagent that %s replays, and counts equal siblings", async (_, meta) => {
    const world = new World();
    const parent = world.codex({ clock: NOON }).turn(10_000).turn(20_000);
    for (const _ of ["first", "second"]) {
      const source = { subagent: { thread_spawn: {} } };
      const child = world.codex({ clock: NOON + HOUR, parent_thread_id: parent.id, source, ...meta });
      child.record("session_meta", { id: parent.id }).count(10_000).count(20_000);
      child.at(NOON + HOUR + MINUTE).turn(5000);
    }
    expect(await tokensBySession(world)).toEqual({ [parent.id]: 40_000 });
  });

  it("skips the count that a fork repeats from its base", async () => {
    const world = new World();
    const base = world.codex({ clock: NOON }).turn(10_000);
    const history_base = { thread_id: base.id, end_ordinal_exclusive: base.ordinal };
    const fork = world.codex({ clock: NOON + HOUR, ordinal: base.ordinal, history_base });
    fork.prompt("More").count(10_000).answer().count(12_000);
    expect(await tokensBySession(world)).toEqual({ [base.id]: 10_000, [fork.id]: 12_000 });
  });

  it("counts a compaction that has only a usage record, and a response that has both once", async () => {
    const world = new World();
    const thread = recordUsage(world.codex({ clock: NOON }).prompt("Go"), 10_000);
    await spent(world);
    recordUsage(thread.at(NOON + MINUTE), 50_000)
      .count(10_000)
      .record("compacted", {});
    expect((await spent(world)).total.replies).toBe(2);
    expect(await tokensBySession(world)).toEqual({ [thread.id]: 60_000 });
  });

  it("counts one of a plain, an archived and a compressed twin", async () => {
    const world = new World();
    const thread = world.codex({ clock: NOON }).turn(10_000);
    const archived = path.join(world.codexDir, "archived_sessions", path.basename(thread.file));
    write(archived, fs.readFileSync(thread.file));
    expect(await tokensBySession(world)).toEqual({ [thread.id]: 10_000 });
    execFileSync("zstd", ["--quiet", "--rm", archived]);
    fs.rmSync(thread.file);
    expect(await tokensBySession(world)).toEqual({ [thread.id]: 10_000 });
  });

  it("is priced by the tier that was recorded at the time", async () => {
    const world = new World();
    const thread = world.codex({ clock: NOON }).prompt("Go");
    for (const service_tier of ["priority", "default"])
      thread.event("thread_settings_applied", { thread_settings: { service_tier } }).count(100_100);
    expect((await spent(world, "model")).rows).toMatchObject([
      { key: "gpt-5.5 (priority)", usd: 1.2575 },
      { key: "gpt-5.5", usd: 0.503 },
    ]);
  });
});

describe("Gemini CLI", () => {
  it("has cached tokens within its input, and thoughts and tool prompts apart", async () => {
    const world = new World();
    const tokens = { input: 100_000, cached: 80_000, output: 400, thoughts: 600, tool: 4000, total: 105_000 };
    world.gemini().prompt("Go").reply(0, { tokens }).again({ toolCalls: [] });
    expect((await spent(world)).total).toMatchObject({
      replies: 1,
      tokens: { input: 24_000, cacheRead: 80_000, cacheWrite: 0, output: 1000 },
      usd: 0.05,
    });
  });

  it("counts a reply that was rewound or copied to another chat once, and a subagent's for its parent", async () => {
    const world = new World();
    const chat = world.gemini({ clock: NOON }).turn(1000).turn(2000);
    chat.append({ $rewindTo: chat.last.id });
    world.gemini({ clock: NOON, parentId: chat.id }).turn(4000);
    expect(await tokensBySession(world)).toEqual({ [chat.id]: 7300 });
    world.gemini({ clock: NOON + HOUR }).append(...rowsIn(chat).slice(1));
    expect((await spent(world)).total.replies).toBe(3);
    expect((await spent(world, "project")).rows).toMatchObject([{ key: "/projects/docs" }]);
  });
});

describe("a fork adds only its own replies, and a deleted session keeps its own", () => {
  it.each([
    ["copilot", 0],
    ["pi", 0],
    ["qwen", 100],
  ])("in %s", async (agent, output) => {
    const world = new World();
    const session = world[agent]({ clock: NOON }).turn(1000).turn(2000);
    const fork = session.fork({ clock: NOON + HOUR }).turn(4000);
    const expected = { [session.id]: 3000 + 2 * output, [fork.id]: 4000 + output };
    expect(await tokensBySession(world)).toEqual(expected);
    fs.rmSync(session.file);
    expect(await tokensBySession(world)).toEqual(expected);
    expect((await spent(world, "project")).rows).toMatchObject([{ key: session.cwd, replies: 3 }]);
  });

  it("in opencode, whose own dollars are used", async () => {
    const { world, database } = withOpenCode();
    const session = database.session({ clock: NOON }).turn(2000, "Go", { cost: 0.25 });
    const fork = session
      .fork()
      .at(NOON + HOUR)
      .turn(4000, "More", { cost: 0.5 });
    const expected = [
      { key: `opencode:${fork.id}`, replies: 1, usd: 0.5 },
      { key: `opencode:${session.id}`, replies: 1, usd: 0.25 },
    ];
    expect((await spent(world)).rows).toMatchObject(expected);
    session.delete();
    expect((await spent(world)).rows).toMatchObject(expected);
  });
});

it.each([
  ["copilot", 3000],
  ["qwen", 3200],
])("a subagent in %s counts once, toward its main session", async (agent, tokens) => {
  const world = new World();
  const session = world[agent]({ clock: NOON }).prompt("Go").call(1000, "task");
  const subagent = session.subagent("Look").turn(2000);
  if (agent === "qwen") session.billed(2000, { subagent_name: "explore", prompt_id: `${session.id}#${subagent.id}#0` });
  expect(await tokensBySession(world)).toEqual({ [session.id]: tokens });
});

it.each(["copilot", "pi", "qwen"])("a request in %s has its record's time, even in the future", async (agent) => {
  const world = new World();
  const later = Date.now() + 24 * HOUR;
  const session = world[agent]({ clock: NOON }).turn(1000).at(later).turn(2000);
  const [, { at }] = await world.events(agent, session.file, ["spend"], { needs: "figures" });
  expect(at).toBeGreaterThanOrEqual(later);
});
