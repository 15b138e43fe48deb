import { errorMessage, type ReportProblems } from "../model/problem";
import { type RescanMode, type RootOutcome, throttleWaitMs } from "../model/rescan";
import { isoTime, MINUTE, SECOND } from "../model/time";
import { blamed } from "../system/errors";
import type { HeldLock } from "../system/lock";
import { FileInUseError } from "../system/replace-file";
import { withWatchdog } from "../system/watchdog";
import type { ChangedUnit, RootIndex } from "./root-index";
import type { SavedIndex } from "./saved-index";
import { type ScanOptions, scan } from "./scan";

const WATCHDOG_MS = MINUTE;
/** A long scan saves as it goes, but spends at most a twentieth of its time on that. */
const CHECKPOINT = { everyMs: 2 * SECOND, timesItsCost: 20 };

/** The lock's library takes a while to load, and a listing that finds nothing new needs no lock. */
const loadLock = () => import("../system/lock");

/** Scans one root and saves its index, under the lock. */
export class Rescanner {
  #lock: HeldLock | undefined;

  constructor(
    private readonly index: RootIndex,
    private readonly saved: SavedIndex,
    private readonly report: ReportProblems,
  ) {}

  /** The throttled, locked rescan. Both refusals return at once. */
  async rescan(
    mode: RescanMode,
    minIntervalSeconds: number,
    options: ScanOptions,
    changed?: string[],
  ): Promise<RootOutcome> {
    const throttled = () => (mode === "throttled" ? this.#throttled(minIntervalSeconds) : undefined);
    const readAll = (control: ScanOptions) => this.#listAndScan(control, mode === "rebuild", changed);
    const work = async (lock: HeldLock) => {
      // Another process may have finished a rescan since the first look.
      const refusal = await throttled();
      if (refusal) return refusal;
      const outcome = await this.#scanAndSave(lock, options, readAll).catch((error) => this.#failure(error, options));
      const error = outcome.outcome === "failed" ? outcome.error : null;
      if (outcome.outcome !== "locked") await this.saved.store.recordRescan(lock, { at: Date.now(), error });
      return outcome;
    };
    return (await throttled()) ?? this.#underLock(options, work, () => readAll(options));
  }

  /** Reads these units, come what may, and saves them if the lock is free. The throttle neither applies nor restarts. */
  async catchUp(units: ChangedUnit[], options: ScanOptions): Promise<void> {
    const read = (control: ScanOptions) => scan(this.index, units, control).then(() => units.length);
    if (units.length === 0) await this.index.updateInherited();
    if (units.length === 0 && this.saved.isComplete && !this.saved.isBehind) return;
    const work = (lock: HeldLock) => this.#scanAndSave(lock, options, read);
    const { outcome } = await this.#underLock(options, work, () => read(options));
    if (outcome === "locked") await read(options);
  }

  /** Saves what following has read, if the lock is free. Other processes then need not read it too. */
  async saveFollowed(signal: AbortSignal): Promise<void> {
    if (!this.saved.isComplete || !this.saved.isBehind) return;
    const save = async (lock: HeldLock): Promise<RootOutcome> => {
      await this.saved.load();
      if (this.saved.isBehind) await this.saved.save(lock, this.saved.isComplete);
      this.report("saving", []);
      return { outcome: "scanned", files: this.index.catalog.size, changed: 0 };
    };
    await this.#underLock({ signal }, save, async () => {});
  }

  /** Gives up the lock, if it is held. A scan that is under way then saves nothing more. */
  async abandon(): Promise<void> {
    await this.#lock?.release();
  }

  /** Returns how many units were read. `changed` is from a caller that has just looked through the root itself. */
  async #listAndScan(options: ScanOptions, rebuilds: boolean, changed?: string[]): Promise<number> {
    const { index } = this;
    const onProgress = () => options.onProgress({ done: 0, total: 0 });
    if (!changed) await index.list(onProgress);
    if (rebuilds) index.rebuildNumber = Math.max(index.rebuildNumber + 1, Date.now());
    const leastRebuild = rebuilds ? index.rebuildNumber : 0;
    const units = await index.changedAmong(index.unitsToScan(changed), onProgress, leastRebuild);
    await scan(index, units, options, leastRebuild);
    return units.length;
  }

  async #throttled(minIntervalSeconds: number): Promise<RootOutcome | undefined> {
    // After an update, or damage, the last rescan has left nothing that this one could be spared.
    if (!this.saved.isComplete) await this.saved.load();
    if (!this.saved.isComplete) return undefined;
    // A record that cannot be read holds nothing up, and the attempt to replace it will name the cause.
    const last = await this.saved.store.lastRescan().catch(() => undefined);
    const retryInMs = last && last.error === null ? throttleWaitMs(last.at, Date.now(), minIntervalSeconds) : 0;
    return last && retryInMs > 0 ? { outcome: "throttled", lastRunAt: isoTime(last.at), retryInMs } : undefined;
  }

  /** If the lock cannot even be tried, `readUnsaved` runs instead: the figures do not depend on the state folder. */
  async #underLock(
    options: Pick<ScanOptions, "signal">,
    work: (lock: HeldLock) => Promise<RootOutcome>,
    readUnsaved: () => Promise<unknown>,
  ): Promise<RootOutcome> {
    let lock: HeldLock | undefined;
    try {
      lock = await (await loadLock()).acquireLock(this.saved.store.folder);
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
      await this.saved.load();
      await this.index.sink?.settle();
      let checkpoint: Promise<void> | undefined;
      let dueAt = performance.now() + CHECKPOINT.everyMs;
      const saveCheckpoint = async () => {
        const startedAt = performance.now();
        // If this fails, so will the last save, which reports it.
        await this.saved.save(lock, this.saved.isComplete).catch(() => {});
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
      if (this.saved.isBehind || !this.saved.isComplete) await this.saved.save(lock, true);
      this.report("saving", []);
      return { outcome: "scanned", files: this.index.catalog.size, changed };
    });
  }

  async #failure(cause: unknown, { signal }: Pick<ScanOptions, "signal">): Promise<RootOutcome> {
    if (signal.aborted || cause instanceof (await loadLock()).LockLostError) return { outcome: "locked" };
    const error = errorMessage(cause);
    const fix =
      cause instanceof FileInUseError
        ? "Close the program that has the file open, such as a virus scanner or a sync tool."
        : "Free some space, or make the folder writable. Or move the whole state folder, and name it in CONTEXT_RING_STATE_DIR.";
    this.report("saving", [
      blamed(cause, {
        code: "index-unsaved",
        path: this.saved.store.folder,
        message: `The index could not be saved: ${error}`,
        fix,
      }),
    ]);
    return { outcome: "failed", error };
  }
}
