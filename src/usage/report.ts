// Groups a count's sums into the rows of a report.

import { DAY } from "../model/time";
import {
  DIMENSIONS,
  type Dimension,
  type Grouping,
  PERIODS,
  type Period,
  tokenSum,
  type UsageReport,
  type UsageRow,
  type UsageScope,
} from "../model/usage";
import { Calendar, periodOf } from "./calendar";
import { type PricedCount, ReportTotal } from "./report-total";
import { fieldOf } from "./rows";
import { KIND, OWNER, QUARTER, QUARTER_MS, SUM_WIDTH } from "./sums";

export const NO_PROJECT = "unknown";

export const isPeriod = (by: Grouping): by is Period => PERIODS.some((period) => period === by);

export const byCost = (a: UsageRow, b: UsageRow): number =>
  (b.usd ?? 0) - (a.usd ?? 0) || tokenSum(b.tokens) - tokenSum(a.tokens) || (a.key < b.key ? -1 : 1);

/** Reports on a count as it is now. It must not be kept while the count changes. */
export class Reporter {
  readonly calendar: Calendar;
  /** By the number of a kind or an owner. Each is worked out on first use. */
  readonly #keys: Record<Dimension, string[]> = { project: [], model: [], agent: [], session: [] };

  constructor(
    private readonly priced: PricedCount,
    timezone?: string,
  ) {
    this.calendar = new Calendar(timezone);
  }

  /** The function that gives a sum's key. */
  keyBy(by: Grouping): (sum: number) => string {
    const { sums, owners } = this.priced.count;
    const { numbers } = sums;
    if (!isPeriod(by)) {
      const [keys, field] = [this.#keys[by], by === "model" ? KIND : OWNER];
      // An array that is filled out of order stays quick only if it has its length.
      keys.length = Math.max(keys.length, owners.list.length);
      return (sum) => {
        const index = fieldOf(numbers, sum + field);
        keys[index] ??= this.#keyOf(by, index);
        return keys[index];
      };
    }
    const periods = new Map<string, string>();
    return (sum) => {
      const day = this.calendar.dayOfQuarter(fieldOf(numbers, sum + QUARTER));
      if (!periods.has(day)) periods.set(day, periodOf(day, by));
      return periods.get(day) as string;
    };
  }

  /** The sums in a scope, out of all or out of some. */
  select({ since, until, only = {}, homes }: UsageScope, among?: number[]): number[] {
    let sums = among ?? this.#sumsSince(since ? Date.parse(since) - DAY : 0);
    if (homes) {
      const {
        owners,
        sums: { numbers },
      } = this.priced.count;
      const isMeant = owners.list.map((owner) => owner.homes.some((home) => homes.includes(home)));
      sums = sums.filter((sum) => isMeant[fieldOf(numbers, sum + OWNER)]);
    }
    const dayOf = this.keyBy("day");
    if (since) sums = sums.filter((sum) => dayOf(sum) >= since);
    if (until) sums = sums.filter((sum) => dayOf(sum) <= until);
    for (const dimension of DIMENSIONS.filter((chosen) => only[chosen] !== undefined)) {
      const keyOf = this.keyBy(dimension);
      sums = sums.filter((sum) => keyOf(sum) === only[dimension]);
    }
    return sums;
  }

  totalOf(sums: number[]): ReportTotal {
    const total = new ReportTotal(this.priced);
    for (const sum of sums) total.add(sum);
    return total;
  }

  group(sums: number[], by: Grouping): Map<string, number[]> {
    const keyOf = this.keyBy(by);
    const groups = new Map<string, number[]>();
    for (const sum of sums) {
      const key = keyOf(sum);
      if (!groups.get(key)?.push(sum)) groups.set(key, [sum]);
    }
    return groups;
  }

  /** Periods in order of time, and anything else by cost. */
  rows(sums: number[], by: Grouping): UsageRow[] {
    const projectOf = this.keyBy("project");
    const rows = [...this.group(sums, by)].flatMap(([key, own]): UsageRow | never[] => {
      const { isEmpty, total } = this.totalOf(own);
      if (isEmpty) return [];
      return by === "session" ? { key, ...total, project: projectOf(own[0] as number) } : { key, ...total };
    });
    return rows.sort(isPeriod(by) ? (a, b) => (a.key < b.key ? -1 : 1) : byCost);
  }

  report(by: Grouping, scope: UsageScope, titleOf: (key: string) => string | null): UsageReport {
    const sums = this.select(scope);
    const { total, cache, cost } = this.totalOf(sums);
    const rows = this.rows(sums, by);
    if (by === "session") for (const row of rows) row.title = titleOf(row.key);
    return { rows, total, cache, unpricedModels: cost.unpricedModels };
  }

  #keyOf(by: Dimension, index: number): string {
    if (by === "model") return this.priced.nameOf(index);
    const { agent, id, folder } = this.priced.count.owners.mainOf(index);
    if (by === "project") return folder ?? NO_PROJECT;
    return by === "agent" ? agent : `${agent}:${id}`;
  }

  /** No zone is a day from UTC, so most of a long history can be left out before any day is worked out. */
  #sumsSince(time: number): number[] {
    const { numbers, end } = this.priced.count.sums;
    const sums: number[] = [];
    for (let sum = 0; sum < end; sum += SUM_WIDTH)
      if (fieldOf(numbers, sum + QUARTER) * QUARTER_MS >= time) sums.push(sum);
    return sums;
  }
}
