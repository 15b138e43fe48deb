import type { Problem } from "../model/problem";
import { combineOutcomes, type RescanMode, type RescanResult } from "../model/rescan";
import type { SessionChange } from "../model/session";
import type { Configuration, Status } from "../model/status";
import { MINUTE, SECOND } from "../model/time";
import { Coalescer } from "../system/coalescer";
import { failure } from "../system/errors";
import { waitAtMost } from "../system/waiting";
import type { Engine } from "./engine";
import type { Root } from "./root";
import { RootScheduler } from "./scheduler";

export const RECHECK_MS = 10 * SECOND;
/** Windows that follow the same turn wait for different times, so that the first one's save serves them all. */
const SAVE_MS = { least: SECOND, most: 3 * SECOND };
/** A review waits this long, so that it delays no turn's figure and serves a burst of changes once. */
const REVIEW_MS = 100;
export const POLL_MS = SECOND / 2;

const UNEXPECTED = "unexpected error";
/** By then the periodic check has done the failed work again many times, without the error. */
const UNEXPECTED_SHOWN_MS = 10 * MINUTE;

export interface EngineListener {
  onChanges(changes: SessionChange[]): void;
  onStatus(status: Status): void;
}

/** A feature that acts on the sessions' changes. */
export interface Follower {
  onChanges(changes: SessionChange[]): void;
  stop(): Promise<void>;
}

/** Keeps an engine current, and reports what changes. The editor's worker and `context-ring watch` both run one. */
export class LiveEngine {
  readonly schedulers = new Map<Root, RootScheduler>();
  readonly followers: Follower[] = [];
  readonly #syncingRoots: Coalescer;
  readonly #timers: NodeJS.Timeout[] = [];
  readonly #saving: Coalescer;
  readonly #reviewing: Coalescer;
  #reviewTimer: NodeJS.Timeout | undefined;
  #saveTimer: NodeJS.Timeout | undefined;
  #failedAt = 0;
  #isStopped = false;
  #announced: { problems: Problem[]; rest: string } | undefined;

  constructor(
    readonly engine: Engine,
    private readonly listener: EngineListener,
  ) {
    this.#syncingRoots = new Coalescer(() => this.#syncRoots(), this.onError);
    this.#saving = new Coalescer(() => this.#saveAll(), this.onError);
    this.#reviewing = new Coalescer(() => this.#review(), this.onError);
  }

