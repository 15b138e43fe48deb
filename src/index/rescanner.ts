import { errorMessage, type Problem } from "../model/problem";
import { type RescanMode, type RootOutcome, throttleWaitMs } from "../model/rescan";
import { isoTime, MINUTE } from "../model/time";
import { acquireLock, type HeldLock, LockLostError } from "./lock";
import { withWatchdog } from "./patience";
import type { RootIndex, ScanOptions } from "./root-index";
import type { Store } from "./store";

const WATCHDOG_MS = MINUTE;

export type ScanHooks = Omit<ScanOptions, "fromStart">;

/** Keeps one root's index in step with what is saved: loading, and scanning and saving under the lock. */
export class Rescanner {
  #hasLoaded = false;
  /** `index.edits` as of the saved index; undefined if there is none to speak of. */
  #savedEdits: number | undefined;
  #loadProblem: Problem | undefined;
  #saveProblem: Problem | undefined;
  #lock: HeldLock | undefined;

  constructor(
    private readonly index: RootIndex,
    readonly store: Store,
    private readonly watchdogMs = WATCHDOG_MS,
  ) {}

  problems(): Problem[] {
    return [this.#loadProblem, this.#saveProblem].filter((problem) => problem !== undefined);
  }

  /** Merges the saved index if it has changed. Returns the paths whose entries were taken from it. */
  async load(): Promise<string[]> {
    const isFirst = !this.#hasLoaded && this.index.edits === 0;
    this.#hasLoaded = true;
    const saved = await this.store.loadIfChanged().catch((error) => ({ error }));
    if (saved === "unchanged") return [];
    this.#loadProblem = undefined;
    if (!Array.isArray(saved)) {
      this.#savedEdits = undefined;
      if (saved === "absent") return [];
      const message =
        saved === "damaged" ? "The index is damaged." : `The index cannot be read: ${errorMessage(saved.error)}`;
      this.#loadProblem = {
        path: this.store.indexFile,
        message,
        fix: "The next rescan rebuilds it.",
        affectsFigures: false,
      };
      return [];
    }
    if (!isFirst) return this.index.merge(saved);
    this.#savedEdits = 0;
    this.index.seed(saved);
    return saved.map(({ path }) => path);
  }

  /** The throttled, locked rescan. Both refusals return at once. */
  async rescan(mode: RescanMode, minIntervalSeconds: number, hooks: ScanHooks): Promise<RootOutcome> {
    const throttled = () => (mode === "throttled" ? this.#throttled(minIntervalSeconds) : undefined);
    const options = { ...hooks, fromStart: mode === "rebuild" };
    return (
      (await throttled()) ??
      this.#underLock(options, async (lock) => {
        // Another process may have finished a rescan since the first look.
        const refusal = await throttled();
        if (refusal) return refusal;
        const outcome = await this.#scanAndSave(lock, options).catch((error) => this.#failure(error));
        const error = outcome.outcome === "failed" ? outcome.error : null;
        if (outcome.outcome !== "locked") await this.store.recordRescan(lock, { at: Date.now(), error });
        return outcome;
      })
    );
  }

  /** Reads what is new, come what may, and saves it if the lock is free. The throttle neither applies nor restarts. */
  async catchUp(hooks: ScanHooks): Promise<void> {
    const options = { ...hooks, fromStart: false };
    const { outcome } = await this.#underLock(options, (lock) => this.#scanAndSave(lock, options));
    if (outcome === "locked") await this.index.scan(options);
  }

  /** Gives up the lock, if it is held. A scan that is under way then saves nothing. */
  async abandon(): Promise<void> {
    await this.#lock?.release();
  }

  async #throttled(minIntervalSeconds: number): Promise<RootOutcome | undefined> {
    // A record that cannot be read holds nothing up, and the attempt to replace it will name the cause.
    const last = await this.store.lastRescan().catch(() => undefined);
    const retryInMs = last && last.error === null ? throttleWaitMs(last.at, Date.now(), minIntervalSeconds) : 0;
    return last && retryInMs > 0 ? { outcome: "throttled", lastRunAt: isoTime(last.at), retryInMs } : undefined;
  }

  async #underLock(options: ScanOptions, work: (lock: HeldLock) => Promise<RootOutcome>): Promise<RootOutcome> {
    let lock: HeldLock | undefined;
    try {
      lock = await acquireLock(this.store.folder);
    } catch (error) {
      // The figures do not depend on the state folder.
      await this.index.scan(options);
      return this.#failure(error);
    }
    if (!lock) return { outcome: "locked" };
    this.#lock = lock;
    return work(lock)
      .finally(lock.release)
      .catch((error) => this.#failure(error));
  }

  #scanAndSave(lock: HeldLock, options: ScanOptions): Promise<RootOutcome> {
    return withWatchdog(this.watchdogMs, async (keepAlive) => {
      if (!options.fromStart) await this.load();
      const onProgress: ScanOptions["onProgress"] = (progress) => {
        keepAlive();
        options.onProgress(progress);
      };
      const counts = await this.index.scan({ ...options, onProgress });
      const { edits } = this.index;
      if (edits !== this.#savedEdits) await this.store.save(lock, this.index.catalog.all());
      this.#savedEdits = edits;
      this.#loadProblem = this.#saveProblem = undefined;
      return { outcome: "scanned", ...counts };
    });
  }

  #failure(cause: unknown): RootOutcome {
    if (cause instanceof LockLostError) return { outcome: "locked" };
    const error = errorMessage(cause);
    this.#saveProblem = {
      path: this.store.folder,
      message: `The index could not be saved: ${error}`,
      fix: "Free some space, make the folder writable, or move it with CONTEXT_RING_STATE_DIR.",
      affectsFigures: true,
    };
    return { outcome: "failed", error };
  }
}
