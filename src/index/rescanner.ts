import { errorMessage, type Problem, type ReportProblems } from "../model/problem";
import { type RescanMode, type RootOutcome, throttleWaitMs } from "../model/rescan";
import { isoTime, MINUTE, SECOND } from "../model/time";
import { FileInUseError } from "../system/replace-file";
import { withWatchdog } from "../system/watchdog";
import type { HeldLock } from "./lock";
import type { ChangedUnit, RootIndex } from "./root-index";
import { type ScanOptions, scan } from "./scan";
import type { Store } from "./store";

const WATCHDOG_MS = MINUTE;
/** A long scan saves as it goes, but spends at most a twentieth of its time on that. */
const CHECKPOINT = { everyMs: 2 * SECOND, timesItsCost: 20 };

/** What has been saved for a root. `older` is an index of an earlier format, which this release does not read. */
export type SavedState = "complete" | "partial" | "older" | "none";

/** The lock's library takes a while to load, and a listing that finds nothing new needs no lock. */
const loadLock = () => import("./lock");

/** Keeps one root's index in step with what is saved: loading, and scanning and saving under the lock. */
export class Rescanner {
  saved: SavedState = "none";
  /** `index.edits` as of the saved index; undefined if that is incomplete, or there is none. */
  #savedEdits: number | undefined;
  #lock: HeldLock | undefined;

  constructor(
    private readonly index: RootIndex,
    readonly store: Store,
    private readonly report: ReportProblems,
  ) {}

