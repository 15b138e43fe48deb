import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { ClaudeSession, usageOf } from "../../builders/claude.mjs";
import { write } from "../../builders/files.mjs";
import { World } from "../../support/world";

const NOON = Date.parse("2026-03-04T12:00:00Z");

describe("a turn", () => {
  it("is all the rows of one response, and the last row's usage counts", async () => {
    const world = new World();
    const session = world.claude().prompt("Hello");
    session.reply(0, { id: "a", usage: usageOf(9000, { output_tokens: 1 }) }).toolResult();
    session.reply(0, { id: "a", usage: usageOf(9000, { output_tokens: 400 }) }).reply(10_000, { id: "b" });
    expect(await world.only()).toMatchObject({
      turns: 2,
      history: [9000, 10_000],
      totals: { input: 6, cacheRead: 18_994, output: 500 },
    });
  });

  it("is counted once when two processes interleave their rows", async () => {
    const world = new World();
    world.claude().prompt("Hello").reply(9000, { id: "a" }).reply(20_000, { id: "b" }).reply(9000, { id: "a" });
    expect(await world.only()).toMatchObject({ turns: 2, context: { tokens: 9000 } });
  });

  it.each([
    ["no tokens", 0, {}],
    ["no timestamp", 50_000, { timestamp: undefined }],
    ["an invalid timestamp", 50_000, { timestamp: "1" }],
  ])("is not a response with %s", async (_, tokens, fields) => {
    const world = new World();
    world.claude().turn(9000).reply(tokens, fields);
    expect(await world.only()).toMatchObject({
      turns: 1,
      context: { tokens: 9000, caveats: [expect.stringContaining("No usage")] },
    });
  });

  it("is dated by its record, whatever was appended or touched later", async () => {
    const world = new World();
    world.claude({ clock: NOON }).turn(9000).append({ type: "last-prompt" }, { type: "mode" }).title("Later");
    expect(await world.only()).toMatchObject({
      lastTurnAt: "2026-03-04T12:00:00.000Z",
      lastActivityAt: "2026-03-04T12:00:00.000Z",
    });
  });
});

describe("the title", () => {
  it("is the user's, else the agent's, else the first real prompt, else the pointer's name", async () => {
    const world = new World();
    const session = await world.claude().run({ name: "acme-api-4d" });
    expect(await world.only()).toMatchObject({ title: "acme-api-4d", transcript: null });
    session.prompt("Caveat", { isMeta: true }).prompt("<command-name>/model</command-name>").toolResult("Output");
    session
      .prompt([
        { type: "text", text: "<ide_opened_file>a.ts" },
        { type: "text", text: "  Fix the\nbuild " },
      ])
      .prompt("And more");
    expect((await world.only()).title).toBe("Fix the build");
    session.title("Build repair");
    expect((await world.only()).title).toBe("Build repair");
    session.append({ type: "custom-title", customTitle: "Mine" }).title("Another");
    expect((await world.only()).title).toBe("Mine");
  });

  it("holds no control characters or colour codes", async () => {
    const world = new World();
    world.claude().turn(9000, "\u001b[1;31ma\u001b[0m\u0007b\u202ec [1m]");
    expect((await world.only()).title).toBe("a b c [1m]");
  });
});

describe("the folder", () => {
  it("comes from the records, so projects whose folder names collide stay apart", async () => {
    const world = new World();
    const folders = ["/p/a-b", "/p/a/b", "/p/日本", "/p/中国"];
    for (const cwd of folders) world.claude({ cwd }).turn(9000);
    expect((await world.list()).sessions.map(({ cwd }) => cwd).sort()).toEqual(folders.sort());
  });

  it("does not follow the shell's cd, but does follow a relocation", async () => {
    const world = new World();
    const session = world.claude({ cwd: "/p/app" }).turn(9000).reply(9500, { cwd: "/p/app/src", gitBranch: "fix" });
    expect(await world.only()).toMatchObject({ cwd: "/p/app", branch: "fix" });
    session.append({ type: "relocated", relocatedCwd: "/p/other" });
    expect((await world.only()).cwd).toBe("/p/other");
  });
});

