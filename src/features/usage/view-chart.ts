// The bars of the usage page's chart.

import { type Period, periodOf, type Span, spanAround } from "../../model/periods";
import { addDays } from "../../model/time";
import { daysBetween, earlier, later } from "./calendar";
import { byCost, type Reporter } from "./report";
import type { Sum } from "./totals/sums";
import { type Dimension, tokenSum } from "./types";
import type { Bar, UsageChart, UsageChoice } from "./view-types";

const MOST_SERIES = 7;
const MOST_BARS = { unasked: 120, asked: 1000 };

function periodFor({ since, until }: Span, asked: Period | null): Period {
  const days = daysBetween(since, until);
  const most = asked ? MOST_BARS.asked : MOST_BARS.unasked;
  if ((asked ?? "day") === "day" && days < most) return "day";
  return asked !== "month" && days < 7 * most ? "week" : "month";
}

function keysByFirstUse(reporter: Reporter, by: Dimension): string[] {
  const firstOf = (sums: Sum[]) => sums.reduce((first, { quarter }) => Math.min(first, quarter), Infinity);
  return Array.from(reporter.group(reporter.select({}), by), ([key, sums]) => ({ key, first: firstOf(sums) }))
    .sort((a, b) => a.first - b.first || (a.key < b.key ? -1 : 1))
    .map(({ key }) => key);
}

export function chartOf(
  reporter: Reporter,
  choice: UsageChoice,
  range: Span,
  nameOf: (key: string) => string,
): UsageChart {
  const { only, stackBy, barsBy } = choice;
  const totalOf = (some: Sum[]) => reporter.totalOf(some).total;
  const sums = reporter.select({ ...range, only });
  const { usd, unpricedTokens } = totalOf(sums);
  const unit = choice.unit ?? (!usd && unpricedTokens > 0 ? "tokens" : "usd");

  const rows = reporter.rows(sums, stackBy);
  if (unit === "tokens") rows.sort((a, b) => tokenSum(b.tokens) - tokenSum(a.tokens) || byCost(a, b));
  const largest = rows.slice(0, rows.length > MOST_SERIES ? MOST_SERIES - 1 : MOST_SERIES).map(({ key }) => key);
  const keys = largest.length < rows.length ? [...largest, null] : largest;
  const keyOf = reporter.keyBy(stackBy);
  function partsOf(some: Sum[]) {
    const parts = keys.map((): Sum[] => []);
    for (const sum of some) parts.at(largest.indexOf(keyOf(sum)))?.push(sum);
    return parts.map(totalOf);
  }
  const order = keysByFirstUse(reporter, stackBy);
  const series = partsOf(sums).map((total, index) => {
    const key = keys[index] ?? null;
    return key === null
      ? { key, name: `${rows.length - largest.length} others`, colour: null, total }
      : { key, name: nameOf(key), colour: order.indexOf(key), total };
  });

  const period = periodFor(range, barsBy);
  const groups = reporter.group(sums, period);
  const bars: Bar[] = [];
  for (let day = range.until; day >= range.since && bars.length < MOST_BARS.asked; ) {
    const { since, until } = spanAround(day, period);
    const own = groups.get(periodOf(day, period)) ?? [];
    const span = { since: later(since, range.since), until: earlier(until, range.until) };
    bars.unshift({ ...span, total: totalOf(own), parts: partsOf(own) });
    day = addDays(since, -1);
  }
  return { period, unit, series, bars };
}
