import path from "node:path";
import type { Feature, FeatureContext, FeatureRoot } from "../../engine/feature";
import { splitHost } from "../../model/hosts";
import type { Problem, ReportProblems } from "../../model/problem";
import type { ComputedCost } from "../../model/session";
import type { Mark } from "../../model/sink";
import { failure } from "../../system/errors";
import { NO_PROGRESS_MS, withWatchdog } from "../../system/watchdog";
import { History } from "./history";
import type { Batch } from "./ledger/batch";
import type { Ledger } from "./ledger/ledger";
import { LimitHistory } from "./limits";
import { PricedTotals, ReportTotal } from "./report-total";
import { RootUsage } from "./root-usage";
import { CACHE_FOLDER } from "./totals/saved-totals";
import { Slices } from "./totals/slices";
import { QUARTER_MS, type Sum } from "./totals/sums";
import { Totals } from "./totals/totals";

/** Long enough to count millions of requests on a busy machine. */
const WATCHDOG_MS = 4 * NO_PROGRESS_MS;
/** Batches are counted after this delay, or when `settle` is called, so that a figure goes out before prices load. */
const COUNT_AFTER_MS = 200;

/** The sessions of one agent whose cost may have changed, since the root that shows them last asked. */
export interface CostChanges {
  agent: string;
  ids: Set<string> | "all";
}

/** What every root has spent. Work on the ledger runs in one queue, and a read of a transcript never waits for it. */
export class Usage implements Feature {
  readonly folder: string;
  readonly limits: LimitHistory;
  /** Each is added to as costs change, and cleared by its owner. */
  readonly watchers = new Set<CostChanges>();
  /** Rises whenever the totals are replaced, after which they may lack a transcript that they held. */
  replacements = 0;

  readonly #history: History;
  readonly #report: ReportProblems;
  readonly #problems = new Map<string, Problem[]>();
  #running: Promise<unknown> = Promise.resolve();
  /** Settles when `#running` does, or when its watchdog gives up on it. */
  #queue: Promise<unknown> = Promise.resolve();
  #queued = 0;
  #countTimer: NodeJS.Timeout | undefined;
  #isRefreshQueued = false;
  #priced: PricedTotals | undefined;
  #announced: Totals | undefined;
  /** Kept until the totals change, since a turn asks three times and a session can have thousands of subagents. */
  #costs: { priced: PricedTotals; bySession: Map<string, ComputedCost | null> } | undefined;
  #today: { priced: PricedTotals; start: number; cost: ComputedCost | null } | undefined;

