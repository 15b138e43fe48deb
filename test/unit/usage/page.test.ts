// What the worker gives the usage page.
import fs from "node:fs";
import { expect, it } from "vitest";
import { usageCalls } from "../../../src/features/usage/calls";
import { DAY } from "../../../src/model/time";
import { failAt } from "../../support/pause";
import { stepClock, World } from "../../support/world";
import { costing } from "./spending";

const BY_COST = { column: "usd", isAscending: false };
const CHOICE = {
  days: 30,
  period: null,
  only: {},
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

it("has today, the week from Monday and the month, and a bar for each day", async () => {
  const { read, watch } = await opened(fourSessions);
  const { headlines, chart, total } = await read();
  expect([headlines.day, headlines.week, headlines.month, total].map(({ usd }) => usd)).toEqual([3, 9, 21, 21]);
  expect(watch.status().costToday.usd).toBe(3);
  expect(chart).toMatchObject({ period: "day", unit: "usd", series: ["web", "b/api", "a/api"], bars: { length: 30 } });
  expect(chart.bars.slice(-4).map(({ values }) => values.join())).toEqual(["12,0,0", "0,6,0", "0,0,0", "0,0,3"]);
  expect((await read({ days: null })).chart).toMatchObject({ period: "week", bars: { length: 30 } });
});

it("narrows each table by every choice but its own, and sorts it", async () => {
  const { read, calls } = await opened(fourSessions);
  const narrowed = { days: null, only: { project: "/web" } };
  const sorts = { ...CHOICE.sorts, project: { column: "name", isAscending: true } };
  const { tables } = await read({ ...narrowed, sorts });
  expect(namesIn(tables.project)).toEqual(["a/api", "b/api", "web"]);
  expect(tables.session.rows).toMatchObject([{ usd: 24, name: "Work in /web", isListed: true }, { usd: 12 }]);
  const period = { key: "2026-11-02", since: "2026-11-02", until: "2026-11-02" };
  expect(namesIn((await read({ period })).tables.project)).toEqual(["api"]);
  expect((await calls.exportUsage({ ...CHOICE, ...narrowed }, "month")).match(/^\d{4}-\d\d/gm)).toEqual([
    "2026-04",
    "2026-11",
  ]);
});

it("exports what the table or the chart shows, which its own choice does not narrow", async () => {
  const { calls } = await opened(fourSessions);
  const keys = async (choice, by) => (await calls.exportUsage({ ...CHOICE, ...choice }, by)).match(/^"?[/\d][\w/-]+/gm);
  expect(await keys({ only: { project: "/web" } }, "project")).toHaveLength(3);
  const period = { key: "2026-11-02", since: "2026-11-02", until: "2026-11-02" };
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
  expect([chart.series.at(-1), chart.bars.at(-1).values]).toEqual(["Other", [3, 3, 3, 3, 3, 288]]);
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
  expect(await read()).toMatchObject({ total: { usd: 9 }, caveats: [] });
});

it("shows the history when every agent's folder has gone", async () => {
  const world = new World();
  world.claude().prompt("Go").reply(0, costing(0.3));
  await world.list();
  fs.rmSync(world.claudeDir, { recursive: true });
  expect((await usageCalls(await world.watch()).readUsage(CHOICE)).total.usd).toBe(0.3);
});
