import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { ClaudeSession } from "../builders/claude.mjs";
import { World } from "../support/world";
import { costing } from "../unit/usage/spending";

/** Kathmandu is at +05:45, so its 1 October begins between the first two replies. */
function threeReplies() {
  const world = new World();
  world.variables = { TZ: "UTC" };
  const session = world.claude({ clock: Date.parse("2026-09-30T18:14:59Z") }).prompt('=SUM(A1), "quoted"');
  session.reply(0, costing(3));
  session.at(Date.parse("2026-09-30T18:15:00Z")).reply(0, costing(6));
  session.at(Date.parse("2026-10-05T02:00:00Z")).reply(0, costing(12));
  const costs = async (...args) =>
    (await world.json("usage", ...args)).rows.map(({ key, usd }) => `${key} ${usd}`).join(", ");
  return { world, session, costs };
}

it("prints the released JSON, by day, without empty days", async () => {
  const { world } = threeReplies();
  const row = (replies, usd) => ({
    replies,
    tokens: { input: (usd * 1e6) / 3, cacheRead: 0, cacheWrite: 0, output: 0 },
    usd,
    unpricedTokens: 0,
  });
  expect(await world.json("usage")).toEqual({
    schema: 1,
    rows: [
      { key: "2026-09-30", ...row(2, 9) },
      { key: "2026-10-05", ...row(1, 12) },
    ],
    total: row(3, 21),
    cache: { savedUsd: 0, expiredTokens: 0, expiredUsd: 0 },
    unpricedModels: [],
    limits: [],
    problems: [],
  });
});

it("groups in each way", async () => {
  const { session, costs } = threeReplies();
  const groupings = ["week", "Month", "project", "model", "agent", "session"];
  expect(await Promise.all(groupings.map((by) => costs("--by", by)))).toEqual([
    "2026-09-28 9, 2026-10-05 12",
    "2026-09 9, 2026-10 12",
    "/projects/acme-api 21",
    "claude-sonnet-4-6 21",
    "claude 21",
    `claude:${session.id} 21`,
  ]);
});

it("keeps to the folders that are named, even once they have gone, and else covers all that it ever saw", async () => {
  const { world, costs } = threeReplies();
  const [work, copy] = ["work", "copy"].map((name) => path.join(world.home, name));
  new ClaudeSession(work).prompt("Go").reply(0, costing(0.3));
  fs.cpSync(world.claudeDir, copy, { recursive: true });
  const costIn = (...dirs) => costs("--by", "agent", ...dirs.flatMap((dir) => ["--claude-dir", dir]));
  expect([await costIn(), await costIn(work), await costIn(copy)]).toEqual(["claude 21", "claude 0.3", "claude 21"]);
  for (const gone of [work, copy, path.join(world.state, "usage", "cache")]) fs.rmSync(gone, { recursive: true });
  expect([await costIn(work), await costIn(copy)]).toEqual(["claude 0.3", "claude 21"]);
  expect([await costIn(copy, world.claudeDir), await costIn()]).toEqual(["claude 21", "claude 21.3"]);
});

describe("days", () => {
  it("are grouped and filtered in one zone, which is the machine's unless it is given", async () => {
    const { world, costs } = threeReplies();
    const inKathmandu = "2026-09-30 3, 2026-10-01 6, 2026-10-05 12";
    expect(await costs("--timezone", "asia/kathmandu")).toBe(inKathmandu);
    expect(await costs("--timezone", "America/New_York", "--until", "2026-10-04")).toBe("2026-09-30 9, 2026-10-04 12");
    world.variables.TZ = "Asia/Kathmandu";
    expect(await costs()).toBe(inKathmandu);
  });

  it.each(["2026-10-01", "20261001", "2026/10/1", " 2026.10.01 "])("can be written as %j", async (date) => {
    const { costs } = threeReplies();
    expect(await costs("--since", date, "--until", date, "--timezone", "Asia/Kathmandu")).toBe("2026-10-01 6");
  });
});

it.each([
  [["--since", "01/10/2026"], "ambiguous"],
  [["--since", "2026111"], "not a date"],
  [["--until", "2026-02-30"], "no such day"],
  [["--since", "2026-10-02", "--until", "2026-10-01"], "is after"],
  [["--timezone", "Mars/Olympus"], "not a known time zone"],
  [["--timezone", "IST"], "several time zones"],
  [["--timezone", ""], "not a known time zone"],
  [["--by", "year"], "Use one of"],
  [["--csv", "--json"], "not both"],
])("refuses %j with the cause, before it reads anything", async (args, cause) => {
  const { world } = threeReplies();
  expect(await world.cli("usage", ...args)).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(cause) });
  expect(fs.existsSync(world.state)).toBe(false);
});

it("prints CSV in which a title stays text, and what has no price has no dollars", async () => {
  const { world, session } = threeReplies();
  const unpriced = world.claude({ model: "house-model" }).turn(1000, "@home\nagain");
  expect((await world.cli("usage", "--csv", "--by", "session")).stdout.split("\n")).toEqual([
    "session,title,project,replies,input,cacheRead,cacheWrite,output,usd,unpricedTokens",
    `claude:${session.id},"'=SUM(A1), ""quoted""",/projects/acme-api,3,7000000,0,0,0,21.000000,0`,
    `claude:${unpriced.id},'@home again,/projects/acme-api,1,3,997,0,100,,1100`,
    "",
  ]);
});

it("prints a table that says what its costs are, and names an unpriced model with the setting, as Doctor does", async () => {
  const { world } = threeReplies();
  world.claude({ model: "house-model" }).turn(1000);
  const { stdout, stderr, code } = await world.cli("usage", "--by", "model");
  expect(stdout).toMatch(/^claude-sonnet-4-6 +3 +7M .* \$21\.00\nhouse-model .* no price\nTotal +4 .* \$21\.00\+$/m);
  expect(stdout).toContain("API-equivalent, and leave out calls that an agent does not log");
  expect([code, stderr]).toEqual([0, expect.stringMatching(/No price for house-model.*\n.*--set 'prices=/)]);
  expect((await world.cli("doctor")).stdout).toMatch(
    /4 replies counted since 2026-09-30.*\n.*1 part.*\n.*No price for house-model.*\n.*contextRing\.prices/,
  );
});

it("says so when there is nothing", async () => {
  expect(await new World().cli("usage")).toEqual({ code: 0, stdout: "No usage.\n", stderr: "" });
});
