// Everything that the usage page draws, for what the user has chosen on it.

import { type Period, type Span, spanAround } from "../../model/periods";
import { shortId } from "../../model/text";
import { addDays } from "../../model/time";
import { earlier, later, spanBefore } from "./calendar";
import { byCost, isPeriod, type Reporter } from "./report";
import type { Sum } from "./totals/sums";
import { DIMENSIONS, type Dimension, type Grouping, tokenSum, type UsageScope } from "./types";
import { chartOf } from "./view-chart";
import { BY_COST, type Headline, type NamedRow, type Sort, type UsageChoice, type UsageView } from "./view-types";

const TABLE_ROWS = 100;

/** What the ledger does not know. */
export interface Names {
  /** Undefined if the session is no longer listed. */
  session(key: string): { title: string | null; transcript: string | null } | undefined;
  agent(id: string): string;
}

const recordOf = <Key extends string, Value>(keys: readonly Key[], valueFor: (key: Key) => Value) =>
  Object.fromEntries(keys.map((key) => [key, valueFor(key)])) as Record<Key, Value>;

function sorted(rows: NamedRow[], { column, isAscending }: Sort): NamedRow[] {
  const descending = {
    name: (a: NamedRow, b: NamedRow) => b.name.localeCompare(a.name),
    lastDay: (a: NamedRow, b: NamedRow) => Date.parse(b.lastDay ?? "") - Date.parse(a.lastDay ?? ""),
    replies: (a: NamedRow, b: NamedRow) => b.replies - a.replies,
    tokens: (a: NamedRow, b: NamedRow) => tokenSum(b.tokens) - tokenSum(a.tokens),
    usd: byCost,
  }[column];
  return rows.sort((a, b) => (isAscending ? descending(b, a) : descending(a, b)));
}

/** From the first to the last day of some sums. */
function spanOfSums({ calendar }: Reporter, sums: Sum[]): Span | undefined {
  if (sums.length === 0) return undefined;
  const dayOf = (pick: (a: number, b: number) => number) =>
    calendar.dayOfQuarter(sums.map(({ quarter }) => quarter).reduce((a, b) => pick(a, b)));
  return { since: dayOf(Math.min), until: dayOf(Math.max) };
}

const periodNamedBy = (days: UsageChoice["days"]): Period =>
  typeof days !== "string" ? "day" : days.endsWith("week") ? "week" : "month";

function rangeOf(reporter: Reporter, days: UsageChoice["days"], today: string): Span {
  if (days === null) {
    const { since = today, until = today } = spanOfSums(reporter, reporter.select({})) ?? {};
    return { since: earlier(since, today), until: later(until, today) };
  }
  if (typeof days === "object") return days;
  if (typeof days === "number") return { since: addDays(today, 1 - days), until: today };
  const { since } = spanAround(today, periodNamedBy(days));
  return days.startsWith("this") ? { since, until: today } : spanAround(addDays(since, -1), periodNamedBy(days));
}

/** What the chart or a table shows: each is narrowed by every choice but the one that is made in it. */
export function scopeOfPart(reporter: Reporter, choice: UsageChoice, by: Grouping, now: number): UsageScope {
  const range = rangeOf(reporter, choice.days, reporter.calendar.dayOf(now));
  if (isPeriod(by)) return { ...range, only: choice.only };
  const { [by]: _chosen, ...others } = choice.only;
  return { ...(choice.period ?? range), only: others };
}

export function viewOf(
  reporter: Reporter,
  choice: UsageChoice,
  names: Names,
  now: number,
): Omit<UsageView, "limits" | "caveats"> {
  const { only, days, period } = choice;
  const today = reporter.calendar.dayOf(now);
  const range = rangeOf(reporter, days, today);
  const { since, until } = period ?? range;
  const inSpan = reporter.select({ since, until });
  const chosenSums = reporter.select({ only }, inSpan);
  const nameOf: Record<Dimension, (key: string) => string> = {
    project: reporter.projectNamer(),
    model: (key) => key,
    agent: names.agent,
    host: (key) => key,
    session(key) {
      const session = names.session(key);
      const id = shortId(key.slice(key.indexOf(":") + 1));
      return session?.title ?? `${session ? "Untitled" : "No longer listed"} (${id})`;
    },
  };

  function tableOf(by: Dimension) {
    const { [by]: chosen, ...others } = only;
    const sums = reporter.select({ only: others }, inSpan);
    const bySession = by === "session" ? reporter.group(sums, by) : undefined;
    const rows = reporter.rows(sums, by).map((row): NamedRow => {
      const name = nameOf[by](row.key);
      const span = spanOfSums(reporter, bySession?.get(row.key) ?? []);
      if (!span) return { ...row, name };
      const [project, isListed] = [nameOf.project(row.project ?? ""), Boolean(names.session(row.key)?.transcript)];
      return { ...row, name, project, isListed, firstDay: span.since, lastDay: span.until };
    });
    const shown = sorted(rows, choice.sorts[by] ?? BY_COST).filter(
      ({ key }, index) => index < TABLE_ROWS || key === chosen,
    );
    return { rows: shown, count: rows.length };
  }

  const headlineOf = (span: Span, sums = reporter.select({ ...span, only })): Headline => ({
    ...span,
    ...reporter.totalOf(sums).total,
    sessions: new Set(sums.map(reporter.keyBy("session"))).size,
  });
  const chart = chartOf(reporter, choice, range, nameOf[choice.stackBy]);
  const before = spanBefore({ since, until }, period ? chart.period : periodNamedBy(days));
  const { cache, cost } = reporter.totalOf(chosenSums);
  return {
    today,
    range,
    headline: headlineOf({ since, until }, chosenSums),
    before: days === null && !period ? null : headlineOf(before),
    chart,
    hasHosts: reporter.hasHosts,
    tables: recordOf(DIMENSIONS, tableOf),
    chosenNames: Object.fromEntries(DIMENSIONS.flatMap((by) => (only[by] ? [[by, nameOf[by](only[by])]] : []))),
    cache,
    unpricedModels: cost.unpricedModels,
  };
}
