import pLimit from "p-limit";
import type { ScanProgress } from "../model/rescan";
import type { ChangedUnit, ReadEntry, RootIndex } from "./root-index";

/** One fewer than Node has file threads, which leaves one for a live update. */
const READS_AT_ONCE = 3;

/** Threads that share a large scan. */
export interface ReaderPool {
  /** How many reads keep them all busy. */
  capacity: number;
  /** Undefined if they are all busy, or could not do it. Reading it without them will tell why. */
  read(...job: Parameters<ReadEntry>): Promise<Awaited<ReturnType<ReadEntry>> | undefined>;
  close(): void;
}

export interface ScanOptions {
  /** Once it fires, no further unit is begun. */
  signal: AbortSignal;
  /** The sessions to read before the rest, which go by recency. */
  urgentIds: ReadonlySet<string>;
  onProgress(progress: ScanProgress): void;
  /** Undefined if threads are not worth starting for so few bytes. */
  openPool(bytes: number): ReaderPool | undefined;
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
      rank: isUrgent ? Number.MAX_VALUE : (stamp?.modifiedAt ?? 0),
    };
  });
  jobs.sort((a, b) => b.rank - a.rank);

  const pool = options.openPool(jobs.reduce((sum, { bytes }) => sum + bytes, 0));
  const progress = { done: 0, total: jobs.length };
  const read: ReadEntry = async (request, control) => {
    const reporting = {
      signal: control.signal,
      onProgress() {
        control.onProgress();
        onProgress(progress);
      },
    };
    const entry = await pool?.read(request, reporting);
    control.signal.throwIfAborted();
    return entry ?? index.readHere(request, reporting);
  };
  onProgress(progress);
  try {
    await pLimit(pool?.capacity ?? READS_AT_ONCE).map(jobs, async ({ unit }) => {
      if (signal.aborted) return;
      await index.read(unit, read, leastRebuild);
      progress.done++;
      onProgress(progress);
    });
  } finally {
    pool?.close();
  }
  signal.throwIfAborted();
  await index.updateInherited();
}