describe("subagents", () => {
  it("are children with figures of their own", async () => {
    const world = new World();
    const parent = await world.claude().turn(30_000).run({ status: "busy" });
    parent
      .subagent("a1", { description: "Survey routes" })
      .prompt("Look")
      .reply(80_000, { tool: ["Read", {}] });
    parent.subagent("a2", { description: "Audit", finished: true }).at(NOON).turn(10_000);
    write(path.join(path.dirname(parent.file), parent.id, "subagents", "model-calls", "calls.jsonl.record"), "{}");
    expect(await world.only()).toMatchObject({
      turns: 1,
      context: { tokens: 30_000 },
      subagents: [
        { id: "a1", title: "Survey routes", activity: "working", context: { percent: 40 } },
        { id: "a2", title: "Audit", liveness: "dead" },
      ],
    });
  });

  it("that an earlier process left unfinished have ended", async () => {
    const world = new World();
    const parent = world.claude({ clock: NOON }).turn(30_000);
    parent
      .subagent("a1", {})
      .prompt("Look")
      .reply(9000, { tool: ["Read", {}] });
    await parent.at(undefined).run({ status: "busy" });
    expect((await world.only()).subagents).toMatchObject([{ liveness: "dead", activity: null }]);
  });

  it("of early versions lie beside the session, among stubs that are not shown", async () => {
    const world = new World();
    const parent = world.claude({ version: "2.0.77" }).turn(30_000);
    const flat = (agentId) =>
      world.claude({ id: parent.id, agentId, file: path.join(path.dirname(parent.file), `agent-${agentId}.jsonl`) });
    flat("real").turn(5000, "Look");
    flat("stub").turn(500, "Warmup");
    expect((await world.only()).subagents).toMatchObject([{ id: "real" }]);
  });
});

describe("homes", () => {
  it("are found in the usual place, in profiles, and by the variable, even when only the editor sets it", async () => {
    const world = new World();
    world.variables = { CLAUDE_CONFIG_DIR: `${path.join(world.home, "from-env")}/` };
    const homes = [".claude", ".claude-work", ".config/claude", "from-env", "from-editor"].map((name) =>
      path.join(world.home, name),
    );
    for (const home of homes) new ClaudeSession(home).turn(9000);
    write(path.join(world.home, ".claude-router", "config.json"), {});
    const engine = world.engine({}, { CLAUDE_CONFIG_DIR: "~/from-editor" });
    expect((await engine.list("fresh")).map(({ home }) => home).sort()).toEqual(homes.sort());
    expect(engine.roots).toHaveLength(5);
  });

  it("list a session once, however many ways lead to it", async () => {
    const world = new World();
    const session = world.claude({ clock: NOON }).turn(9000);
    fs.symlinkSync(world.claudeDir, path.join(world.home, ".claude-link"));
    fs.cpSync(world.claudeDir, path.join(world.home, ".claude-backup"), { recursive: true });
    session.at(NOON + 1000).turn(12_000);
    expect((await world.only()).context.tokens).toBe(12_000);
  });

  it("hold files that are no sessions", async () => {
    const world = new World();
    world.claude().raw("");
    world.claude().append({ type: "summary", summary: "Of another session" });
    write(path.join(world.claudeDir, "projects", "p", "memory", "notes.jsonl"), "not json\n");
    expect(await world.list()).toEqual({ sessions: [], problems: [] });
  });

  it("are named in the resume command unless they are the usual one", async () => {
    const world = new World();
    const profile = path.join(world.home, ".claude-work");
    world.claude({ id: "usual", clock: NOON + 2 }).turn(9000);
    new ClaudeSession(profile, { id: "other", clock: NOON + 1 }).turn(9000);
    world.claude({ id: "--dangerously-skip-permissions", clock: NOON }).turn(9000);
    expect((await world.list()).sessions.map(({ resume }) => resume)).toEqual([
      { program: "claude", args: ["--resume", "usual"], env: { CLAUDE_CONFIG_DIR: null } },
      { program: "claude", args: ["--resume", "other"], env: { CLAUDE_CONFIG_DIR: profile } },
      null,
    ]);
  });
});
