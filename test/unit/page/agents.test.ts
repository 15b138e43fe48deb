// The page of each agent's sessions, and of each kind of storage.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { describe, expect, it, vi } from "vitest";
import { readBreakdown } from "../../../src/features/breakdown/read";
import { World } from "../../support/world";
import { LONG_AGO, withOpenCode } from "../opencode/setting";
import { openPage } from "./pages";

const RESULT = "export const limit = 10;\n".repeat(2000);

function inWorld(build) {
  const world = new World();
  return { world, log: build(world) };
}

/** Each asks, reads src/limit.ts, and replies at 30,000 tokens. */
const SESSIONS = {
  claude: () =>
    inWorld((world) =>
      world
        .claude()
        .prompt("Look")
        .reply(10_000, { tool: ["Read", { file_path: "src/limit.ts" }] })
        .toolResult(RESULT)
        .reply(30_000),
    ),
  codex: () =>
    inWorld((world) =>
      world
        .codex()
        .prompt("Look")
        .call("exec_command", { cmd: "cat src/limit.ts" })
        .output(RESULT)
        .count(10_000)
        .answer()
        .count(30_000),
    ),
  gemini: () =>
    inWorld((world) => {
      const result = [{ functionResponse: { id: "call", name: "read_file", response: { output: RESULT } } }];
      const call = { id: "call", name: "read_file", args: { file_path: "src/limit.ts" }, status: "success", result };
      return world
        .gemini()
        .prompt("Look")
        .reply(10_000, { content: "" })
        .again({ toolCalls: [call] })
        .reply(30_000);
    }),
  copilot: () =>
    inWorld((world) =>
      world.copilot().prompt("Look").call(10_000, "view", { path: "src/limit.ts" }).result(RESULT).reply(30_000),
    ),
  pi: () =>
    inWorld((world) =>
      world.pi().prompt("Look").call(10_000, "read", { path: "src/limit.ts" }).result(RESULT).reply(30_000),
    ),
  qwen: () =>
    inWorld((world) =>
      world
        .qwen()
        .prompt("Look")
        .call(10_000, "read_file", { file_path: "src/limit.ts" })
        .result({ output: RESULT })
        .reply(30_000),
    ),
  opencode() {
    const { world, database } = withOpenCode();
    const log = database.session().prompt("Look").step(10_000, "read", { filePath: "src/limit.ts" }, RESULT);
    return { world, log: log.reply(30_000) };
  },
};

describe.each(Object.entries(SESSIONS))("%s", (_agent, build) => {
  it("fills all four views, and each leads to the call", async () => {
    const page = await openPage(build().world);
    const rows = await page.rows();
    expect(rows).toMatchObject([
      { kind: "prompt", text: "Look", opensTurn: true },
      { kind: "tool", opensTurn: true },
      { kind: "reply", opensTurn: false },
    ]);
    expect((await page.ask("detail", 1)).output).toEqual({ text: RESULT, omitted: 0 });

    const [files, breakdown, timeline] = await Promise.all(
      ["files", "breakdown", "timeline"].map((view) => page.ask(view)),
    );
    expect(files).toMatchObject([{ path: `${page.session.cwd}/src/limit.ts`, reads: 1, changes: 0 }]);
    expect(breakdown).toEqual(await readBreakdown(page.engine, page.session));
    expect(timeline.jumps[0]).toMatchObject({ turn: 2, growth: 20_000 });
    const places = [files[0], breakdown.parts.find(({ kind }) => kind === "toolResult"), timeline.jumps[0].causes[0]];
    for (const { line } of places) expect(await page.ask("rowAt", line)).toBe(1);
    expect(await page.ask("rowAt", timeline.places[1].line, timeline.places[1].address)).toBe(1);
    expect([places[1].tokens, places[2].tokens]).toEqual([rows[1].tokens, rows[1].tokens]);
  });

  it("follows the session, and comes to what a new page shows", async () => {
    const { world, log } = build();
    const page = await openPage(world);
    log.turn(40_000, "More");
    await page.readOn();
    const fresh = await openPage(world);
    expect(await page.said()).toContain("prompt More");
    expect(await page.rows()).toEqual(await fresh.rows());
    expect(await page.ask("timeline")).toEqual(await fresh.ask("timeline"));
  });

  it("gives the raw record of a row", async () => {
    const page = await openPage(build().world);
    const { unit, line } = page.calls.locateRecord(page.source, (await page.rows())[0].line);
    expect(await page.calls.readRecord({ ...page.source, transcript: unit }, line)).toContain('"Look"');
  });
});

