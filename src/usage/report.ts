// Groups a count's sums into the rows of a report.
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
import { fieldOf } from "./rows";
import { KIND, OWNER, QUARTER, SUM_WIDTH } from "./sums";
import { type PricedCount, Tally } from "./tally";

export const NO_PROJECT = "unknown";

export const isPeriod = (by: Grouping): by is Period => PERIODS.some((period) => period === by);

export const byCost = (a: UsageRow, b: UsageRow): number =>
  (b.usd ?? 0) - (a.usd ?? 0) || tokenSum(b.tokens) - tokenSum(a.tokens) || (a.key < b.key ? -1 : 1);

/** Reports on a count as it is now. It must not be kept while the count changes. */
export class Reporter {
  readonly calendar: Calendar;
  readonly #keys: Record<Dimension, string[]>;
  readonly #projects = new Map<string, string>();

  constructor(
    private readonly priced: PricedCount,
    timezone?: string,
  ) {
    const { owners, kinds } = priced.count;
    const mains = owners.list.map((_, owner) => owners.mainOf(owner));
    this.calendar = new Calendar(timezone);
    this.#keys = {
      project: mains.map(({ folder }) => folder ?? NO_PROJECT),
      model: kinds.map((_, kind) => priced.nameOf(kind)),
      agent: mains.map(({ agent }) => agent),
      session: mains.map(({ agent, id }) => `${agent}:${id}`),
    };
    for (const { agent, id, folder } of mains) if (folder) this.#projects.set(`${agent}:${id}`, folder);
  }

  /** The function that gives a sum's key. */
  keyBy(by: Grouping): (sum: number) => string {
    const { numbers } = this.priced.count.sums;
    if (!isPeriod(by)) {
      const [keys, field] = [this.#keys[by], by === "model" ? KIND : OWNER];
      return (sum) => keys[fieldOf(numbers, sum + field)] as string;
    }
    const periods = new Map<string, string>();
    return (sum) => {
      const day = this.calendar.dayOfQuarter(fieldOf(numbers, sum + QUARTER));
      if (!periods.has(day)) periods.set(day, periodOf(day, by));
      return periods.get(day) as string;
    };
  }

  /** The sums in a scope, out of all or out of some. */
  select({ since, until, only = {} }: UsageScope, among?: number[]): number[] {
    const { end } = this.priced.count.sums;
    let sums = among ?? Array.from({ length: end / SUM_WIDTH }, (_, index) => index * SUM_WIDTH);
    const dayOf = this.keyBy("day");
    if (since) sums = sums.filter((sum) => dayOf(sum) >= since);
    if (until) sums = sums.filter((sum) => dayOf(sum) <= until);
    for (const dimension of DIMENSIONS) {
      const keyOf = this.keyBy(dimension);
      if (only[dimension] !== undefined) sums = sums.filter((sum) => keyOf(sum) === only[dimension]);
    }
    return sums;
  }

  tally(sums: number[]): Tally {
    const tally = new Tally(this.priced);
    for (const sum of sums) tally.add(sum);
    return tally;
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
    const rows = [...this.group(sums, by)].flatMap(([key, own]): UsageRow | never[] => {
      const { isEmpty, total } = this.tally(own);
      if (isEmpty) return [];
      return by === "session" ? { key, ...total, project: this.#projects.get(key) ?? NO_PROJECT } : { key, ...total };
    });
    return rows.sort(isPeriod(by) ? (a, b) => (a.key < b.key ? -1 : 1) : byCost);
  }

  report(by: Grouping, scope: UsageScope, titleOf: (key: string) => string | null): UsageReport {
    const sums = this.select(scope);
    const { total, cache, cost } = this.tally(sums);
    const rows = this.rows(sums, by);
    if (by === "session") for (const row of rows) row.title = titleOf(row.key);
    return { rows, total, cache, unpricedModels: cost.unpricedModels };
  }
}
