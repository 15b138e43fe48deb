import fs from "node:fs";
import path from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { limitTimes, paceText } from "../../../src/features/usage/limit-words";
import { LimitHistory } from "../../../src/features/usage/limits";
import { DAY, HOUR, MINUTE } from "../../../src/model/time";
import { CodexThread } from "../../builders/codex.mjs";
import { write } from "../../builders/files.mjs";
import { scratchFolder, World } from "../../support/world";

const NOW = Date.parse("2026-03-04T14:40:00Z");
const ACCOUNT = { agent: "codex", agentName: "Codex", home: "/home/.codex" };

/** Each report is how many minutes ago, the percent, and how many minutes from now the window resets. */
function viewOf(reports, name = "5-hour") {
  vi.useFakeTimers({ toFake: ["Date"], now: NOW });
  const history = new LimitHistory(scratchFolder());
  for (const [ago, usedPercent, resetsIn = 110] of reports)
    history.note(ACCOUNT, [{ name, usedPercent, resetsAt: NOW + resetsIn * MINUTE, reportedAt: NOW - ago * MINUTE }]);
  return history.views(NOW)[0];
}

/** From `minutes percent, minutes percent`. */
const reportsIn = (text) => text.split(", ").map((report) => report.split(" ").map(Number));

describe("the pace", () => {
  it("says when the window will be full, and how long before it resets", () => {
    vi.stubEnv("TZ", "UTC");
    onTestFinished(() => void vi.unstubAllEnvs());
    const view = viewOf(reportsIn("90 1, 30 40, 15 50, 0 60"));
    expect(view.pace).toEqual({ percentPerHour: 40, fullAt: "2026-03-04T15:40:00.000Z" });
    expect(paceText(view, NOW)).toBe("at this rate, full at 15:40, 50m before it resets");
    expect(limitTimes(view, NOW + 5 * MINUTE)).toBe("resets in 1h 45m, reported 5m ago");
  });

  it("says when it lasts", () => {
    expect(paceText(viewOf(reportsIn("30 10, 15 12, 0 14")), NOW)).toBe("at this rate, it lasts until it resets");
  });

  it.each([
    ["two reports", "30 40, 0 60"],
    ["a few minutes", "4 40, 2 50, 0 60"],
    ["a rise that may be rounding", "30 40, 15 40, 0 41"],
    ["reports that have stopped", "90 40, 75 50, 60 60"],
    ["a full window", "30 80, 15 90, 0 100"],
    ["reports of the window before", "30 40 5, 15 50 5, 0 60"],
  ])("is not claimed on %s", (_, reports) => {
    expect(viewOf(reportsIn(reports))).toMatchObject({ pace: null });
  });

  it("of a window of days is not taken from one busy hour", () => {
    expect(viewOf(reportsIn("60 10, 30 15, 0 20"), "7-day").pace).toBeNull();
    expect(viewOf(reportsIn("720 8, 300 15, 0 20"), "7-day").pace).toMatchObject({ percentPerHour: 1 });
  });
});

it.each([
  ["the newest, in whatever order they are read", "0 60, 30 40", 60],
  ["not one that a slow session recorded late", "5 60, 0 57", 60],
  ["that of a larger plan", "5 90, 0 18", 18],
  ["that of another account, which resets sooner", "5 90, 0 85 20", 85],
  ["none once the window has reset", "200 90 -1", undefined],
])("the figure is %s", (_, reports, usedPercent) => {
  expect(viewOf(reportsIn(reports))?.usedPercent).toBe(usedPercent);
});

const inSeconds = (ms) => Math.round((Date.now() + ms) / 1000);
const limitsOf = async (world, ...args) => (await world.json("usage", ...args)).limits;

it("Codex's are named by length, kept apart by bucket and folder, and have a pace in a later process", async () => {
  const world = new World();
  const [resets_at, workDir] = [inSeconds(2 * HOUR), path.join(world.home, "work")];
  const report = (used_percent, window_minutes) => ({ primary: { used_percent, window_minutes, resets_at } });
  for (const [ago, percent] of reportsIn("30 40, 15 50, 1 60"))
    world.codex({ clock: Date.now() - ago * MINUTE }).count(9000, { limits: report(percent, 300) });
  world.codex().count(9000, { limits: { ...report(5, 300), limit_id: "spark", limit_name: "Spark" } });
  new CodexThread(workDir).count(9000, { limits: report(7, 10_080) });
  const folders = ["--codex-dir", world.codexDir, "--codex-dir", workDir];
  await world.json("sessions", ...folders);
  expect(await limitsOf(world, ...folders)).toMatchObject([
    { home: world.codexDir, name: "5-hour", usedPercent: 60, pace: { fullAt: expect.any(String) } },
    { home: world.codexDir, name: "Spark 5-hour", usedPercent: 5, pace: null },
    { home: workDir, name: "7-day", usedPercent: 7 },
  ]);
});

it("Claude Code's come from its status line, and an idle session's repeat is as old as its last record", async () => {
  const world = new World();
  const resets_at = inSeconds(DAY);
  function report(ago, used_percentage) {
    const session = world.claude({ clock: Date.now() - ago }).turn(9000);
    const file = path.join(world.state, "statusline", "reports", `${session.id}.json`);
    return { session, file: write(file, { rate_limits: { seven_day: { used_percentage, resets_at } } }) };
  }
  const busy = report(MINUTE, 70);
  const idle = report(5 * HOUR, 20);
  fs.utimesSync(busy.file, new Date(busy.session.clock), new Date(busy.session.clock));
  expect(fs.statSync(idle.file).mtimeMs).toBeGreaterThan(busy.session.clock);
  expect(await limitsOf(world)).toMatchObject([{ agent: "claude", name: "7-day", usedPercent: 70 }]);
});
