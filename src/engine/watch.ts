import { errorMessage, type Problem } from "../model/problem";
import { combineOutcomes, type RescanMode, type RescanResult } from "../model/rescan";
import type { SessionChange } from "../model/session";
import type { Configuration, Status } from "../model/status";
import { SECOND } from "../model/time";
import { Coalescer } from "./coalescer";
import type { Engine } from "./engine";
import { Follower } from "./follower";
import type { Monitor } from "./monitor";

export const RECHECK_MS = 10 * SECOND;

export interface WatchListener {
  onChanges(changes: SessionChange[]): void;
  onStatus(status: Status): void;
}

/** Keeps an engine current, and reports what changes. The editor's worker and `context-ring watch` both run one. */
export class Watch {
  readonly followers = new Map<Monitor, Follower>();
  readonly #syncRoots: Coalescer;
  #timer: NodeJS.Timeout | undefined;
  #isStopped = false;
  #lastStatus = "";
  #fault: Problem | undefined;

  constructor(
    readonly engine: Engine,
    private readonly listener: WatchListener,
  ) {
    this.#syncRoots = new Coalescer(() => this.#followRoots(), this.onError);
    engine.onPublished = () => this.#report();
    engine.onJudging = () => this.#noticeSleep();
  }

  /** Resolves once the roots are known. Their sessions follow as they are read. */
  async start(): Promise<void> {
    await this.engine.loadSleeps();
    await this.#syncRoots.run();
    if (!this.#isStopped) this.#timer = setInterval(() => void this.recheck(), RECHECK_MS);
    this.#report();
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    clearInterval(this.#timer);
    await Promise.all([...this.followers.values()].map((follower) => follower.stop()));
  }

  async configure(configuration: Configuration): Promise<void> {
    this.engine.configure(configuration);
    for (const monitor of this.followers.keys()) monitor.touch(monitor.sessions.keys());
    await this.recheck();
  }

  async recheck(): Promise<void> {
    this.#noticeSleep();
    const established = [...this.followers];
    await this.#syncRoots.run();
    await Promise.all(established.map(([monitor, follower]) => this.followers.has(monitor) && follower.recheck()));
    this.#report();
  }

  /** For when the user comes back to the window. */
  async checkEverything(): Promise<void> {
    await Promise.all([...this.followers.values()].map((follower) => follower.probeAll()));
    await this.recheck();
  }

  async rescan(mode: RescanMode): Promise<RescanResult> {
    await this.#syncRoots.run();
    const outcomes = [...this.followers].map(async ([{ root }, follower]) => ({
      root: root.dir,
      ...(await follower.rescan(mode)),
    }));
    return combineOutcomes(await Promise.all(outcomes));
  }

  status(): Status {
    const { engine } = this;
    const followers = [...this.followers.values()];
    const scans = engine.monitors.flatMap(({ scan }) => scan ?? []);
    const sum = (part: "done" | "total") => scans.reduce((total, scan) => total + scan[part], 0);
    return {
      settings: engine.settings,
      places: engine.places,
      problems: [
        ...(this.#fault ? [this.#fault] : []),
        ...engine.problems(),
        ...followers.flatMap((follower) => follower.problems()),
      ],
      isStarting: this.#timer === undefined || followers.some(({ isStarting }) => isStarting),
      scan: scans.length > 0 ? { done: sum("done"), total: sum("total") } : null,
    };
  }

  async #followRoots(): Promise<void> {
    await this.engine.findRoots();
    if (this.#isStopped) return;
    const { monitors } = this.engine;
    for (const [monitor, follower] of this.followers) {
      if (monitors.includes(monitor)) continue;
      this.followers.delete(monitor);
      await follower.stop();
    }
    for (const monitor of monitors.filter((candidate) => !this.followers.has(candidate))) {
      const follower = new Follower(monitor, () => this.engine.settings, this.onError);
      this.followers.set(monitor, follower);
      follower.start().catch(this.onError);
    }
  }

  #noticeSleep(): void {
    const { sleeps } = this.engine;
    if (sleeps.tick(Date.now())) void this.engine.steps.attempt("Saving the record of sleeps", () => sleeps.save());
  }

  #report(): void {
    if (this.#isStopped) return;
    const status = this.status();
    const serialised = JSON.stringify(status);
    const changes = this.engine.table.takeChanges();
    if (changes.length > 0) this.listener.onChanges(changes);
    if (serialised !== this.#lastStatus) this.listener.onStatus(status);
    this.#lastStatus = serialised;
  }

  readonly onError = (error: unknown): void => {
    const fix = "Reload the window, and please report it with the log.";
    this.#fault = {
      path: "engine",
      message: `An unexpected error occurred: ${errorMessage(error)}`,
      fix,
      affectsFigures: true,
    };
    this.#report();
  };
}