it("opens a compressed transcript, and follows it when a resume unpacks it", async () => {
  const { world, log } = SESSIONS.codex();
  execFileSync("zstd", ["--quiet", "--rm", log.file]);
  const page = await openPage(world);
  expect(await page.said()).toEqual(["prompt Look", "exec_command cat src/limit.ts", "reply Done."]);
  expect(JSON.parse(await page.calls.readRecord(page.source, 1))).toMatchObject({ type: "session_meta" });
  execFileSync("zstd", ["--quiet", "--rm", "--decompress", `${log.file}.zst`]);
  log.turn(40_000, "More");
  await page.readOn();
  expect((await page.said()).slice(3)).toEqual(["prompt More", "reply Done."]);
});

describe("a Codex thread that takes up from another", () => {
  function forked() {
    const world = new World();
    const base = world.codex().turn(10_000, "First").turn(50_000, "Second");
    const history_base = { thread_id: base.id, end_ordinal_exclusive: base.ordinal };
    const options = { history_base, ordinal: base.ordinal };
    base.turn(90_000, "Left behind");
    return { world, base, options };
  }
  const withId = (id) => (sessions) => sessions.find((session) => session.id === id);
  const SAID = ["prompt First", "reply Done.", "prompt Second", "reply Done.", "note Forked or reverted here."];

  it("shows what it took, counts growth from there, and agrees with inspect", async () => {
    const { world, base, options } = forked();
    const fork = world.codex(options).turn(53_000, "Third");
    const page = await openPage(world, withId(fork.id));
    expect(await page.said()).toEqual([...SAID, "prompt Third", "reply Done."]);
    const breakdown = await page.ask("breakdown");
    const inspected = await readBreakdown(page.engine, page.session);
    expect(breakdown.parts).toMatchObject(inspected.parts.map(({ line: _, ...part }) => part));
    expect(await page.ask("rowAt", breakdown.parts.find(({ name }) => name === "Second").line)).toBe(2);

    const { jumps } = await page.ask("timeline");
    expect(jumps.map(({ growth }) => growth)).toEqual([40_000, 10_000, 3000]);
    const second = jumps[0].causes.find(({ name }) => name === "Prompt");
    expect(await page.ask("rowAt", second.line)).toBe(2);
    expect(page.calls.locateRecord(page.source, second.line)).toEqual({ unit: base.file, line: 10 });
  });

  it("keeps what it took when its own file is replaced, and says so when that is gone", async () => {
    const { world, base, options } = forked();
    const fork = world.codex(options);
    const opening = fs.readFileSync(fork.file);
    fork.turn(53_000, "Third");
    const page = await openPage(world, withId(fork.id));
    fs.writeFileSync(fork.file, opening);
    fork.turn(52_000, "Other");
    await page.readOn();
    expect(await page.said()).toEqual([...SAID, "prompt Other", "reply Done."]);
    fs.rmSync(base.file);
    await page.readOn();
    expect((await page.said())[0]).toMatch(/^note .*missing/);
  });

  it("has a page for the transcript that a revert left, where a search hit may be", async () => {
    const { world, base, options } = forked();
    const revert = world.codex({ ...options, id: base.id, rolloutId: "ffffffff-0000-7000-8000-000000000000" });
    revert.turn(53_000, "Third");
    const earlier = await openPage(world, undefined, base.file);
    expect((await earlier.said()).at(-2)).toBe("prompt Left behind");
    expect(earlier.calls.pageOf(earlier.session.key, revert.file)).toEqual({ key: earlier.session.key });
    await expect(earlier.calls.readPage({ ...earlier.source, transcript: `${base.file}.other` })).rejects.toThrow(
      "gone",
    );
  });
});

