import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { examine } from "../../../src/engine/doctor";
import { doctorText } from "../../../src/model/doctor-text";
import { acquireLock } from "../../../src/system/lock";
import { write } from "../../builders/files.mjs";
import { World } from "../../support/world";

async function reportOn(world, settings = {}) {
  const engine = world.engine(settings);
  await engine.list("unsaved");
  return doctorText(await examine(engine, engine.problems(), () => "watching"), "1.0.0");
}

it("says where it looked and what each place answered", async () => {
  const world = new World();
  await world.claude().turn(9000).run();
  await world.engine().rescan("force");
  const lock = await acquireLock(world.rootState);
  const report = await reportOn(world, { "claude.pointerDirs": ["~/sandbox"] });
  await lock.release();
  for (const line of [
    "Claude Code: ~/.claude was found",
    "Codex: ~/.codex is not there",
    "Pointer folder ~/.claude/sessions lists 1 pointer",
    "Pointer folder ~/sandbox does not exist",
    "1 alive, 0 ended",
    "The watcher is watching",
    "The last rescan ran",
    `held by process ${process.pid}`,
    "bridge is not connected",
  ]) {
    expect(report).toContain(line);
  }
});

it("names unknown models and format drift, with what to do", async () => {
  const world = new World();
  world.claude({ model: "glm-5.2" }).turn(9000);
  const drifting = await world.claude().turn(9000).run();
  drifting.reply(0, { usage: { promptTokens: 5 } }).reply(0, { usage: { promptTokens: 6 } });
  const report = await reportOn(world);
  expect(report).toMatch(/Unknown model glm-5\.2.*\n.*contextWindows/);
  expect(report).toMatch(/PROBLEM.*Format drift: the last 2 replies from Claude Code 2\.1\.358.*\n.*Update/);
});

it("holds no conversation text, and names only paths that can be found", async () => {
  const world = new World();
  world
    .claude({ cwd: path.join(world.home, "app") })
    .turn(9000, "A secret plan")
    .title("A secret title")
    .raw('{"secret": half\n');
  write(path.join(world.claudeDir, "settings.json"), '{"env": {"KEY": secret}}');
  write(path.join(world.codexDir, "config.toml"), "secret key");
  const report = await reportOn(world);
  expect(report).toContain("1 line skipped");
  expect(report).not.toMatch(/secret/);
  const named = [...report.matchAll(/(?:PROBLEM|note) +~(\S+):/g)].map(([, file]) => path.join(world.home, file));
  expect(named.map((file) => fs.existsSync(file))).toEqual([true, true, true]);
  expect(report).not.toContain(world.home);
});

it("follows the bridge from silence to a report, and names what overrides or is missing", async () => {
  const world = new World();
  const cwd = path.join(world.home, "app");
  const session = await world
    .claude({ cwd, clock: Date.now() - 1000 })
    .turn(9000)
    .run();
  await world.cli("statusline", "install");
  expect(await reportOn(world)).toContain("No status line report has arrived");

  write(path.join(cwd, ".claude", "settings.json"), { statusLine: { type: "command", command: "theirs" } });
  write(path.join(world.state, "statusline", "reports", `${session.id}.json`), {
    context_window: { context_window_size: 200_000 },
  });
  const report = await reportOn(world);
  expect(report).toContain("~/app/.claude/settings.json overrides the status line");
  expect(report).toContain("lacks context_window.used_percentage, context_window.current_usage");

  fs.rmSync(world.state, { recursive: true });
  expect(await reportOn(world)).toContain("lost its script");
});
