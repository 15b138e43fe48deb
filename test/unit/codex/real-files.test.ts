// Shapes that real rollouts have, and tidy ones do not.
import promises from "node:fs/promises";
import { expect, it, vi } from "vitest";
import { DAY } from "../../../src/model/time";
import { jsonLines, write } from "../../builders/files.mjs";
import { World } from "../../support/world";

it.each(["## My request for Codex:", "## My request:"])(
  "a title leaves out an editor's wrapper that ends in %j",
  async (heading) => {
    const world = new World();
    world.codex().turn(9000, `# Context from my IDE setup:\n\n## Open tabs:\n- a.ts\n\n${heading}\nFix the build\n`);
    expect((await world.only()).title).toBe("Fix the build");
  },
);

it("a thread that /goal began is titled by its objective", async () => {
  const world = new World();
  world
    .codex()
    .event("thread_goal_updated", { goal: { objective: "Ship the parser" } })
    .turn(9000, "An aside");
  expect((await world.only()).title).toBe("Ship the parser");
});

it("a rollout from before the envelope has its title and folder, and says why it has no figure", async () => {
  const world = new World();
  const thread = world.codex();
  const message = (role, text) => ({ type: "message", role, content: [{ text }] });
  const records = [
    { id: thread.id, timestamp: thread.stamp() },
    message("user", "<environment_context>\n<cwd>/p/old</cwd>\n</environment_context>"),
    message("user", "<user_instructions>\nBe brief"),
    message("user", "Sort the imports"),
    message("assistant", "Done."),
  ];
  write(thread.file, jsonLines(records));
  expect(await world.list()).toMatchObject({
    sessions: [
      {
        title: "Sort the imports",
        cwd: "/p/old",
        context: { tokens: null, caveats: [expect.stringContaining("No usage")] },
      },
    ],
    problems: [],
  });
});

it("a thread of Codex's own is no session and no subagent, whether or not it names a parent", async () => {
  const world = new World();
  const parent = world.codex().turn(9000);
  world.codex({ source: { subagent: "memory_consolidation" } }).turn(9000);
  world.codex({ source: { subagent: { other: "guardian" } }, parent_thread_id: parent.id }).turn(9000);
  world.codex({ source: { subagent: "review" }, session_id: parent.id }).turn(9000);
  expect(await world.only()).toMatchObject({ id: parent.id, subagents: [{ title: "review" }] });
});

it("each limit bucket keeps its own figures and name, and an unused one is left out", async () => {
  const world = new World();
  const resets_at = Math.round((Date.now() + DAY) / 1000);
  const limits = (limit_id, limit_name, used_percent) => ({
    limits: { limit_id, limit_name, primary: { used_percent, window_minutes: 300, resets_at } },
  });
  world
    .codex()
    .count(9000, limits("codex", null, 43))
    .count(undefined, limits("x", "Spark", 7))
    .count(undefined, limits("y", "Idle", 0));
  expect((await world.only()).limits).toMatchObject([
    { name: "5-hour", usedPercent: 43 },
    { name: "Spark 5-hour", usedPercent: 7 },
  ]);
});

it("a fork's inherited figure is saved, so that a warm listing does not read its base again", async () => {
  const world = new World();
  const base = world.codex({ clock: 0 }).turn(90_500);
  world.codex({ history_base: { thread_id: base.id, end_ordinal_exclusive: base.ordinal } });
  base.turn(150_000);
  await world.list();
  const open = vi.spyOn(promises, "open");
  expect((await world.list()).sessions.map(({ context }) => context.tokens)).toEqual([90_500, 150_000]);
  expect(open.mock.calls.filter(([file]) => file === base.file)).toEqual([]);
});
