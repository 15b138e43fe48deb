import pLimit from "p-limit";
import type { Details } from "../model/facts";
import type { ReportProblems } from "../model/problem";
import type { Sink } from "../model/sink";
import type { Lag } from "../model/staleness";
import { isGone } from "../system/errors";
import { KeyedQueue } from "../system/keyed-queue";
import type { WorkControl } from "../system/watchdog";
import type { FolderTimes, Stamp } from "../transcripts/source";
import type { Transcripts } from "../transcripts/transcripts";
import { Catalog } from "./catalog";
import { type Entry, type EntryRead, type EntryRequest, readEntry, unreadEntry } from "./entry";
import { hasCurrentBases, withInherited } from "./inheritance";
import { probe } from "./probe";
import { TranscriptProblems } from "./transcript-problems";
import { unreadWrites } from "./unread-writes";

const UNITS_AT_ONCE = 16;
const ignoreProgress = () => {};

export type Identity = Pick<Details, "id" | "parentId">;
export type ReadEntry = (request: EntryRequest, control: WorkControl) => Promise<EntryRead>;

export interface ChangedUnit {
  unit: string;
  stamp: Stamp | undefined;
}

/**
 * What is known of one root's transcripts. Every change to a unit's entry runs in that unit's queue and checks the
 * disk first, so an older observation cannot replace a newer one, and a slow read cannot undo a removal.
 */
export class RootIndex {
  readonly catalog = new Catalog();
  readonly problems: TranscriptProblems;
  /** Units that have vanished. They are kept until `dropMissing`, because they may only have moved. */
  readonly missing = new Set<string>();
  /** The units whose entries have changed since they were saved or loaded. */
  readonly unsaved = new Set<string>();
  /** As of the last listing. */
  folders: FolderTimes = {};
  /** The newest rebuild that this process has run or loaded. */
  rebuildNumber = 0;

  readonly #queue = new KeyedQueue();
  readonly #probes = new Map<string, { version: string | undefined; lag: Lag | undefined }>();
  #changed: Identity[] = [];

  constructor(
    readonly transcripts: Transcripts,
    report: ReportProblems,
    readonly sink?: Sink,
  ) {
    this.problems = new TranscriptProblems(report);
  }

  /** How many units are known only by name. One that cannot be read is a problem instead. */
  get unreadCount(): number {
    return (
      this.catalog.unread.size - this.problems.failedUnits().filter((unit) => this.catalog.unread.has(unit)).length
    );
  }

  /** The sessions and subagents whose entries, lags or problems have changed since the last call. */
  takeChanged(): Identity[] {
    const changed = this.#changed;
    this.#changed = [];
    return changed;
  }

  /** Whether a read may go on from an entry. If not, its transcript is read again from its beginning. */
  isUsable(entry: Entry, leastRebuild = 0): boolean {
    return entry.rebuildNumber >= leastRebuild && this.sink?.hasReached(entry.mark) !== false;
  }

  lagOf(unit: string): Lag | undefined {
    return this.#probes.get(unit)?.lag;
  }

  /** The unit's version when it was last read or probed. */
  newestVersionOf(unit: string): string | undefined {
    return this.#probes.get(unit)?.version ?? this.catalog.get(unit)?.bookmark?.cursor.version;
  }

  /** Takes the entries of an index that is loaded before anything else is known. */
  seed(entries: Entry[]): void {
    for (const entry of entries) this.#put(entry);
  }

  /** Adds the units that have appeared, as unread, and drops those that are gone. Returns the new ones. */
  async list(onProgress = ignoreProgress): Promise<string[]> {
    const { source } = this.transcripts;
    const { units, problems, folders = {}, clues = [] } = await source.list(onProgress);
    const toggledFolders = this.problems.setListing(problems);
    const added = this.addUnread(units);
    this.folders = folders;

    const listed = new Set(units);
    for (const { path: unit, facts } of this.catalog.all()) {
      if (!listed.has(unit)) this.missing.add(unit);
      if (toggledFolders.some((folder) => unit.startsWith(folder))) this.#changed.push(facts);
    }
    await this.dropMissing();
    this.problems.setUnreadWrites(await unreadWrites(source, clues, () => this.catalog.byRecency()));
    return added;
  }

  /** Returns those that were not known. */
  addUnread(units: string[]): string[] {
    const added = units.filter((unit) => !this.catalog.get(unit));
    for (const unit of added) this.#put(unreadEntry(this.transcripts, unit));
    return added;
  }

