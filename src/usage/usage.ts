import path from "node:path";
import { errorMessage, type ReportProblems } from "../model/problem";
import type { ComputedCost } from "../model/usage";
import { NO_PROGRESS_MS, withWatchdog } from "../system/watchdog";
import type { Count } from "./count";
import { Counter } from "./counter";
import type { Ledger } from "./ledger";
import { LimitHistory } from "./limits";
import type { UserPrice } from "./prices";
import { type Batch, fieldOf } from "./rows";
import { QUARTER, QUARTER_MS, SUM_WIDTH } from "./sums";
import { PricedCount, Tally } from "./tally";

/** Long enough to count millions of requests on a busy machine. */
const WATCHDOG_MS = 4 * NO_PROGRESS_MS;

/** The sessions of one agent whose cost may have changed, for one who shows them. */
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

  readonly #counter: Counter;
  #running: Promise<unknown> = Promise.resolve();
  /** The same, unless it hangs. */
  #queue: Promise<unknown> = Promise.resolve();
  #queued = 0;
  #isCatchUpQueued = false;
  #firstListing: Promise<void> | undefined;
  #priced: PricedCount | undefined;
  #announced: Count | undefined;
  #today: { priced: PricedCount; start: number; cost: ComputedCost | null } | undefined;

  constructor(
    stateDir: string,
    private readonly prices: () => Record<string, UserPrice>,
    private readonly report: ReportProblems,
  ) {
    this.folder = path.join(stateDir, "usage");
    this.#counter = new Counter(this.folder, report);
    this.limits = new LimitHistory(this.#counter.cacheFolder);
  }

  get generation(): string {
    return this.#counter.ledger.generation;
  }

  get ledger(): Pick<Ledger, "folder" | "parts"> {
    return this.#counter.ledger;
  }

  get isBusy(): boolean {
    return this.#queued > 0;
  }

  get priced(): PricedCount {
    const [{ count }, prices] = [this.#counter, this.prices()];
    if (this.#priced?.count !== count || this.#priced.prices !== prices) this.#priced = new PricedCount(count, prices);
    return this.#priced;
  }

  /** Takes up what other processes have written. The first call resolves once the generation is known. */
  async refresh(): Promise<void> {
    const list = () => this.#attempt("Reading the usage history", () => this.#counter.ledger.list());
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
    if (batch instanceof Promise) void this.#enqueue(async () => this.#counter.hold(await batch));
    else if (!this.isBusy && this.#counter.tryAdd(batch)) return void this.#announce();
    else this.#counter.hold(batch);
    this.#catchUpLater(batch instanceof Promise);
  }

  /** Writes all that was recorded so far. Throws if it cannot, and then the index must not be saved. */
  save(): Promise<void> {
    return this.#enqueue(() => this.#counter.save());
  }

  async tidy(): Promise<void> {
    await this.#attempt("Tidying the usage history", () => this.#counter.tidy(), false);
    await this.#attempt("Saving the plan limits", () => this.limits.save(), false);
  }

  forget(): Promise<void> {
    return this.#enqueue(async () => {
      await this.#counter.forget();
      this.limits.clear();
    });
  }

  /** With its subagents. Null if it has spent nothing. */
  costOf(agent: string, id: string): ComputedCost | null {
    const { priced } = this;
    const tally = new Tally(priced);
    for (const owner of priced.count.owners.familyOf(agent, id))
      for (const sum of priced.count.sums.of(owner)) tally.add(sum);
    return tally.isEmpty ? null : tally.cost;
  }

  /** Since midnight in the machine's time zone. */
  costToday(now: number): ComputedCost | null {
    const { priced } = this;
    const start = new Date(now).setHours(0, 0, 0, 0);
    if (this.#today?.priced !== priced || this.#today.start !== start) {
      const { numbers, end } = priced.count.sums;
      const tally = new Tally(priced);
      for (let sum = 0; sum < end; sum += SUM_WIDTH)
        if (fieldOf(numbers, sum + QUARTER) * QUARTER_MS >= start) tally.add(sum);
      this.#today = { priced, start, cost: tally.isEmpty ? null : tally.cost };
    }
    return this.#today.cost;
  }

  #announce(): void {
    const { count } = this.#counter;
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
      return this.#counter.catchUp();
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

  async #attempt(step: string, task: () => Promise<unknown>, affectsFigures = true): Promise<void> {
    try {
      await this.#enqueue(async () => {
        await task();
        this.report(step, []);
      });
    } catch (error) {
      const fix = "Check that the disk responds, has room, and may be written to.";
      this.report(step, [
        { path: this.folder, message: `${step} failed: ${errorMessage(error)}`, fix, affectsFigures },
      ]);
    }
  }
}
