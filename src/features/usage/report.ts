// Groups the sums into the rows of a report.

import { PERIODS, type Period, periodOf } from "../../model/periods";
import { DAY } from "../../model/time";
import { projectNamer } from "../../ui/project-names";
import { Calendar } from "./calendar";
import { hostOf, type Owner } from "./ledger/batch";
import { type PricedTotals, ReportTotal } from "./report-total";
import { QUARTER_MS, type Sum } from "./totals/sums";
import {
  DIMENSIONS,
  type Dimension,
  type Grouping,
  THIS_MACHINE,
  tokenSum,
  type UsageReport,
  type UsageRow,
  type UsageScope,
} from "./types";

const NO_PROJECT = "unknown";

export const isPeriod = (by: Grouping): by is Period => PERIODS.some((period) => period === by);

export const byCost = (a: UsageRow, b: UsageRow): number =>
  (b.usd ?? 0) - (a.usd ?? 0) || tokenSum(b.tokens) - tokenSum(a.tokens) || (a.key < b.key ? -1 : 1);

/** Every folder in which something was spent. */
export const foldersIn = ({ totals }: PricedTotals): Set<string> =>
  new Set(totals.tallies.all().flatMap(({ owners }) => owners.flatMap(({ folder }) => folder ?? [])));

/** Reports on the totals as they are now. It must not be kept while they change. */
export class Reporter {
  readonly calendar: Calendar;
  readonly #ownerKeys = new Map<Owner, Record<Exclude<Dimension, "model">, string>>();
  #all: Sum[] | undefined;

  constructor(
    private readonly priced: PricedTotals,
    timezone?: string,
    /** By folder. A folder that it lacks is a project by itself. */
    private readonly projects = new Map<string, string>(),
    /** The names in the settings, which come before those that a host once had. */
    private readonly hosts: string[] = [],
  ) {
    this.calendar = new Calendar(timezone);
  }

  get hasHosts(): boolean {
    return this.priced.totals.tallies.all().some(({ owners }) => owners.some((owner) => hostOf(owner) !== null));
  }

  /** Names projects as the tree does. All history counts, so that a name is the same in every report. */
  projectNamer(): (project: string) => string {
    const nameOf = projectNamer(new Set(this.projects.values()));
    return (project) => nameOf(project === NO_PROJECT ? null : project);
  }

  /** The function that gives a sum's key. */
  keyBy(by: Grouping): (sum: Sum) => string {
    if (by === "model") {
      const names = this.priced.totals.kinds.map((_, kind) => this.priced.nameOf(kind));
      return ({ kind }) => names[kind] as string;
    }
    if (!isPeriod(by)) return ({ owner }) => this.#keysOf(owner)[by];
    const periods = new Map<string, string>();
    return (sum) => {
      const day = this.calendar.dayOfQuarter(sum.quarter);
      if (!periods.has(day)) periods.set(day, periodOf(day, by));
      return periods.get(day) as string;
    };
  }

  /** The sums in a scope, out of all or out of some. */
  select({ since, until, only = {}, countsHome }: UsageScope, among?: Sum[]): Sum[] {
    this.#all ??= this.priced.totals.allSums();
    let sums = among ?? this.#all;
    // No zone is a day from UTC, so most of a long history can be left out before any day is worked out.
    const firstQuarter = since ? (Date.parse(since) - DAY) / QUARTER_MS : 0;
    if (since) sums = sums.filter(({ quarter }) => quarter >= firstQuarter);
    if (countsHome) sums = sums.filter(({ owner }) => owner.homes.some(countsHome));
    const dayOf = this.keyBy("day");
    if (since) sums = sums.filter((sum) => dayOf(sum) >= since);
    if (until) sums = sums.filter((sum) => dayOf(sum) <= until);
    for (const dimension of DIMENSIONS.filter((chosen) => only[chosen] !== undefined)) {
      const keyOf = this.keyBy(dimension);
      sums = sums.filter((sum) => keyOf(sum) === only[dimension]);
    }
    return sums;
  }

  totalOf(sums: Sum[]): ReportTotal {
    return new ReportTotal(this.priced, sums);
  }

  group(sums: Sum[], by: Grouping): Map<string, Sum[]> {
    const keyOf = this.keyBy(by);
    const groups = new Map<string, Sum[]>();
    for (const sum of sums) {
      const key = keyOf(sum);
      if (!groups.get(key)?.push(sum)) groups.set(key, [sum]);
    }
    return groups;
  }

  /** Periods in order of time, and anything else by cost. */
  rows(sums: Sum[], by: Grouping): UsageRow[] {
    const projectOf = this.keyBy("project");
    const rows = [...this.group(sums, by)].flatMap(([key, own]): UsageRow | never[] => {
      const { isEmpty, total } = this.totalOf(own);
      if (isEmpty) return [];
      return by === "session" ? { key, ...total, project: projectOf(own[0] as Sum) } : { key, ...total };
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

  #keysOf(owner: Owner) {
    let keys = this.#ownerKeys.get(owner);
    if (!keys) {
      const { agent, id, folder } = this.priced.totals.mainOf(owner);
      keys = {
        project: folder === null ? NO_PROJECT : (this.projects.get(folder) ?? folder),
        agent,
        host: hostOf(owner, this.hosts) ?? THIS_MACHINE,
        session: `${agent}:${id}`,
      };
      this.#ownerKeys.set(owner, keys);
    }
    return keys;
  }
}
