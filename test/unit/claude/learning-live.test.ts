import fs from "node:fs";
import path from "node:path";
import { expect, it, vi } from "vitest";
import { reportsFolder } from "../../../src/agents/claude/bridge/scripts";
import { ClaudeHome } from "../../../src/agents/claude/home";
import { HOUR } from "../../../src/model/time";
import { usageOf } from "../../builders/claude.mjs";
import { write } from "../../builders/files.mjs";
import { World } from "../../support/world";

const begin = (world, options) =>
  world.claude({ model: "claude-opus-5-6", version: "2.1.999", ...options }).turn(20_000);

const report = (world, { id }, tokens, used_percentage) =>
  write(path.join(reportsFolder(world.state), `${id}.json`), {
    context_window: { context_window_size: 1_000_000, used_percentage, current_usage: usageOf(tokens) },
  });

it("evidence reaches the other sessions as it comes and goes, and a turn that shows nothing reads none of them", async () => {
  const world = new World();
  const [ended, running] = [begin(world), await begin(world).run()];
  const watch = await world.watch();
  const read = vi.spyOn(ClaudeHome.prototype, "read");
  running.turn(260_000);
  await watch.recheck();
  expect(new Set(read.mock.calls.map(([{ id }]) => id))).toEqual(new Set([running.id]));

  running.compact({ trigger: "auto", preTokens: 267_000 });
  await watch.recheck();
  expect(watch.session(ended).context.compactsAt).toBe(267_000);
  fs.rmSync(running.file);
  await expect.poll(() => watch.recheck().then(() => watch.session(ended).context.compactsAt)).toBe(367_000);
});

it.each([
  [25, { window: 400_000, compactsAt: 367_000, windowSource: "model" }],
  [33, { window: 300_000, compactsAt: 267_000, windowSource: "guess" }],
  [10, { window: 1_000_000, compactsAt: 967_000, windowSource: "guess" }],
])("an ended session's report of %i percent at 100k serves the others, in every listing", async (percent, context) => {
  const world = new World();
  report(world, begin(world).turn(100_000), 100_000, percent);
  const { id } = await begin(world).run();
  for (const mode of ["fresh", "live"])
    expect((await world.list({}, mode)).sessions.find((session) => session.id === id).context).toMatchObject(context);
});

it("the full size that a resumed process reports before its first reply serves no other session", async () => {
  const world = new World();
  report(world, begin(world, { clock: Date.now() - HOUR }).turn(100_000), 100_000, 10);
  const { id } = begin(world);
  expect((await world.list()).sessions.find((session) => session.id === id).context.window).toBe(400_000);
});
