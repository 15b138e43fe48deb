import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { parseSpan } from "../../src/cli/dates";
import { DAY, MINUTE } from "../../src/model/time";
import { World } from "../support/world";

describe("a date, on Wednesday 2026-03-04", () => {
  it.each([
    ["today", "2026-03-04", "2026-03-04"],
    [" Yesterday ", "2026-03-03", "2026-03-03"],
    ["7d", "2026-02-26", "2026-02-26"],
    ["2w", "2026-02-19", "2026-02-19"],
    ["3 days ago", "2026-03-01", "2026-03-01"],
    ["monday", "2026-03-02", "2026-03-02"],
    ["thursday", "2026-02-26", "2026-02-26"],
    ["last-week", "2026-02-23", "2026-03-01"],
    ["last month", "2026-02-01", "2026-02-28"],
    ["2024-2", "2024-02-01", "2024-02-29"],
  ])("%j is from %s to %s", (typed, since, until) => {
    expect(parseSpan(typed, "2026-03-04")).toMatchObject({ since, until });
  });

  it.each([
    ["yesturday", "Did you mean yesterday?"],
    ["7", "Did you mean 7d?"],
    ["0d", "Did you mean 1d?"],
    ["48h", "Did you mean 2d?"],
    ["3/4", "ambiguous"],
    ["2026-13", "no such month"],
    ["2026-02-30", "no such day"],
    ["", "Write today"],
  ])("%j is refused with %j", (typed, advice) => {
    expect(() => parseSpan(typed, "2026-03-04")).toThrow(advice);
  });
});

it("sessions are filtered by project, agent, day and number", async () => {
  const world = new World();
  const api = path.join(world.home, "api");
  for (const name of [".git", "src"]) fs.mkdirSync(path.join(api, name), { recursive: true });
  world.claude({ cwd: path.join(api, "src") }).turn(1000, "Now");
  world.claude({ cwd: "/projects/shop", clock: Date.now() - 3 * DAY }).turn(1000, "This week");
  world.codex({ cwd: api, clock: Date.parse("2025-06-15T12:00Z") }).turn(1000, "Long ago");
  const titles = async (...args) => (await world.json("sessions", ...args)).sessions.map(({ title }) => title);

  for (const project of ["api", "API/", "~/api/src"])
    expect(await titles("--project", project)).toEqual(["Now", "Long ago"]);
  expect(await titles("--project", "src", "--project", "shop")).toEqual(["Now", "This week"]);
  expect(await titles("--agent", "Claude Code")).toEqual(["Now", "This week"]);
  expect(await titles("--since", "7d")).toEqual(["Now", "This week"]);
  expect(await titles("--since", "2025-06", "--until", "2025-06")).toEqual(["Long ago"]);
  expect(await titles("--until", "2 days ago", "--limit", "1")).toEqual(["This week"]);
  expect((await world.cli("sessions", "--project", "shopp")).stdout).toContain("Did you mean --project shop?");
  expect((await world.json("usage", "--since", "7d")).total.replies).toBe(2);
});

it.each([
  ["sesions", "Did you mean sessions?"],
  ["sessions --projet api", "Did you mean --project?"],
  ["sessions --agent codx", "Did you mean codex?"],
  ["sessions --limit 0", "whole number above 0"],
  ["sessions --since lastweek", "Did you mean last-week?"],
  ["sessions --since today --until yesterday", "Swap them."],
  ["usage --by projects", "Did you mean project?"],
  ["status --format {precent}", "Did you mean {percent}?"],
  ["completion zhs", "Use one of: bash, zsh, fish."],
])("%s is bad usage, with the advice %j", async (line, advice) => {
  const result = await new World().cli(...line.split(" "));
  expect(result).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(advice) });
});

it("every command's help leads with examples that it accepts, and only the first lists the folder flags", async () => {
  const world = new World();
  const { stdout: main } = await world.cli("--help");
  expect(main.match(/--\w+-dir <dir>/g)).toHaveLength(8);
  const names = main.split("Commands:")[1].match(/(?<=^ {2})(?!help)[a-z-]+/gm);
  expect(names).toContain("top");
  for (const name of names) {
    const { stdout } = await world.cli(name, "--help");
    const [examples, rest] = stdout.split("\nUsage:");
    expect(examples).toMatch(new RegExp(`^Examples:\\n.*context-ring ${name}`, "s"));
    for (const flag of examples.match(/--[a-z-]+/g) ?? []) expect(rest).toContain(flag);
    expect(rest).not.toContain("--codex-dir");
  }
});

describe("status", () => {
  it("fills in a format, leaves tmux's own braces, and lets nothing of a folder's name mean anything", async () => {
    const world = new World();
    await world.claude({ cwd: "/#(touch owned) $(x) %n" }).turn(100_000).run();
    const format = "#{pane_id} {percent} {state} {live}/{needUser} {project} {today} [{limit}]";
    expect((await world.cli("status", "--format", format)).stdout).toBe(
      "#{pane_id} 50% idle 1/0 __touch_owned____x___n $0.03 []\n",
    );
  });

  it("names a plan limit that is running out, also once its session has ended", async () => {
    const world = new World();
    const resets_at = Math.floor(Date.now() / 1000) + 7200;
    const limits = (used_percent) => ({ primary: { used_percent, window_minutes: 300, resets_at } });
    const thread = world.codex({ clock: Date.now() - 30 * MINUTE }).count(9000, { limits: limits(41) });
    await world.cli("sessions");
    expect((await world.cli("status")).stdout).toBe("no live session\n");
    expect((await world.cli("status", "--format", "{limit}")).stdout).toBe("Codex limit 41%\n");
    thread.count(9500, { limits: limits(92) });
    expect((await world.cli("usage")).stdout).toContain("5-hour limit: 92% used");
    expect(await world.json("status")).toMatchObject({
      text: "no live session, Codex limit 92%",
      limits: [{ agent: "codex", usedPercent: 92 }],
    });
  });
});