  /** Merges the saved index if it has changed. Returns the paths whose entries were taken from it. */
  async load(): Promise<string[]> {
    const { index, store } = this;
    const saved = await store.loadIfChanged().catch((error: unknown) => ({ error }));
    await index.usage?.all.refresh();
    if (saved === "unchanged") return [];
    if (typeof saved === "string" || "error" in saved) {
      this.#savedEdits = undefined;
      this.saved = saved === "absent" && (await store.hasOlderIndex()) ? "older" : "none";
      this.report("loading", saved === "absent" ? [] : [this.#loadProblem(saved)]);
      return [];
    }
    this.report("loading", []);
    this.saved = saved.isComplete ? "complete" : "partial";
    index.rebuildNumber = Math.max(index.rebuildNumber, saved.rebuildNumber);
    if (index.catalog.size > 0) {
      if (!saved.isComplete) this.#savedEdits = undefined;
      return index.merge(saved.entries);
    }
    index.seed(saved.entries);
    this.#savedEdits = saved.isComplete ? index.edits : undefined;
    return saved.entries.map(({ path }) => path);
  }

  /** The throttled, locked rescan. Both refusals return at once. */
  async rescan(mode: RescanMode, minIntervalSeconds: number, options: ScanOptions): Promise<RootOutcome> {
    const throttled = () => (mode === "throttled" ? this.#throttled(minIntervalSeconds) : undefined);
    const readAll = (control: ScanOptions) => this.#listAndScan(control, mode === "rebuild");
    const work = async (lock: HeldLock) => {
      // Another process may have finished a rescan since the first look.
      const refusal = await throttled();
      if (refusal) return refusal;
      const outcome = await this.#scanAndSave(lock, options, readAll).catch((error) => this.#failure(error, options));
      const error = outcome.outcome === "failed" ? outcome.error : null;
      if (outcome.outcome !== "locked") await this.store.recordRescan(lock, { at: Date.now(), error });
      return outcome;
    };
    return (await throttled()) ?? this.#underLock(options, work, () => readAll(options));
  }

  /** Reads these units, come what may, and saves them if the lock is free. The throttle neither applies nor restarts. */
  async catchUp(units: ChangedUnit[], options: ScanOptions): Promise<void> {
    const read = (control: ScanOptions) => scan(this.index, units, control).then(() => units.length);
    if (units.length === 0) await this.index.updateInherited();
    if (units.length === 0 && this.index.edits === this.#savedEdits) return;
    const work = (lock: HeldLock) => this.#scanAndSave(lock, options, read);
    const { outcome } = await this.#underLock(options, work, () => read(options));
    if (outcome === "locked") await read(options);
  }

  /** Gives up the lock, if it is held. A scan that is under way then saves nothing more. */
  async abandon(): Promise<void> {
    await this.#lock?.release();
  }

  /** Returns how many units were read. */
  async #listAndScan(options: ScanOptions, rebuilds: boolean): Promise<number> {
    const { index } = this;
    const onProgress = () => options.onProgress({ done: 0, total: 0 });
    await index.list(onProgress);
    if (rebuilds) index.rebuildNumber = Math.max(index.rebuildNumber + 1, Date.now());
    const leastRebuild = rebuilds ? index.rebuildNumber : 0;
    const units = await index.changedAmong(index.catalog.paths(), onProgress, leastRebuild);
    await scan(index, units, options, leastRebuild);
    return units.length;
  }

  async #throttled(minIntervalSeconds: number): Promise<RootOutcome | undefined> {
    // A record that cannot be read holds nothing up, and the attempt to replace it will name the cause.
    const last = await this.store.lastRescan().catch(() => undefined);
    const retryInMs = last && last.error === null ? throttleWaitMs(last.at, Date.now(), minIntervalSeconds) : 0;
    return last && retryInMs > 0 ? { outcome: "throttled", lastRunAt: isoTime(last.at), retryInMs } : undefined;
  }

  /** If the lock cannot even be tried, `readUnsaved` runs instead: the figures do not depend on the state folder. */
  async #underLock(
    options: ScanOptions,
    work: (lock: HeldLock) => Promise<RootOutcome>,
    readUnsaved: () => Promise<unknown>,
  ): Promise<RootOutcome> {
    let lock: HeldLock | undefined;
    try {
      lock = await (await loadLock()).acquireLock(this.store.folder);
    } catch (error) {
      await readUnsaved();
      return this.#failure(error, options);
    }
    if (!lock) return { outcome: "locked" };
    this.#lock = lock;
    return work(lock)
      .finally(lock.release)
      .catch((error) => this.#failure(error, options));
  }

  #scanAndSave(
    lock: HeldLock,
    options: ScanOptions,
    read: (options: ScanOptions) => Promise<number>,
  ): Promise<RootOutcome> {
    return withWatchdog(WATCHDOG_MS, async (watchdog) => {
      await this.load();
      await this.index.usage?.all.settle();
      let checkpoint: Promise<void> | undefined;
      let dueAt = performance.now() + CHECKPOINT.everyMs;
      const saveCheckpoint = async () => {
        const startedAt = performance.now();
        // If this fails, so will the last save, which reports it.
        await this.#save(lock, this.saved === "complete").catch(() => {});
        const now = performance.now();
        dueAt = now + Math.max(CHECKPOINT.everyMs, CHECKPOINT.timesItsCost * (now - startedAt));
        checkpoint = undefined;
      };
      const changed = await read({
        ...options,
        signal: AbortSignal.any([options.signal, watchdog.signal]),
        onProgress(progress) {
          watchdog.onProgress();
          options.onProgress(progress);
          if (progress.done > 0 && performance.now() >= dueAt) checkpoint ??= saveCheckpoint();
        },
      });
      await checkpoint;
      const { edits, catalog } = this.index;
      if (edits !== this.#savedEdits) await this.#save(lock, true);
      this.#savedEdits = edits;
      this.saved = "complete";
      for (const topic of ["loading", "saving"]) this.report(topic, []);
      return { outcome: "scanned", files: catalog.size, changed };
    });
  }

  async #save(lock: HeldLock, isComplete: boolean): Promise<void> {
    const { transcripts, rebuildNumber, catalog } = this.index;
    const entries = catalog.all().filter(({ bookmark }) => bookmark);
    // A kill between the two must leave the ledger ahead, since what a saved entry has read is not read again.
    await this.index.usage?.all.save();
    return this.store.save(lock, { root: transcripts.dir, rebuildNumber, isComplete, entries });
  }

  #loadProblem(cause: "damaged" | { error: unknown }): Problem {
    const message =
      cause === "damaged" ? "The index is damaged." : `The index cannot be read: ${errorMessage(cause.error)}`;
    return { path: this.store.indexFile, message, fix: "The next rescan rebuilds it.", affectsFigures: false };
  }

  async #failure(cause: unknown, { signal }: ScanOptions): Promise<RootOutcome> {
    if (signal.aborted || cause instanceof (await loadLock()).LockLostError) return { outcome: "locked" };
    const error = errorMessage(cause);
    const fix =
      cause instanceof FileInUseError
        ? "Close the program that has the file open, such as a virus scanner or a sync tool."
        : "Free some space, or make the folder writable. Or move the whole state folder, and name it in CONTEXT_RING_STATE_DIR.";
    this.report("saving", [
      { path: this.store.folder, message: `The index could not be saved: ${error}`, fix, affectsFigures: true },
    ]);
    return { outcome: "failed", error };
  }
}
