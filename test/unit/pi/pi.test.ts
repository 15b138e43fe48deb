import path from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Tree } from "../../../src/agents/pi/tree";
import { write } from "../../builders/files.mjs";
import { piUsage, writePiModels } from "../../builders/pi.mjs";
import { CONVERSATION, World } from "../../support/world";

/** Text that Pi takes for this many tokens. */
const sized = (tokens) => "four".repeat(tokens);

describe("the figure", () => {
  it("is the last good reply's total, and Pi's estimate of what came after", async () => {
    const world = new World();
    const session = world.pi().message("system", { sections: { rules: sized(100) } });
    const steps = [
      [() => session.prompt(sized(10)), 110, true, "working"],
      [() => session.call(30_000), 30_000, false, "working"],
      [() => session.result(`${sized(500)}x`), 30_501, true, "working"],
      [() => session.reply(99_000, { stopReason: "aborted" }), 30_502, true, "idle"],
      [() => session.message("bashExecution", { command: "pwd ", output: sized(7) }), 30_510, true, "idle"],
      [() => session.message("bashExecution", { output: sized(7), excludeFromContext: true }), 30_510, true, "idle"],
      [() => session.message("user", { content: [{ type: "image" }] }), 31_710, true, "working"],
      [() => session.reply(32_000), 32_000, false, "idle"],
    ];
    for (const [step, tokens, estimate, activity] of steps) {
      step();
      expect(await world.only()).toMatchObject({ activity, liveness: "unknown", context: { tokens, estimate } });
    }
  });

  it("is missing from a compaction until the next good reply", async () => {
    const world = new World();
    const session = world.pi().turn(190_000).compact().prompt("More").fail("No");
    expect(await world.only()).toMatchObject({
      compactions: 1,
      context: { tokens: null, window: 200_000, caveats: [expect.stringContaining("after a compaction")] },
    });
    session.reply(25_000);
    expect((await world.only()).context).toMatchObject({ tokens: 25_000, caveats: [] });
  });

  it("is estimated afresh after an edit of the context", async () => {
    const world = new World();
    const session = world.pi().turn(30_000, sized(1000));
    const firstKeptEntryId = session.prompt(sized(50)).leaf;
    const targetId = session.result(sized(700)).leaf;
    session.compact({ summary: sized(20), firstKeptEntryId }).reply(9000);
    session.entry("context_edit", { targetId, replacement: { content: sized(5) } });
    expect((await world.only()).context).toMatchObject({ tokens: 20 + 50 + 5 + 1, estimate: true });
  });

  it("follows the current branch, even back over a compaction, while the cost counts every branch", async () => {
    const world = new World();
    const session = world.pi().turn(30_000);
    const { leaf } = session;
    session.turn(190_000).compact().prompt("More");
    await world.only();
    session.goTo(leaf).entry("label", {});
    expect(await world.only()).toMatchObject({ activity: "idle", context: { tokens: 30_000, estimate: false } });
    session.entry("branch_summary", { summary: sized(40), usage: piUsage(3000) });
    const { context, cost } = await world.only();
    expect(context.tokens).toBe(30_040);
    expect(cost.usd).toBeCloseTo(0.23);
  });
});

describe("the window", () => {
  it.each([
    ["a custom model's", { models: [{ id: "m", contextWindow: 50_000 }] }, 50_000, "agent-settings"],
    ["128k for a custom model that names none", { models: [{ id: "m" }] }, 128_000, "agent-settings"],
    ["an override's", { modelOverrides: { m: { contextWindow: 70_000 } } }, 70_000, "agent-settings"],
    ["the catalogue's", {}, 400_000, "model"],
  ])("is %s, as soon as the model is chosen", async (_, acme, window, windowSource) => {
    const world = new World();
    const providers = JSON.stringify({ other: { models: [{ id: "m", contextWindow: 9 }] }, acme });
    write(path.join(world.dirs.pi, "models.json"), `// Mine\n{"providers": ${providers},}`);
    write(path.join(world.dirs.pi, "models-store.json"), { acme: { models: [{ id: "m", contextWindow: 400_000 }] } });
    world.pi().turn(30_000).entry("model_change", { provider: "acme", modelId: "m" });
    expect(await world.only()).toMatchObject({ model: "m", context: { window, windowSource } });
  });

  it("is not invented for a model that no file names, which Doctor says", async () => {
    const world = new World();
    world.pi().prompt("Go").reply(30_000, { model: "rare" });
    expect((await world.only()).context).toMatchObject({ tokens: 30_000, percent: null });
    expect((await world.cli("doctor")).stdout).toContain("Unknown model rare");
    expect((await world.only({ contextWindows: { rare: 60_000 } })).context.percent).toBe(50);
  });

  it("changes in a window when the models file does", async () => {
    const world = new World();
    const session = world.pi({ clock: Date.now() - 3_600_000 }).turn(30_000);
    const watch = await world.watch();
    writePiModels(world.dirs.pi, [{ id: "large", contextWindow: 60_000 }]);
    await watch.recheck();
    expect(watch.session(session).context.percent).toBe(50);
  });

  it.each([
    [{}, {}, 183_616],
    [{ reserveTokens: 1000 }, { reserveTokens: 0 }, 200_000],
    [{ modelOverrides: { "local/large": { reserveTokens: 50_000 } } }, { reserveTokens: 1000 }, 150_000],
    [{ enabled: false }, {}, null],
    [{ enabled: false }, { enabled: true }, 183_616],
  ])("with the user's compaction settings %j and the project's %j compacts at %j", async (own, project, compactsAt) => {
    const world = new World();
    const cwd = path.join(world.home, "project");
    write(path.join(world.dirs.pi, "settings.json"), { compaction: own });
    write(path.join(cwd, ".pi", "settings.json"), { compaction: project });
    world.pi({ cwd }).turn(30_000);
    expect((await world.only()).context.compactsAt).toBe(compactsAt);
  });
});