  async dropMissing(): Promise<void> {
    const units = [...this.missing];
    this.missing.clear();
    await pLimit(UNITS_AT_ONCE).map(units, (unit) =>
      // A unit that hangs already has its problem, and is tried again next time.
      this.#queue.run(unit, (control) => this.#dropIfGone(unit, control)).catch(() => this.missing.add(unit)),
    );
  }

  /** The units that are not as their entries last saw them, or whose entries are of a rebuild before `leastRebuild`. */
  async changedAmong(units: string[], onProgress = ignoreProgress, leastRebuild = 0): Promise<ChangedUnit[]> {
    const stamps = await this.transcripts.source.stamps(units, onProgress);
    const changed: ChangedUnit[] = [];
    for (const unit of units) {
      const [stamp, entry] = [stamps.get(unit), this.catalog.get(unit)];
      if (stamp === "gone") {
        if (entry) this.missing.add(unit);
        continue;
      }
      const isCurrent =
        stamp && stamp.version === entry?.bookmark?.cursor.version && this.isUsable(entry, leastRebuild);
      // What is in a folder that cannot be listed is that folder's problem.
      if ((!isCurrent || this.problems.hasFailed(unit)) && !this.problems.isInUnlistableFolder(unit))
        changed.push({ unit, stamp });
    }
    return changed;
  }

  /** What a scan must look at. After a look that found only `changed`, that is those and what the sink lacks. */
  unitsToScan(changed?: string[]): string[] {
    if (!changed) return this.catalog.paths();
    const lacking = this.catalog.all().flatMap((entry) => (entry.bookmark && this.isUsable(entry) ? [] : entry.path));
    return [...new Set([...changed, ...lacking])];
  }

  /** The units that have changed since they were last read or probed. */
  async changedUnnoticed(): Promise<string[]> {
    const changed = await this.changedAmong(this.catalog.readPaths());
    return changed.flatMap(({ unit, stamp }) => (stamp?.version === this.newestVersionOf(unit) ? [] : unit));
  }

  /** Reads what is new in these units. */
  async follow(units: string[]): Promise<void> {
    await pLimit(UNITS_AT_ONCE).map(await this.changedAmong(units), ({ unit }) => this.read(unit));
    await this.updateInherited();
  }

  /** Reads on this thread. */
  readonly readHere: ReadEntry = (request, control) =>
    readEntry(this.transcripts, request, control, this.sink?.createCollector.bind(this.sink));

