import { Rescanner } from "../index/rescanner";
import type { RootIndex } from "../index/root-index";
import type { SavedIndex } from "../index/saved-index";
import { type ScanOptions, scan } from "../index/scan";
import type { ReportProblems } from "../model/problem";
import type { RescanMode, RootOutcome, ScanProgress } from "../model/rescan";
import type { Settings } from "../model/settings";
import { isPastGrace } from "../model/staleness";
import { SECOND } from "../model/time";
import type { RootFolder } from "./discovery";
import { openReaderPool } from "./reader-pool";
import type { Writers } from "./writers";

/** How a scan shares its thread. */
export interface ScanThreading {
  /** A thread that serves live updates leaves a large scan to others. One with nothing else to do reads too. */
  usesThisThread: boolean;
  onProgress?(): void;
}

interface ScannerParts {
  folder: RootFolder;
  index: RootIndex;
  saved: SavedIndex;
  writers: Writers;
  report: ReportProblems;
  settings(): Settings;
  readerScript: string | undefined;
}

/** Runs one root's probes and scans as the settings say, with running sessions first. */
export class Scanner {
  /** Null unless a scan is under way. */
  progress: ScanProgress | null = null;
  readonly #rescanner: Rescanner;
  readonly #stopping = new AbortController();

  constructor(private readonly parts: ScannerParts) {
    this.#rescanner = new Rescanner(parts.index, parts.saved, parts.report);
  }

  probe(units: string[]): Promise<void> {
    const graceMs = this.parts.settings()["stale.graceSeconds"] * SECOND;
    return this.parts.index.probe(units, (at) => isPastGrace(at, Date.now(), graceMs));
  }

  /** Reads all that is new among the listed units, whatever the throttle. Returns how many there were. */
  async catchUp(threading: ScanThreading & { saves: boolean }, changed?: string[]): Promise<number> {
    const { index } = this.parts;
    // Until then it is not known which transcripts the sink lacks.
    await index.sink?.settle();
    const units = await index.changedAmong(index.unitsToScan(changed));
    await this.#scanning(threading, (options) =>
      threading.saves ? this.#rescanner.catchUp(units, options) : scan(index, units, options),
    );
    return units.length;
  }

  rescan(mode: RescanMode, threading: ScanThreading, changed?: string[]): Promise<RootOutcome> {
    const minIntervalSeconds = this.parts.settings()["rescan.minIntervalSeconds"];
    return this.#scanning(threading, (options) => this.#rescanner.rescan(mode, minIntervalSeconds, options, changed));
  }

  saveFollowed(): Promise<void> {
    return this.#rescanner.saveFollowed(this.#stopping.signal);
  }

  /** Ends any scan, and gives up the lock. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#rescanner.abandon();
  }

  #scanning<Result>(
    { usesThisThread, onProgress }: ScanThreading,
    work: (options: ScanOptions) => Promise<Result>,
  ): Promise<Result> {
    const { folder, writers, report, readerScript } = this.parts;
    return work({
      signal: this.#stopping.signal,
      urgentIds: writers.heldIds,
      onProgress: (progress) => {
        this.progress = progress;
        onProgress?.();
      },
      openPool: (bytes) => openReaderPool({ bytes, usesThisThread, script: readerScript }, folder, report),
    }).finally(() => {
      this.progress = null;
    });
  }
}