it("emits the conversation only to a reader of text", async () => {
  const world = new World();
  const sections = { rules: "Be brief", project_context: "Use tabs", skills: null };
  const session = world.pi().message("system", { sections, toolsAdded: [{ name: "read" }] });
  session.prompt('<skill name="pdf" location="/pdf">\nUse qpdf\n</skill>\n\nMerge these');
  session.call(20_000, "read", { path: "a.pdf" }).result("No such file", true).reply(21_000);
  session.message("bashExecution", { command: "ls", output: "b.pdf", exitCode: 0 });
  session.entry("custom_message", { customType: "todo", content: "One left" }).compact();
  session.fail("Stopped", "aborted").fail("500").fail("You have hit your ChatGPT usage limit (plus plan).");
  expect(await world.events("pi", session.file, CONVERSATION)).toMatchObject([
    { type: "injected", kind: "system", name: "rules" },
    { type: "injected", kind: "instructions", text: "Use tabs" },
    { type: "injected", kind: "tools", name: "read" },
    { type: "prompt", text: "/skill:pdf Merge these" },
    { type: "injected", kind: "skills", name: "pdf", text: "Use qpdf" },
    { type: "toolCall", id: session.callId, name: "read", target: "a.pdf" },
    { type: "toolResult", callId: session.callId, isError: true },
    { type: "replyText", text: "Done" },
    { type: "prompt", text: "!ls", isAside: true },
    { type: "toolCall", name: "!" },
    { type: "toolResult", text: "b.pdf", isError: false },
    { type: "injected", kind: "other", name: "todo" },
    { type: "injected", kind: "summary", text: "So far" },
    { type: "failure", text: "500", limit: undefined },
    { type: "failure", limit: { resetsAt: null } },
  ]);
  expect(await world.events("pi", session.file, CONVERSATION, { needs: "figures" })).toHaveLength(1);
});

it("says which lines of its branch a compaction keeps, and what a later system message removes", async () => {
  const world = new World();
  const session = world.pi().turn(10_000);
  const firstKeptEntryId = session.prompt("Go").leaf;
  session.reply(20_000).goTo(firstKeptEntryId).reply(30_000).compact({ firstKeptEntryId });
  session.message("system", { sections: { rules: null }, toolsRemoved: [{ name: "write" }] });
  expect(await world.events("pi", session.file, ["compaction", "kept", "injected"])).toMatchObject([
    { type: "compaction" },
    {
      lines: [
        [4, 4],
        [6, 6],
      ],
    },
    { kind: "summary" },
    { kind: "system", name: "rules", text: "" },
    { kind: "tools", name: "write", text: "" },
  ]);
});

describe("a move in the tree", () => {
  it("drops one branch and restores another, and a reader of only the end sees none where there is none", async () => {
    const world = new World();
    const session = world.pi().turn(10_000);
    const trunk = session.leaf;
    const first = session.turn(20_000).leaf;
    session.goTo(trunk).turn(30_000).goTo(first).turn(40_000).goTo(null).turn(5000).turn(6000).turn(7000);
    expect(await world.events("pi", session.file, ["rewind"])).toMatchObject([
      { line: 6, dropped: [[4, 5]], restored: [] },
      { line: 8, dropped: [[6, 7]], restored: [[4, 5]] },
      {
        line: 10,
        dropped: [
          [2, 5],
          [8, 9],
        ],
        restored: [],
      },
    ]);
    const end = await world.events("pi", session.file, ["rewind", "turn"], { lastBytes: 1000 });
    expect(end.map(({ tokens }) => tokens)).toEqual([6000, 7000]);
  });

  it("always leaves exactly the lines of the current branch", () => {
    fc.assert(
      fc.property(fc.array(fc.nat(), { maxLength: 40, size: "max" }), (choices) => {
        const [tree, branches, shown] = [new Tree([]), [], new Set()];
        for (const [line, choice] of choices.entries()) {
          const parent = (choice % (line + 1)) - 1;
          const { dropped, restored } = tree.between(tree.leaf, parent);
          for (const [first, last] of dropped)
            for (let at = first; at <= last; at++) expect(shown.delete(at)).toBe(true);
          for (const [first, last] of restored) for (let at = first; at <= last; at++) shown.add(at);
          tree.add(String(line), parent, line, tree.fillAt(parent));
          branches.push([...(branches[parent] ?? []), line]);
          expect(shown.add(line)).toEqual(new Set(branches[line]));
        }
      }),
    );
  });
});

