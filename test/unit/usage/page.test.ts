// What the worker gives the usage page.
import fs from "node:fs";
import { expect, it } from "vitest";
import { spanBefore } from "../../../src/features/usage/calendar";
import { usageCalls } from "../../../src/features/usage/calls";
import { DAY } from "../../../src/model/time";
import { costCell } from "../../../src/model/usage-words";
import { failAt } from "../../support/pause";
import { stepClock, World } from "../../support/world";
import { costing } from "./spending";

const BY_COST = { column: "usd", isAscending: false };
const CHOICE = {
  days: 30,
  period: null,
  only: {},
  barsBy: null,
  unit: null,
  stackBy: "project",
  sorts: { project: BY_COST, model: BY_COST, agent: BY_COST, session: BY_COST },
};

/** It is noon on Wednesday 4 November, in the machine's zone. */
async function opened(arrange) {
  const now = new Date(2026, 10, 4, 12).getTime();
  stepClock(now - Date.now());
  const world = new World();
  const spend = (daysAgo, cwd, usd) =>
    world
      .claude({ cwd, clock: now - daysAgo * DAY })
      .prompt(`Work in ${cwd}`)
      .reply(0, costing(usd));
  const arranged = arrange(spend, world);
  const watch = await world.watch();
  const calls = usageCalls(watch);
  return { watch, calls, arranged, read: (choice = {}) => calls.readUsage({ ...CHOICE, ...choice }) };
}

const fourSessions = (spend) => [
  spend(0, "/a/api", 3),
  spend(2, "/b/api", 6),
  spend(3, "/web", 12),
  spend(200, "/web", 24),
];
const namesIn = ({ rows }) => rows.map(({ name }) => name);

const costsIn = ({ parts }) => parts.map(({ usd }) => usd ?? 0).join();
const summary = (headline) => headline && `${headline.since} ${headline.until} ${headline.usd}`;

it.each([
  [1, "2026-11-04 2026-11-04 3", "2026-11-03 2026-11-03 null"],
  ["this week", "2026-11-02 2026-11-04 9", "2026-10-26 2026-10-28 48"],
  ["last week", "2026-10-26 2026-11-01 60", "2026-10-19 2026-10-25 null"],
  ["this month", "2026-11-01 2026-11-04 21", "2026-10-01 2026-10-04 null"],
  ["last month", "2026-10-01 2026-10-31 48", "2026-09-01 2026-09-30 null"],
  [{ since: "2026-11-02", until: "2026-11-03" }, "2026-11-02 2026-11-03 6", "2026-10-31 2026-11-01 12"],
  [null, "2026-04-18 2026-11-04 93", null],
])("has the total of the range %j, beside the period before", async (days, own, earlier) => {
  const { read } = await opened((spend) => [fourSessions(spend), spend(8, "/web", 48)]);
  const { headline, before } = await read({ days });
  expect([headline, before].map(summary)).toEqual([own, earlier]);
});

it.each([
  ["2027-03-01", "2027-03-30", "2027-02-01", "2027-02-28"],
  ["2027-02-01", "2027-02-28", "2027-01-01", "2027-01-31"],
  ["2027-01-10", "2027-01-31", "2026-12-10", "2026-12-31"],
])("compares the days of a month from %s to %s with %s to %s", (since, until, ...before) => {
  expect(Object.values(spanBefore({ since, until }, "month"))).toEqual(before);
});

it("has a bar for each day, week or month, which ends where the range does", async () => {
  const { read, watch } = await opened(fourSessions);
  const { chart } = await read();
  expect(watch.status().costToday.usd).toBe(3);
  expect(chart).toMatchObject({ period: "day", unit: "usd", bars: { length: 30 } });
  expect(chart.series.map(({ name }) => name)).toEqual(["web", "b/api", "a/api"]);
  expect(chart.bars.slice(-4).map(costsIn)).toEqual(["12,0,0", "0,6,0", "0,0,0", "0,0,3"]);
  expect((await read({ days: null })).chart).toMatchObject({ period: "week", bars: { length: 30 } });
  const barsBy = async (period) =>
    (await read({ days: 7, barsBy: period })).chart.bars.map((bar) => summary({ ...bar, ...bar.total }));
  expect(await barsBy("week")).toEqual(["2026-10-29 2026-11-01 12", "2026-11-02 2026-11-04 9"]);
  expect(await barsBy("month")).toEqual(["2026-10-29 2026-10-31 null", "2026-11-01 2026-11-04 21"]);
});

it("gives a chosen day its own total, beside the day before", async () => {
  const { read } = await opened(fourSessions);
  const { headline, before } = await read({ period: { since: "2026-11-02", until: "2026-11-02" } });
  expect([headline, before].map(summary)).toEqual(["2026-11-02 2026-11-02 6", "2026-11-01 2026-11-01 12"]);
});