describe("a rewind", () => {
  it("marks the branch that Pi left, and unmarks it on the way back", async () => {
    const world = new World();
    const pi = world.pi().turn(10_000, "Root");
    const [fork, left] = [pi.leaf, pi.turn(50_000, "Left").leaf];
    pi.goTo(fork).turn(12_000, "Right");
    const page = await openPage(world);
    const prompts = async () => (await page.said()).filter((line) => line.includes("prompt"));
    expect(await prompts()).toEqual(["prompt Root", "(rewound) prompt Left", "prompt Right"]);
    pi.goTo(left).turn(51_000, "Back");
    await page.readOn();
    expect(await prompts()).toEqual(["prompt Root", "prompt Left", "(rewound) prompt Right", "prompt Back"]);
    const { jumps } = await page.ask("timeline");
    expect(jumps.map(({ growth, removedBy }) => [growth, removedBy])).toEqual([
      [40_000, null],
      [10_000, null],
      [1000, null],
      [2000, "rewind"],
    ]);
  });

  it("marks what OpenCode undid, until it deletes those rows", async () => {
    const { world, database } = withOpenCode();
    const log = database.session().turn(10_000, "Kept").turn(20_000, "Undone");
    const page = await openPage(world);
    log.undo(3);
    await page.readOn();
    expect(await page.said()).toContain("(rewound) prompt Undone");
    log.deleteFrom(3).turn(11_000, "Instead");
    await page.readOn();
    expect((await page.said()).filter((line) => line.includes("prompt"))).toEqual(["prompt Kept", "prompt Instead"]);
  });
});

describe("a subagent", () => {
  const places = async (page) =>
    (await page.rows()).flatMap(({ name, subagentIds }) => subagentIds.map((id) => [name, id]));

  it("of Copilot CLI has its own page, though its lines are in its parent's file", async () => {
    const world = new World();
    const parent = world.copilot().prompt("Delegate").call(10_000, "task", { description: "Explore" });
    const child = parent.subagent("Explore").prompt("List").reply(5000, "Three files");
    parent.result().reply(11_000);
    const [own, childs] = [await openPage(world), await openPage(world, ([{ subagents }]) => subagents[0])];
    expect(await own.said()).toEqual(["prompt Delegate", "task Explore", "reply Done."]);
    expect(await places(own)).toEqual([["task", child.id]]);
    expect(await childs.said()).toEqual(["prompt List", "reply Three files"]);

    const read = vi.spyOn(childs.engine.sourceOf(childs.session).transcripts, "range");
    await childs.calls.readPage(childs.source);
    expect(read).not.toHaveBeenCalled();
  });

  it("is at its call while it runs, and there once when it has finished", async () => {
    const world = new World();
    const parent = world.claude({ clock: LONG_AGO }).prompt("Delegate");
    parent.reply(10_000, { tool: ["Agent", { description: "Explore" }] });
    parent
      .subagent("a1")
      .at(LONG_AGO + 50)
      .turn(5000);
    const page = await openPage(world);
    expect(await places(page)).toEqual([["Agent", "a1"]]);
    parent.append(parent.toolResultRow("Found", { toolUseResult: { agentId: "a1" } }));
    await page.readOn();
    expect(await places(page)).toEqual([["Agent", "a1"]]);
  });

  it("of Codex, which no result names, is at the call before its first record", async () => {
    const world = new World();
    const parent = world.codex({ clock: LONG_AGO }).prompt("Delegate").call("spawn_agent").output();
    const source = { subagent: { thread_spawn: { parent_thread_id: parent.id } } };
    const child = world
      .codex({ clock: LONG_AGO + 50, source })
      .at(LONG_AGO + 9000)
      .turn(5000);
    parent
      .at(LONG_AGO + 2000)
      .call("wait_agent")
      .output()
      .count(10_000);
    expect(await places(await openPage(world))).toEqual([["spawn_agent", child.id]]);
  });
});
