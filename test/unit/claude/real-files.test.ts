// Shapes that real transcripts have, and tidy ones do not.
import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../src/model/time";
import { figure } from "../../../src/model/words";
import { usageOf } from "../../builders/claude.mjs";
import { write } from "../../builders/files.mjs";
import { World } from "../../support/world";

const NOON = Date.parse("2026-03-04T12:00:00Z");
const NO_CHOICE = { requestedModel: undefined };
const builtIn = (name, args = "") =>
  `<command-name>/${name}</command-name>\n<command-message>${name}</command-message>\n<command-args>${args}</command-args>`;

describe("a window is a guess", () => {
  it.each([
    ["2.1.112", "msg_1", 150_000, 200_000],
    ["2.1.112", "msg_1", 250_000, 1_000_000],
    ["2.1.156", "msg_1", 150_000, 1_000_000],
    ["2.1.219", "msg_bdrk_1", 150_000, 200_000],
    ["2.1.219", "msg_vrtx_1", 150_000, 200_000],
    ["2.1.300", "msg_1", 150_000, 1_000_000],
  ])("on %s with replies like %s and no choice on record", async (version, id, tokens, window) => {
    const world = new World();
    world
      .claude({ version, model: "claude-opus-4-8" })
      .prompt("Go")
      .reply(tokens, { id, ...NO_CHOICE });
    expect((await world.only()).context).toMatchObject({ window, windowSource: "guess" });
  });

  it.each(["claude-opus-5-6", "claude-opus-5-6[1m]"])("for %s on a version that was never observed", async (model) => {
    const world = new World();
    world.claude({ version: "2.9.0", model }).turn(100_000);
    expect((await world.only()).context).toMatchObject({ window: 400_000, windowSource: "guess" });
  });
});

it.each([
  ["\u001b[1mSonnet 4.6\u001b[22m and saved as your default", "claude-sonnet-4-6", 200_000],
  ["`Sonnet 4.6 (1M context)`", "claude-sonnet-4-6", 1_000_000],
  ["\u001b[1mDefault (Sonnet 4.5 · Smartest model)\u001b[22m", "claude-sonnet-4-5-20250929", 200_000],
  ["\u001b[1msonnet[1m] (claude-sonnet-4-5-20250929[1m])\u001b[22m", "claude-sonnet-4-5-20250929", 1_000_000],
])("a choice that /model printed as %j holds for as long as that model replies", async (printed, model, window) => {
  const world = new World();
  const session = world.claude({ version: "2.1.156", model: "claude-opus-4-8" }).prompt("Go").reply(9000, NO_CHOICE);
  session.prompt(`<local-command-stdout>Set model to ${printed}</local-command-stdout>`);
  expect((await world.only()).context).toMatchObject({ window, windowSource: "model" });
  session.reply(10_000, { model, ...NO_CHOICE });
  expect((await world.only()).context).toMatchObject({ window, windowSource: "model" });
  session.reply(11_000, { model: "claude-opus-4-6", ...NO_CHOICE });
  expect((await world.only()).context).toMatchObject({ window: 200_000, windowSource: "guess" });
});

it.each([
  [
    ["<command-message>ship</command-message>\n<command-name>/ship</command-name>\n<command-args>v2</command-args>"],
    "/ship v2",
  ],
  [[builtIn("goal", "green CI"), "<local-command-stdout>Goal set</local-command-stdout>"], "/goal green CI"],
  [[builtIn("clear"), builtIn("model", "opus"), "<bash-input>ls</bash-input>"], "An aside"],
  [["Implement the following plan:\n\n# Plan: Split the router\n\n## Context"], "Split the router"],
  [['<teammate-message teammate_id="lead">\nAudit the routes\n</teammate-message>'], "Audit the routes"],
  [["[Image #1] [Image #2] Why is this red?"], "Why is this red?"],
])("a session that opens with %j is titled %j", async (prompts, title) => {
  const world = new World();
  const session = world.claude();
  for (const prompt of prompts) session.prompt(prompt);
  session.turn(9000, "An aside");
  expect((await world.only()).title).toBe(title);
});

it("stubs, housekeeping and the agent's own helpers are not listed", async () => {
  const world = new World();
  world.claude().title("Only a title");
  world.claude().prompt(builtIn("clear"));
  const parent = world.claude({ version: "2.0.42" }).turn(9000);
  for (const id of ["acompact-1f", "aprompt_suggestion-2e"]) parent.subagent(id).turn(170_000);
  world
    .claude({
      id: parent.id,
      version: "2.0.42",
      agentId: "warm",
      file: path.join(path.dirname(parent.file), "agent-warm.jsonl"),
    })
    .reply(500);
  parent.subagent("a1", { agentType: "workflow-subagent" }).turn(5000, "Read page 1");
  expect(await world.only()).toMatchObject({ id: parent.id, subagents: [{ title: "Read page 1" }] });
});

it("a teammate, which writes no pointer, has not ended for the lack of one", async () => {
  const world = new World();
  const [lead, mate] = [world.claude({ teamName: "docs" }), world.claude({ teamName: "docs", agentName: "checker" })];
  lead.at(NOON).turn(9000);
  mate.turn(9000);
  expect((await world.list()).sessions.map(({ liveness }) => liveness)).toEqual(["unknown", "dead"]);
});