it("keeps a project's colour and name, whatever is chosen and spent later", async () => {
  const { read, watch, arranged } = await opened(fourSessions);
  const colours = async (choice) => (await read(choice)).chart.series.map(({ name, colour }) => `${name} ${colour}`);
  expect(await colours()).toEqual(["web 0", "b/api 1", "a/api 2"]);
  expect(await colours({ days: 1 })).toEqual(["a/api 2"]);
  expect(await colours({ only: { project: "/b/api" } })).toEqual(["b/api 1"]);
  arranged[0].reply(0, costing(99));
  await watch.rescan("force");
  expect(await colours()).toEqual(["a/api 2", "web 0", "b/api 1"]);
});

it("dates each session, and sorts by that", async () => {
  const { read } = await opened((spend) => {
    spend(9, "/a", 3)
      .at(Date.now() - DAY)
      .reply(0, costing(3));
    spend(4, "/b", 30);
  });
  const sorts = { ...CHOICE.sorts, session: { column: "lastDay", isAscending: false } };
  expect((await read({ sorts })).tables.session.rows).toMatchObject([
    { firstDay: "2026-10-26", lastDay: "2026-11-03" },
    { firstDay: "2026-10-31", lastDay: "2026-10-31" },
  ]);
});

it("never words unpriced usage as $0.00, in a bar, the legend or beside a free model", async () => {
  const { read } = await opened((spend, world) => {
    spend(1, "/a", 3);
    world.claude({ model: "house-model" }).turn(1000);
  });
  const { chart, headline } = await read({ stackBy: "model" });
  expect(chart.bars.slice(-2).map(({ total }) => costCell(total))).toEqual(["$3.00", "no price"]);
  expect(chart.series.map(({ total }) => costCell(total))).toEqual(["$3.00", "no price"]);
  expect([headline, { usd: 0, unpricedTokens: 1 }].map(costCell)).toEqual(["$3.00+", "no price"]);
});

it("narrows each table by every choice but its own, and sorts it", async () => {
  const { read, calls } = await opened(fourSessions);
  const narrowed = { days: null, only: { project: "/web" } };
  const sorts = { ...CHOICE.sorts, project: { column: "name", isAscending: true } };
  const { tables } = await read({ ...narrowed, sorts });
  expect(namesIn(tables.project)).toEqual(["a/api", "b/api", "web"]);
  expect(tables.session.rows).toMatchObject([{ usd: 24, name: "Work in /web", isListed: true }, { usd: 12 }]);
  const period = { since: "2026-11-02", until: "2026-11-02" };
  expect(namesIn((await read({ period })).tables.project)).toEqual(["b/api"]);
  expect((await calls.exportUsage({ ...CHOICE, ...narrowed }, "month")).match(/^\d{4}-\d\d/gm)).toEqual([
    "2026-04",
    "2026-11",
  ]);
});

it("exports what the table or the chart shows, which its own choice does not narrow", async () => {
  const { calls } = await opened(fourSessions);
  const keys = async (choice, by) => (await calls.exportUsage({ ...CHOICE, ...choice }, by)).match(/^"?[/\d][\w/-]+/gm);
  expect(await keys({ only: { project: "/web" } }, "project")).toHaveLength(3);
  const period = { since: "2026-11-02", until: "2026-11-02" };
  expect(await keys({ period }, "day")).toHaveLength(3);
  expect(await keys({ period }, "project")).toHaveLength(1);
});

it("says when the history cannot be saved", async () => {
  const { read, watch, arranged } = await opened(fourSessions);
  failAt(fs.promises, "writeFile", (file) => file.includes("ledger.v2"), "ENOSPC");
  arranged[0].turn(1000);
  await watch.rescan("force");
  expect((await read()).caveats).toEqual([expect.stringMatching(/^Saving the usage history failed.*ENOSPC/)]);
});

it("joins the smallest series, and shows the first hundred rows", async () => {
  const { read } = await opened((spend) => Array.from({ length: 101 }, (_, index) => spend(0, `/p${index}`, 3)));
  const { chart, tables } = await read();
  expect([chart.series.at(-1).name, costsIn(chart.bars.at(-1))]).toEqual(["95 others", "3,3,3,3,3,3,285"]);
  expect(tables.session).toMatchObject({ count: 101, rows: { length: 100 } });
});

it("charts tokens if nothing has a price", async () => {
  const { read } = await opened((_, world) => world.claude({ model: "house-model" }).turn(1000));
  expect(await read()).toMatchObject({ chart: { unit: "tokens" }, unpricedModels: ["house-model"] });
});

it("keeps a deleted session until the history is forgotten", async () => {
  const { read, calls, watch, arranged } = await opened(fourSessions);
  fs.rmSync(arranged[2].file);
  await watch.rescan("force");
  const name = expect.stringContaining("No longer listed");
  expect((await read()).tables.session.rows[0]).toMatchObject({ name, project: "web", usd: 12, isListed: false });
  await calls.forgetUsage();
  expect(await read()).toMatchObject({ headline: { usd: 9 }, caveats: [] });
});

it("shows the history when every agent's folder has gone", async () => {
  const world = new World();
  world.claude().prompt("Go").reply(0, costing(0.3));
  await world.list();
  fs.rmSync(world.claudeDir, { recursive: true });
  expect((await usageCalls(await world.watch()).readUsage(CHOICE)).headline.usd).toBe(0.3);
});
