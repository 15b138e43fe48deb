// Everything that the usage page draws, for what the user has chosen on it.
import { shortId } from "../../model/text";
import { addDays } from "../../model/time";
import { daysBetween, periodOf, spanOf } from "./calendar";
import { byCost, isPeriod, type Reporter } from "./report";
import {
  DIMENSIONS,
  type Dimension,
  type Grouping,
  type NamedRow,
  PERIODS,
  type Sort,
  tokenSum,
  type UsageChart,
  type UsageChoice,
  type UsageRow,
  type UsageScope,
  type UsageTotal,
  type UsageView,
} from "./types";

const TABLE_ROWS = 100;
const MOST_SERIES = 6;
const MOST_BARS = 120;

/** What the ledger does not know. */
export interface Names {
  /** Undefined if the session is no longer listed. */
  session(key: string): { title: string | null; transcript: string | null } | undefined;
  agent(id: string): string;
}

const recordOf = <Key extends string, Value>(keys: readonly Key[], valueFor: (key: Key) => Value) =>
  Object.fromEntries(keys.map((key) => [key, valueFor(key)])) as Record<Key, Value>;

const lastNames = (folder: string, count: number) => folder.split(/[\\/]/).filter(Boolean).slice(-count).join("/");

function named(rows: UsageRow[], by: Dimension, names: Names): NamedRow[] {
  if (by === "session") {
    return rows.map((row) => {
      const session = names.session(row.key);
      const id = shortId(row.key.slice(row.key.indexOf(":") + 1));
      const name = session?.title ?? `${session ? "Untitled" : "No longer listed"} (${id})`;
      return { ...row, name, project: lastNames(row.project ?? "", 1), isListed: Boolean(session?.transcript) };
    });
  }
  if (by !== "project") return rows.map((row) => ({ ...row, name: by === "agent" ? names.agent(row.key) : row.key }));
  const uses = new Map<string, number>();
  for (const { key } of rows) uses.set(lastNames(key, 1), (uses.get(lastNames(key, 1)) ?? 0) + 1);
  return rows.map((row) => ({
    ...row,
    name: lastNames(row.key, uses.get(lastNames(row.key, 1)) === 1 ? 1 : 2) || row.key,
  }));
}

function sorted(rows: NamedRow[], { column, isAscending }: Sort): NamedRow[] {
  const descending = {
    name: (a: NamedRow, b: NamedRow) => b.name.localeCompare(a.name),
    replies: (a: NamedRow, b: NamedRow) => b.replies - a.replies,
    tokens: (a: NamedRow, b: NamedRow) => tokenSum(b.tokens) - tokenSum(a.tokens),
    usd: byCost,
  }[column];
  return rows.sort((a, b) => (isAscending ? descending(b, a) : descending(a, b)));
}

function chartOf(reporter: Reporter, choice: UsageChoice, today: string, names: Names): UsageChart {
  const since = choice.days === null ? undefined : addDays(today, 1 - choice.days);
  const sums = reporter.select({ since, only: choice.only });
  const first = since ?? reporter.rows(sums, "day")[0]?.key ?? today;
  const days = daysBetween(first, today);
  const period = days < MOST_BARS ? "day" : days < 7 * (MOST_BARS - 1) ? "week" : "month";
  const unit = reporter.totalOf(sums).total.usd === null ? "tokens" : "usd";
  const amountOf = ({ usd, tokens }: UsageTotal) => (unit === "usd" ? (usd ?? 0) : tokenSum(tokens));

  const all = named(reporter.rows(sums, choice.stackBy), choice.stackBy, names).filter((row) => amountOf(row) > 0);
  const own = all.length > MOST_SERIES ? all.slice(0, MOST_SERIES - 1) : all;
  const series = [...own.map(({ name }) => name), ...(own.length < all.length ? ["Other"] : [])];
  const groups = reporter.group(sums, period);
  const bars: UsageChart["bars"] = [];
  for (let day = today; day >= first && bars.length < MOST_BARS; ) {
    const key = periodOf(day, period);
    const values = series.map(() => 0);
    for (const row of reporter.rows(groups.get(key) ?? [], choice.stackBy)) {
      const place = own.findIndex((known) => known.key === row.key);
      const index = place < 0 ? own.length : place;
      if (amountOf(row) > 0) values[index] = (values[index] ?? 0) + amountOf(row);
    }
    const span = spanOf(key, period);
    bars.unshift({ key, ...span, values });
    day = addDays(span.since, -1);
  }
  return { period, unit, series, bars };
}

function scopeOf(reporter: Reporter, { days, period, only }: UsageChoice, now: number): UsageScope {
  if (period) return { since: period.since, until: period.until, only };
  return { since: days === null ? undefined : addDays(reporter.calendar.dayOf(now), 1 - days), only };
}

/** What the chart or a table shows: each is narrowed by every choice but the one that is made in it. */
export function scopeOfPart(reporter: Reporter, choice: UsageChoice, by: Grouping, now: number): UsageScope {
  if (isPeriod(by)) return scopeOf(reporter, { ...choice, period: null }, now);
  const { [by]: _chosen, ...others } = choice.only;
  return scopeOf(reporter, { ...choice, only: others }, now);
}

export function viewOf(
  reporter: Reporter,
  choice: UsageChoice,
  names: Names,
  now: number,
): Omit<UsageView, "limits" | "caveats"> {
  const today = reporter.calendar.dayOf(now);
  const { only } = choice;
  const inRange = reporter.select({ ...scopeOf(reporter, choice, now), only: {} });
  const lately = reporter.select({ since: addDays(today, -31), only });
  const { total, cache, cost } = reporter.totalOf(reporter.select({ only }, inRange));
  return {
    headlines: recordOf(
      PERIODS,
      (period) => reporter.totalOf(reporter.select(spanOf(periodOf(today, period), period), lately)).total,
    ),
    chart: chartOf(reporter, choice, today, names),
    tables: recordOf(DIMENSIONS, (by) => {
      const { [by]: chosen, ...others } = only;
      const all = reporter.rows(reporter.select({ only: others }, inRange), by);
      const rows = sorted(named(all, by, names), choice.sorts[by]);
      return { rows: rows.filter(({ key }, index) => index < TABLE_ROWS || key === chosen), count: rows.length };
    }),
    total,
    cache,
    unpricedModels: cost.unpricedModels,
  };
}
