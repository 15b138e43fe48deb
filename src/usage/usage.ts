import path from "node:path";
import { errorMessage, type Problem, type ReportProblems } from "../model/problem";
import type { ComputedCost } from "../model/usage";
import { NO_PROGRESS_MS, withWatchdog } from "../system/watchdog";
import type { RequestCount } from "./count";
import type { Ledger } from "./ledger";
import { LedgerSync } from "./ledger-sync";
import { LimitHistory } from "./limits";
import type { UserPrice } from "./prices";
import { PricedCount, ReportTotal } from "./report-total";
import { type Batch, fieldOf } from "./rows";
import { QUARTER, QUARTER_MS, SUM_WIDTH } from "./sums";

/** Long enough to count millions of requests on a busy machine. */
const WATCHDOG_MS = 4 * NO_PROGRESS_MS;

/** The sessions of one agent whose cost may have changed, since the root that shows them last asked. */
export interface CostChanges {
  agent: string;
  ids: Set<string> | "all";
}

/** What every root has spent. Work on the ledger runs in one queue, and a read of a transcript never waits for it. */
export class Usage {
  readonly folder: string;
  readonly limits: LimitHistory;
  /** Each is added to as costs change, and cleared by its owner. */
  readonly watchers = new Set<CostChanges>();

  readonly #sync: LedgerSync;
  readonly #report: ReportProblems;
  readonly #problems = new Map<string, Problem[]>();
  #running: Promise<unknown> = Promise.resolve();
  /** Settles when `#running` does, or when its watchdog gives up on it. */
  #queue: Promise<unknown> = Promise.resolve();
  #queued = 0;
  #isCatchUpQueued = false;
  #firstListing: Promise<void> | undefined;
  #priced: PricedCount | undefined;
  #announced: RequestCount | undefined;
  #today: { priced: PricedCount; start: number; cost: ComputedCost | null } | undefined;

  constructor(
    stateDir: string,
    private readonly prices: () => Record<string, UserPrice>,
    report: ReportProblems,
  ) {
    this.#report = (topic, problems) => {
      this.#problems.set(topic, problems);
      report(topic, problems);
    };
    this.folder = path.join(stateDir, "usage");
    this.#sync = new LedgerSync(this.folder, this.#report);
    this.limits = new LimitHistory(this.#sync.cacheFolder);
  }

  get generation(): string {
    return this.#sync.ledger.generation;
  }

  get ledger(): Pick<Ledger, "folder" | "parts"> {
    return this.#sync.ledger;
  }

  /** Those of the ledger and the prices. */
  get problems(): Problem[] {
    return [...this.#problems.values()].flat();
  }

  get isBusy(): boolean {
    return this.#queued > 0;
  }

  get priced(): PricedCount {
    const [{ count }, prices] = [this.#sync, this.prices()];
    if (this.#priced?.count !== count || this.#priced.prices !== prices) this.#priced = new PricedCount(count, prices);
    return this.#priced;
  }

  /** Counts what other processes have written. The first call resolves once the generation is known. */
  async refresh(): Promise<void> {
    const list = () => this.#attempt("Reading the usage history", () => this.#sync.ledger.list());
    if (this.#firstListing) void list();
    else this.#firstListing = list();
    this.#catchUpLater();
    await this.#firstListing;
  }

  /** For a report, which shows the history even if every agent's folder has gone. */
  async readAll(): Promise<void> {
    await this.refresh();
    await this.#attempt("Reading the plan limits", () => this.limits.load(), false);
  }

  /** Resolves when all that was recorded or found so far is counted. */
  async settle(): Promise<void> {
    await this.#queue;
  }

  record(batch: Batch | Promise<Batch>): void {
    if (batch instanceof Promise) void this.#enqueue(async () => this.#sync.hold(await batch));
    else if (!this.isBusy && this.#sync.tryAdd(batch)) return void this.#announce();
    else this.#sync.hold(batch);
    this.#catchUpLater(batch instanceof Promise);
  }

  /** Writes all that was recorded so far. Throws if it cannot, and then the index must not be saved. */
  save(): Promise<void> {
    return this.#step("Saving the usage history", () => this.#sync.save());
  }

  async tidy(): Promise<void> {
    await this.#attempt("Tidying the usage history", () => this.#sync.tidy(), false);
    await this.#attempt("Saving the plan limits", () => this.limits.save(), false);
  }

  forget(): Promise<void> {
    return this.#enqueue(async () => {
      await this.#sync.forget();
      this.limits.clear();
    });
  }

  /** With its subagents. Null if it has spent nothing. */
  costOf(agent: string, id: string): ComputedCost | null {
    const { priced } = this;
    const total = new ReportTotal(priced);
    for (const owner of priced.count.owners.familyOf(agent, id))
      for (const sum of priced.count.sums.of(owner)) total.add(sum);
    return total.isEmpty ? null : total.cost;
  }

  /** Since midnight in the machine's time zone. */
  costToday(now: number): ComputedCost | null {
    const { priced } = this;
    const start = new Date(now).setHours(0, 0, 0, 0);
    if (this.#today?.priced !== priced || this.#today.start !== start) {
      const { numbers, end } = priced.count.sums;
      const total = new ReportTotal(priced);
      for (let sum = 0; sum < end; sum += SUM_WIDTH)
        if (fieldOf(numbers, sum + QUARTER) * QUARTER_MS >= start) total.add(sum);
      this.#today = { priced, start, cost: total.isEmpty ? null : total.cost };
    }
    return this.#today.cost;
  }

  #announce(): void {
    const { count } = this.#sync;
    const isReplaced = count !== this.#announced;
    if (!isReplaced && count.changed.size === 0) return;
    for (const watcher of this.watchers) {
      if (isReplaced) watcher.ids = "all";
      if (watcher.ids === "all") continue;
      for (const owner of count.changed) {
        const { agent, id } = count.owners.mainOf(owner);
        if (agent === watcher.agent) watcher.ids.add(id);
      }
    }
    count.changed.clear();
    this.#announced = count;
    this.#today = undefined;
  }

  /** One run serves every batch that is held before it begins. */
  #catchUpLater(isNeededAgain = true): void {
    if (this.#isCatchUpQueued && !isNeededAgain) return;
    this.#isCatchUpQueued = true;
    void this.#attempt("Counting usage", () => {
      this.#isCatchUpQueued = false;
      return this.#sync.catchUp();
    });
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
      const fix = "Check that the disk responds, has room, and may be written to.";
      this.#report(step, [
        { path: this.folder, message: `${step} failed: ${errorMessage(error)}`, fix, affectsFigures },
      ]);
      throw error;
    }
  }

  /** For a step whose failure needs only to be reported. */
  #attempt(step: string, task: () => Promise<unknown>, affectsFigures = true): Promise<void> {
    return this.#step(step, task, affectsFigures).catch(() => {});
  }
}