  /** An entry of an earlier rebuild is read again from its beginning. */
  read(unit: string, readWith = this.readHere, leastRebuild = 0): Promise<void> {
    return this.#inQueue(unit, async (entry, control) => {
      const known = [entry, ...this.catalog.withSameFileName(entry)].find(({ bookmark }) => bookmark);
      const previous = known && this.isUsable(known, leastRebuild) ? known : undefined;
      const read = await readWith({ unit, previous, rebuildNumber: this.rebuildNumber }, control);
      control.signal.throwIfAborted();
      this.#take(read);
    });
  }

  /** Finds out whether these units hold turns that have not been read, and changes no figure. */
  async probe(units: string[], isOldEnough: (at: number) => boolean): Promise<void> {
    await pLimit(UNITS_AT_ONCE).map(await this.changedAmong(units), ({ unit, stamp }) =>
      this.#inQueue(unit, async (entry, control) => {
        const before = this.#probes.get(unit);
        if (stamp && stamp.version === before?.version) return;
        const lag = await probe(this.transcripts, entry, isOldEnough, control);
        this.#probes.set(unit, { version: stamp?.version, lag });
        if (lag || before?.lag) this.#changed.push(entry.facts);
      }),
    );
  }

  /** Takes each saved entry that fits its unit and knows more than ours. Returns their paths. */
  async merge(entries: Entry[]): Promise<string[]> {
    const { source } = this.transcripts;
    const differs = ({ path: unit, bookmark, rebuildNumber }: Entry) => {
      const ours = this.catalog.get(unit);
      return ours?.bookmark?.cursor.version !== bookmark?.cursor.version || ours?.rebuildNumber !== rebuildNumber;
    };
    const taken: string[] = [];
    for (const { path: unit, mark, rebuildNumber } of entries) {
      const ours = this.catalog.get(unit);
      if (ours?.mark === mark && ours.rebuildNumber === rebuildNumber) this.unsaved.delete(unit);
    }
    await pLimit(UNITS_AT_ONCE).map(entries.filter(differs), (theirs) =>
      this.#inQueue(theirs.path, async (ours, control) => {
        const { path: unit, bookmark, rebuildNumber } = theirs;
        if (!bookmark || !(await source.fits(unit, bookmark.cursor))) return;
        const own = ours.bookmark?.cursor;
        const bytesAhead = own && (await source.fits(unit, own)) ? own.offset - bookmark.cursor.offset : undefined;
        const rebuildsAhead =
          Number(this.isUsable(ours)) - Number(this.isUsable(theirs)) || ours.rebuildNumber - rebuildNumber;
        if (bytesAhead !== undefined && (rebuildsAhead || bytesAhead) >= 0) return;
        // A rebuilt entry replaces ours even if we had read further, so it is first read on to keep the figure.
        if (bytesAhead !== undefined && bytesAhead > 0)
          this.#take(await this.readHere({ unit, previous: theirs, rebuildNumber }, control));
        else this.unsaved.delete(this.#put(theirs).path);
        taken.push(unit);
      }),
    );
    await this.dropMissing();
    return taken;
  }

  async updateInherited(): Promise<void> {
    const { catalog } = this;
    const find = (fileId: string) => {
      const unit = catalog.withFileId(fileId)?.path;
      return unit === undefined || this.problems.hasFailed(unit) ? undefined : unit;
    };
    const isDue = (entry: Entry | undefined) =>
      entry && catalog.inheriting.has(entry.path) && !hasCurrentBases(entry, find);
    const due = [...catalog.inheriting].filter((unit) => isDue(catalog.get(unit)));
    await pLimit(2).map(due, (unit) =>
      this.#inQueue(unit, async (entry, control) => {
        const read = (base: string, end: number) =>
          readEntry(this.transcripts, { unit: base, previous: undefined, rebuildNumber: 0 }, { ...control, end }).then(
            ({ facts }) => facts,
            (error) => void this.problems.setFailure(base, error),
          );
        if (isDue(entry)) this.#edit(await withInherited(entry, { find, read }));
      }),
    );
  }

  async #dropIfGone(unit: string, { onProgress }: WorkControl): Promise<void> {
    const stamps = await this.transcripts.source.stamps([unit], onProgress);
    const entry = this.catalog.get(unit);
    if (!entry || stamps.get(unit) !== "gone") return;
    const movedTo = entry.bookmark && this.catalog.withSameFileName(entry).find(({ bookmark }) => !bookmark);
    if (movedTo) this.#edit({ ...entry, path: movedTo.path });
    this.catalog.delete(unit);
    this.#probes.delete(unit);
    this.problems.forget(entry);
    this.#changed.push(entry.facts);
    if (entry.bookmark) this.unsaved.add(unit);
  }

  #take({ from, collected, ...entry }: EntryRead): void {
    const { path, facts, bookmark, mark } = entry;
    this.sink?.receive(collected, { path, facts, createdAt: bookmark?.cursor.createdAt ?? null, from, to: mark });
    this.#edit(entry);
  }

  #edit(entry: Entry): void {
    this.#put(entry);
    this.unsaved.add(entry.path);
  }

  #put(entry: Entry): Entry {
    const before = this.catalog.get(entry.path);
    this.catalog.set(entry);
    this.#probes.delete(entry.path);
    this.problems.setContent(entry);
    if (before?.bookmark) this.#changed.push(before.facts);
    if (entry.bookmark) this.#changed.push(entry.facts);
    return entry;
  }

  /** A failure becomes the unit's problem, and costs no other unit. */
  async #inQueue(unit: string, task: (entry: Entry, control: WorkControl) => Promise<void>): Promise<void> {
    const entryNow = () => this.catalog.get(unit) ?? this.#put(unreadEntry(this.transcripts, unit));
    const hadFailed = this.problems.hasFailed(unit);
    try {
      await this.#queue.run(unit, (control) => task(entryNow(), control));
      this.problems.clearFailure(unit);
    } catch (error) {
      if (isGone(error)) this.missing.add(unit);
      else this.problems.setFailure(entryNow().path, error);
    }
    if (hadFailed !== this.problems.hasFailed(unit)) this.#changed.push(entryNow().facts);
  }
}