  constructor(private readonly context: FeatureContext) {
    const { stateDir, report } = context;
    this.#report = (topic, problems) => {
      this.#problems.set(topic, problems);
      report(topic, problems);
    };
    this.folder = path.join(stateDir, "usage");
    this.#history = new History(this.folder, this.#report);
    this.limits = new LimitHistory(path.join(this.folder, CACHE_FOLDER), this.countsHome);
  }

  openRoot({ folder: { agent, dir }, home }: FeatureRoot): RootUsage {
    return new RootUsage(this, { agent: agent.id, agentName: agent.name, home: dir }, home);
  }

  /** What was copied from other hosts is left out unless they are wanted. */
  readonly countsHome = (home: string): boolean => this.context.withHosts() || splitHost(home).host === null;

  status() {
    return { costToday: this.costToday(Date.now()) };
  }

  async diagnose() {
    return { title: "Usage", findings: await (await import("./diagnose")).diagnoseUsage(this) };
  }

  get ledger(): Pick<Ledger, "folder" | "parts"> {
    return this.#history.ledger;
  }

  /** Those of the ledger and the prices. */
  get problems(): Problem[] {
    return [...this.#problems.values()].flat();
  }

  get isBusy(): boolean {
    return this.#queued > 0 || this.#countTimer !== undefined;
  }

  get hasUnsaved(): boolean {
    return this.#history.hasUnsaved;
  }

  get priced(): PricedTotals {
    const prices = this.context.settings().prices;
    const totals = this.#history.totals ?? this.#priced?.totals ?? new Totals(new Slices(this.folder));
    if (this.#priced?.totals !== totals || this.#priced.prices !== prices)
      this.#priced = new PricedTotals(totals, prices);
    return this.#priced;
  }

  /** Until the ledger has been counted the answer is yes, so that no figure waits for it. `replacements` then rises. */
  hasReached(mark: Mark): boolean {
    return this.#history.totals === undefined || this.#history.hasReached(mark);
  }

  /** Counts what other processes have written. */
  refresh(): void {
    if (this.#isRefreshQueued) return;
    this.#isRefreshQueued = true;
    void this.#attempt("Reading the usage history", async () => {
      this.#isRefreshQueued = false;
      await this.#history.ledger.list();
      await this.#history.catchUp();
    });
  }

  /** For a report, which shows the history even if every agent's folder has gone. */
  async readAll(): Promise<void> {
    this.refresh();
    await this.readLimits();
  }

  readLimits(): Promise<void> {
    return this.#attempt("Reading the plan limits", () => this.limits.load(), false);
  }

  /** Resolves when all that was recorded or found so far is counted. */
  async settle(): Promise<void> {
    this.#countHeld();
    await this.#queue;
  }

  /** `folder` is for a batch whose transcript does not say where its session worked. */
  record(batch: Batch, folder?: Promise<string | null>): void {
    this.#history.hold(batch, folder);
    this.#countTimer ??= setTimeout(() => this.#countHeld(), COUNT_AFTER_MS).unref();
  }

  /** Writes all that was recorded so far. A failure is thrown, as well as reported. */
  saveOrThrow(): Promise<void> {
    return this.#step("Saving the usage history", () => this.#history.save());
  }

  async save(): Promise<void> {
    if (this.hasUnsaved) await this.saveOrThrow().catch(() => {});
  }

  async tidy(): Promise<void> {
    await this.save();
    await this.#attempt("Tidying the usage history", () => this.#history.tidy(), false);
    await this.#attempt("Saving the plan limits", () => this.limits.save(), false);
  }

  forget(): Promise<void> {
    return this.#enqueue(async () => {
      await this.#history.forget();
      this.limits.clear();
    });
  }

  /** With its subagents. Null if it has spent nothing. */
  costOf(agent: string, id: string): ComputedCost | null {
    const [{ priced }, key] = [this, `${agent} ${id}`];
    if (this.#costs?.priced !== priced) this.#costs = { priced, bySession: new Map() };
    const cost = this.#costs.bySession.get(key) ?? this.#costOf(priced.totals.sumsOf(agent, id));
    this.#costs.bySession.set(key, cost);
    return cost;
  }

  /** In the machine's time zone. */
  costToday(now: number): ComputedCost | null {
    const { priced } = this;
    const [start, end] = [new Date(now).setHours(0, 0, 0, 0), new Date(now).setHours(24, 0, 0, 0)];
    if (this.#today?.priced !== priced || this.#today.start !== start) {
      const isToday = ({ quarter, owner }: Sum) =>
        quarter * QUARTER_MS >= start && quarter * QUARTER_MS < end && owner.homes.some(this.countsHome);
      this.#today = {
        priced,
        start,
        cost: this.#costOf(priced.totals.allSums(isToday, Math.floor(start / QUARTER_MS))),
      };
    }
    return this.#today.cost;
  }

  #countHeld(): void {
    if (!this.#countTimer) return;
    clearTimeout(this.#countTimer);
    this.#countTimer = undefined;
    void this.#attempt("Counting usage", () => this.#history.catchUp());
  }

  #costOf(sums: Sum[]): ComputedCost | null {
    const total = new ReportTotal(this.priced, sums);
    return total.isEmpty ? null : total.cost;
  }

  #announce(): void {
    const [{ totals }, before] = [this.#history, this.#announced];
    if (!totals || (totals === before && totals.changed.size === 0)) return;
    if (totals !== before) this.replacements++;
    const owners = totals === before ? totals.changed : before && totals.tallies.ownersDifferingFrom(before.tallies);
    const sessions = owners && [...owners].map((owner) => totals.mainOf(owner));
    for (const watcher of this.watchers) {
      if (!sessions) watcher.ids = "all";
      for (const { agent, id } of sessions ?? [])
        if (agent === watcher.agent && watcher.ids !== "all") watcher.ids.add(id);
    }
    totals.changed.clear();
    this.#announced = totals;
    this.#costs = this.#today = undefined;
  }

  /** A task that hangs is given up on, but the next still waits for it: each would spoil the other's count. */
  #enqueue(task: () => Promise<unknown>): Promise<void> {
    this.#queued++;
    const done = this.#running.then(task).finally(() => {
      this.#queued--;
      this.#announce();
    });
    this.#running = done.catch(() => {});
    const watched = withWatchdog(WATCHDOG_MS, () => done).then(() => {});
    this.#queue = watched.catch(() => {});
    return watched;
  }

  /** A failure is a problem until the step next succeeds, and is thrown too. */
  async #step(step: string, task: () => Promise<unknown>, affectsFigures = true): Promise<void> {
    try {
      await this.#enqueue(async () => {
        await task();
        this.#report(step, []);
      });
    } catch (error) {
      this.#report(step, [{ ...failure(step, this.folder, error), affectsFigures }]);
      throw error;
    }
  }

  /** For a step whose failure needs only to be reported. */
  #attempt(step: string, task: () => Promise<unknown>, affectsFigures = true): Promise<void> {
    return this.#step(step, task, affectsFigures).catch(() => {});
  }
}