describe("turns", () => {
  it("are not counted again when a compaction appends the history a second time", async () => {
    const world = new World();
    const session = world.claude();
    for (let turn = 1; turn <= 12; turn++) {
      session
        .at(NOON + turn * MINUTE)
        .prompt("More")
        .reply(turn * 1000, { id: `m${turn}` });
      session
        .at(session.clock + 1000)
        .reply(turn * 1000, { id: `m${turn}` })
        .toolResult();
      if (turn === 6) session.at(session.clock + 1000).compact();
    }
    const before = await world.only();
    session.raw(fs.readFileSync(session.file));
    expect(await world.only()).toEqual(before);
    session
      .at(NOON + HOUR)
      .compact()
      .turn(5000);
    expect(await world.only()).toMatchObject({ turns: 13, compactions: 2, context: { tokens: 5000 } });
  });

  it("are still counted after the clock has stepped back", async () => {
    const world = new World();
    world
      .claude({ clock: NOON })
      .turn(9000)
      .compact()
      .at(NOON - HOUR)
      .turn(5000);
    expect(await world.only()).toMatchObject({ turns: 2, context: { tokens: 5000 } });
  });

  it("that a relay gives one id are told apart by their prompts", async () => {
    const world = new World();
    const session = world.claude();
    for (const tokens of [1000, 2000, 3000])
      session.prompt("More").reply(tokens, { id: "same" }).reply(tokens, { id: "same" });
    expect(await world.only()).toMatchObject({ turns: 3, totals: { output: 300 } });
  });

  it("whose usage a gateway has zeroed are a caveat, and no format drift", async () => {
    const world = new World();
    world.claude().turn(9000).turn(0).turn(0);
    expect(await world.list()).toMatchObject({
      sessions: [{ context: { caveats: [expect.stringContaining("No usage")] } }],
      problems: [],
    });
  });

  it("take their fill from the fallback that served the reply", async () => {
    const world = new World();
    const iterations = [
      { type: "message", input_tokens: 90_000 },
      { type: "fallback_message", input_tokens: 80_000 },
    ];
    world
      .claude()
      .prompt("Go")
      .reply(0, { usage: usageOf(80_000, { iterations }) });
    expect((await world.only()).context.tokens).toBe(80_000);
  });

  it("dated next year take the time of the record before, and a later stale mark has its age", async () => {
    const world = new World();
    const session = world
      .claude({ clock: NOON })
      .prompt("Go")
      .at(Date.now() + 400 * DAY)
      .reply(9000);
    expect((await world.only()).lastTurnAt).toBe(new Date(NOON).toISOString());
    session.at(NOON + 11 * HOUR).turn(20_000);
    expect((await world.only({}, "cached")).stale).toEqual({ behindMs: 11 * HOUR });
  });
});

it("a compaction that has not been read makes a session stale", async () => {
  const world = new World();
  const session = world.claude({ clock: NOON }).turn(166_000);
  await world.list();
  session.at(NOON + HOUR).compact();
  expect(await world.only({}, "cached")).toMatchObject({ context: { percent: 83 }, stale: { behindMs: HOUR } });
  expect((await world.only()).stale).toBeNull();
});

describe("damage", () => {
  it("to the last turn's line marks the older figure, until the next turn", async () => {
    const world = new World();
    const session = world.claude().turn(20_000);
    session.raw(`${JSON.stringify(session.replyRow(90_000)).slice(0, -40)}\n`);
    const { sessions, problems } = await world.list();
    expect([figure(sessions[0].context), problems]).toMatchObject([
      "~10%",
      [{ path: session.file, affectsFigures: false }],
    ]);
    session.turn(100_000);
    expect(await world.list()).toMatchObject({
      sessions: [{ context: { estimate: false } }],
      problems: [{ affectsFigures: false }],
    });
  });

  it.each(["\0".repeat(5000), "garbage\nmore garbage\n"])(
    "to the whole file leaves a marked row with no figure",
    async (text) => {
      const world = new World();
      world.claude().raw(text);
      const { sessions, problems } = await world.list();
      expect([figure(sessions[0].context), problems]).toMatchObject(["~?", [{ affectsFigures: false }]]);
    },
  );
});

it("a transcript that ends in /clear is idle, where the pointer has no status", async () => {
  const world = new World();
  await world.claude({ version: "2.1.112" }).turn(9000).prompt(builtIn("clear")).run({ status: undefined });
  expect((await world.only()).activity).toBe("idle");
});

describe("a report that carries an earlier turn's usage", () => {
  async function percentAfter(turns, savedMsAfterLastTurn) {
    const world = new World();
    const session = world.claude({ model: "claude-opus-5-6", clock: Date.now() - MINUTE }).turn(60_000);
    for (let turn = 0; turn < turns; turn++) session.turn(352_000);
    const payload = { context_window: { used_percentage: 15, current_usage: usageOf(60_000) } };
    const file = write(path.join(world.state, "statusline", "reports", `${session.id}.json`), payload);
    fs.utimesSync(file, new Date(), new Date(session.clock + savedMsAfterLastTurn));
    return (await world.only()).context.percent;
  }

  it.each([1, 40])("is a rewind if it was saved after the %i later turns", async (turns) => {
    expect(await percentAfter(turns, 30_000)).toBe(15);
  });

  it("is only old if it was saved before them", async () => {
    expect(await percentAfter(1, -1000)).toBe(88);
  });
});

it("Resume keeps CLAUDE_CONFIG_DIR set if it was, even to the usual folder", async () => {
  const world = new World();
  world.variables = { CLAUDE_CONFIG_DIR: "~/.claude/" };
  world.claude().turn(9000);
  expect((await world.only()).resume.env).toEqual({ CLAUDE_CONFIG_DIR: world.claudeDir });
});

it("a session in another container is held, however old its last record", async () => {
  const world = new World();
  await world.claude({ clock: NOON }).turn(9000).run({ pidDomain: "linux:other:pid:[1]" });
  expect(await world.only()).toMatchObject({ liveness: "unknown", live: false, held: true });
});