  /** Resolves once the roots are known. Their sessions follow as they are read. */
  async start(): Promise<void> {
    this.#noteSleep();
    await this.engine.openState();
    await Promise.all([this.#syncingRoots.run(), this.#followFeatures()]);
    if (this.#isStopped) return;
    this.#timers.push(setInterval(() => void this.recheck(), RECHECK_MS));
    if (!this.engine.host.reportsEveryWrite) {
      const polling = new Coalescer(() => this.#forEachRoot((scheduler) => scheduler.poll()), this.onError);
      this.#timers.push(setInterval(() => void polling.run(), POLL_MS));
    }
    this.#announce();
    await Promise.all([this.engine.removeOldIndexes(), this.engine.tidyFeatures()]);
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    for (const timer of this.#timers) clearInterval(timer);
    clearTimeout(this.#saveTimer);
    clearTimeout(this.#reviewTimer);
    await Promise.all([
      this.#forEachRoot((scheduler) => scheduler.stop()),
      this.engine.stopFeatures().then(() => this.#saveFeatures()),
      ...this.followers.map((follower) => follower.stop()),
    ]);
  }

  async configure(configuration: Configuration): Promise<void> {
    this.engine.configure(configuration);
    for (const { publisher } of this.schedulers.keys()) publisher.markChanged("all");
    await this.recheck();
  }

  async recheck(): Promise<void> {
    this.#noteSleep();
    if (performance.now() - this.#failedAt > UNEXPECTED_SHOWN_MS) this.engine.report(UNEXPECTED, []);
    const established = [...this.schedulers];
    await Promise.all([this.#syncingRoots.run(), this.#followFeatures()]);
    await Promise.all(established.map(([root, scheduler]) => this.schedulers.has(root) && scheduler.recheck()));
    await waitAtMost(SECOND, this.review());
    await waitAtMost(SECOND, this.#saving.run());
    this.#announce();
  }

  /** Looks again at who is writing, and has each feature refresh what it watches. */
  async refresh(): Promise<void> {
    await this.#forEachRoot((scheduler) => scheduler.findWriters());
  }

  review(): Promise<void> {
    return this.#reviewing.run();
  }

  /** For when the user comes back to the window. */
  async checkEverything(): Promise<void> {
    await this.#forEachRoot((scheduler) => scheduler.probeAll());
    await this.recheck();
  }

  async rescan(mode: RescanMode): Promise<RescanResult> {
    await this.#syncingRoots.run();
    const outcomes = [...this.schedulers].map(async ([root, scheduler]) => ({
      root: root.folder.dir,
      ...(await scheduler.rescan(mode)),
    }));
    const result = combineOutcomes((await Promise.all([...outcomes, this.engine.rescanFeatures(mode)])).flat());
    await this.#saving.run();
    return result;
  }

  status(): Status {
    const { engine } = this;
    const scans = engine.roots.flatMap(({ scanner }) => scanner.progress ?? []);
    const sum = (part: "done" | "total") => scans.reduce((total, scan) => total + scan[part], 0);
    const status = {
      settings: engine.settings,
      triedFolders: engine.triedFolders,
      problems: engine.problems(),
      isStarting: this.#timers.length === 0 || [...this.schedulers.values()].some(({ isStarting }) => isStarting),
      scan: scans.length > 0 ? { done: sum("done"), total: sum("total") } : null,
      unread: engine.unread,
      costToday: null,
    };
    return Object.assign(status, ...engine.features.map((feature) => feature.status?.()));
  }

  /** The problem reaches the listener with the next announcement, which may itself be what failed. */
  readonly onError = (error: unknown): void => {
    this.#failedAt = performance.now();
    this.engine.report(UNEXPECTED, [failure("Following the sessions", "engine", error)]);
  };

  async #forEachRoot(work: (scheduler: RootScheduler) => Promise<void>): Promise<void> {
    await Promise.all([...this.schedulers.values()].map(work));
  }

  async #syncRoots(): Promise<void> {
    await this.engine.findRoots();
    const { roots } = this.engine;
    for (const [root, scheduler] of this.schedulers) {
      if (roots.includes(root)) continue;
      this.schedulers.delete(root);
      await scheduler.stop();
    }
    const context = { settings: () => this.engine.settings, announce: () => this.#announce(), onError: this.onError };
    for (const root of roots) {
      if (this.#isStopped || this.schedulers.has(root)) continue;
      const scheduler = new RootScheduler(root, context);
      this.schedulers.set(root, scheduler);
      scheduler.start().catch(this.onError);
    }
  }

  /** The indexes go first: a sink that tidies may let go of the marks that only an old index would look for. */
  async #saveAll(): Promise<void> {
    if (this.#isStopped) return;
    await this.#forEachRoot((scheduler) => scheduler.saveFollowed());
    await this.engine.tidyFeatures();
  }

  async #review(): Promise<void> {
    clearTimeout(this.#reviewTimer);
    this.#reviewTimer = undefined;
    if (!this.#isStopped && (await this.engine.review(true))) await this.refresh();
  }

  async #followFeatures(): Promise<void> {
    if (this.#isStopped) return;
    await Promise.all(this.engine.features.map((feature) => feature.follow?.(this.engine, () => this.#announce())));
  }

  async #saveFeatures(): Promise<void> {
    await Promise.all(this.engine.features.map((feature) => feature.save?.()));
  }

  /** What is shown must outlive its transcript, so it is saved within seconds. */
  #saveSoon(): void {
    if (this.#saveTimer || !this.engine.features.some(({ hasUnsaved }) => hasUnsaved)) return;
    const save = async () => {
      await this.#saveFeatures();
      this.#saveTimer = undefined;
      this.#announce();
    };
    this.#saveTimer = setTimeout(save, SAVE_MS.least + Math.random() * (SAVE_MS.most - SAVE_MS.least));
  }

  #noteSleep(): void {
    const { sleeps, steps } = this.engine;
    if (sleeps.tick(Date.now())) void steps.attempt("Saving the record of sleeps", () => sleeps.save());
  }

  #announce(): void {
    if (this.#isStopped) return;
    this.#saveSoon();
    const changes = this.engine.table.takeChanges();
    if (changes.length > 0) for (const listener of [this.listener, ...this.followers]) listener.onChanges(changes);
    if (changes.length > 0) this.#reviewTimer ??= setTimeout(() => void this.review(), REVIEW_MS);

    const status = this.status();
    const { problems, ...others } = status;
    const rest = JSON.stringify(others);
    if (problems === this.#announced?.problems && rest === this.#announced.rest) return;
    this.#announced = { problems, rest };
    this.listener.onStatus(status);
  }
}