it("bills every branch, summary and cache warming, and marks a fork's copies, which keep the original's ids", async () => {
  const world = new World();
  const session = world.pi({ clock: Date.now() - 60_000 }).turn(10_000);
  const { leaf } = session;
  session.turn(20_000).goTo(leaf).prompt("Again").fail("No").compact();
  const warming = { cacheWrite: 900, cacheWrite1h: 900, cost: { total: 0 } };
  session.entry("usage", { kind: "cache_warm", model: "small", usage: warming });
  const fork = session.fork().turn(30_000);
  const [original, copied] = await Promise.all([session, fork].map(({ file }) => world.events("pi", file, ["spend"])));
  expect(original).toMatchObject([
    { model: "large", usd: 0.01, isCopy: false, usage: { input: 9500, cacheRead: 400, output: 100 } },
    { usd: 0.02 },
    { model: "large", usd: 0.007 },
    { model: "small", usd: undefined, hourCacheWrite: 900 },
  ]);
  expect(new Set(original.map(({ id }) => id)).size).toBe(4);
  expect(copied).toMatchObject([...original.map(({ id }) => ({ id, isCopy: true })), { isCopy: false }]);
});

it("takes its title from /name, and lists no file that holds no conversation", async () => {
  const world = new World();
  world.pi().entry("model_change", { provider: "local", modelId: "large" });
  const { id } = world.pi({ cwd: "/projects/c#-tools" }).turn(10_000).entry("session_info", { name: "Port" });
  const env = { PI_CODING_AGENT_DIR: world.dirs.pi, PI_CODING_AGENT_SESSION_DIR: null };
  expect(await world.only()).toMatchObject({
    title: "Port",
    cwd: "/projects/c#-tools",
    resume: { program: "pi", args: ["--session", id], env },
  });
});

it("finds a flat folder of sessions, follows it, and takes the window from Pi's own folder", async () => {
  const world = new World();
  const folder = path.join(world.home, "flat");
  world.variables = { PI_CODING_AGENT_SESSION_DIR: folder };
  const session = world.pi({ folder }).turn(10_000);
  write(path.join(folder, "notes.jsonl"), "not a transcript\n");
  expect(await world.list()).toMatchObject({
    sessions: [{ resume: { env: { PI_CODING_AGENT_DIR: world.dirs.pi, PI_CODING_AGENT_SESSION_DIR: folder } } }],
    problems: [],
  });
  const watch = await world.watch({}, { events: true });
  session.turn(50_000);
  await expect.poll(() => watch.session(session).context.percent).toBe(25);
});

describe("a profile's sessionDir", () => {
  it.each([
    ["a folder of its own", "~/flat", "flat", "flat"],
    ["a folder named sessions", "~/kept/sessions", "kept/sessions", "kept"],
    ["a folder in each project", ".pi/flat", "app/.pi/flat", "app/.pi/flat"],
  ])("that is %s takes the profile's window and Resume once both are listed", async (_, sessionDir, flat, named) => {
    const world = new World();
    const [profile, folder, listed] = ["work", flat, named].map((name) => path.join(world.home, name));
    writePiModels(world.dirs.pi, [{ id: "large", contextWindow: 1_000_000 }]);
    writePiModels(profile);
    write(path.join(profile, "settings.json"), { sessionDir });
    world.pi({ folder }).turn(180_000);
    expect(await world.only({ "pi.dirs": [profile, listed] })).toMatchObject({
      context: { percent: 90 },
      resume: { env: { PI_CODING_AGENT_DIR: profile, PI_CODING_AGENT_SESSION_DIR: folder } },
    });
    const doctor = async (...flags) => (await world.cli("doctor", "--pi-dir", profile, ...flags)).stdout;
    expect(await doctor()).toContain("sessionDir");
    expect(await doctor("--pi-dir", listed)).not.toContain("sessionDir");
  });
});
