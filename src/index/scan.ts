import type { ScanProgress } from "../model/rescan";
import type { WorkControl } from "../system/watchdog";
import type { EntryRead, EntryRequest } from "./entry";
import type { ChangedUnit, ReadEntry, RootIndex } from "./root-index";

/** One fewer than Node has file threads, which leaves one for a live update. */
const READS_AT_ONCE = 3;

/** Threads that share a large amount of reading. */
export interface ReaderPool<Job, Result> {
  /** How many jobs keep them all busy. */
  capacity: number;
  /** Whether they leave a core for the calling thread to read with. */
  usesThisThread: boolean;
  /** Undefined if they are all busy, or could not do it. Doing it without them will tell why. */
  read(job: Job, control: WorkControl): Promise<Result | undefined>;
  close(): void;
}

export interface ScanOptions {
  /** Once it fires, no further unit is begun. */
  signal: AbortSignal;
  /** The sessions to read before the rest, which go by recency. */
  urgentIds: ReadonlySet<string>;
  onProgress(progress: ScanProgress): void;
  /** Undefined if threads are not worth starting for so few bytes. */
  openPool(bytes: number): ReaderPool<EntryRequest, EntryRead> | undefined;
}

/** Reads these units into the index. An entry of a rebuild before `leastRebuild` is read again from its beginning. */
export async function scan(
  index: RootIndex,
  units: ChangedUnit[],
  options: ScanOptions,
  leastRebuild = 0,
): Promise<void> {
  const { signal, urgentIds, onProgress } = options;
  const jobs = units.map(({ unit, stamp }) => {
    const entry = index.catalog.get(unit);
    const { facts, bookmark } = entry ?? {};
    const isUrgent = urgentIds.has(facts?.parentId ?? facts?.id ?? "");
    const readBytes = entry && index.isUsable(entry, leastRebuild) ? (bookmark?.cursor.offset ?? 0) : 0;
    return {
      unit,
      bytes: Math.abs((stamp?.size ?? 0) - readBytes),
      isUrgent,
      modifiedAt: stamp?.modifiedAt ?? 0,
    };
  });
  jobs.sort((a, b) => b.modifiedAt - a.modifiedAt);
  const [urgent, rest] = [jobs.filter(({ isUrgent }) => isUrgent), jobs.filter(({ isUrgent }) => !isUrgent)];

  const pool = options.openPool(jobs.reduce((sum, { bytes }) => sum + bytes, 0));
  const progress = { done: 0, total: jobs.length };
  const readWith =
    (threads: typeof pool): ReadEntry =>
    async (request, control) => {
      const reporting = {
        signal: control.signal,
        onProgress() {
          control.onProgress();
          onProgress(progress);
        },
      };
      const entry = await threads?.read(request, reporting);
      control.signal.throwIfAborted();
      return entry ?? index.readHere(request, reporting);
    };
  const unread = new Set(jobs);
  async function readAll(queue: typeof jobs, read: ReadEntry): Promise<void> {
    for (const job of queue) {
      if (signal.aborted || !unread.delete(job)) continue;
      await index.read(job.unit, read, leastRebuild);
      progress.done++;
      onProgress(progress);
    }
  }
  onProgress(progress);
  try {
    // This thread's file calls cost several times a reader thread's, so it takes the largest files.
    const largestFirst = pool?.usesThisThread ? rest.toSorted((a, b) => b.bytes - a.bytes) : [];
    // It takes the urgent ones too: a transcript that waits in a reader's line cannot be followed meanwhile.
    const own = pool && readAll([...urgent, ...largestFirst], readWith(undefined));
    const shared = pool ? [...rest, ...urgent] : [...urgent, ...rest];
    const others = Array.from({ length: pool?.capacity ?? READS_AT_ONCE }, () => readAll(shared, readWith(pool)));
    await Promise.all([own, ...others]);
  } finally {
    pool?.close();
  }
  signal.throwIfAborted();
  await index.updateInherited();
}
