// Which entries are in which shard. A session's entries are together, so that a turn rewrites one small file, and a
// command that wants a few sessions loads a few.
import { dirname } from "node:path";
import { errorMessage, type Problem, type ReportProblems } from "../model/problem";
import { sha1 } from "../system/checksum";
import type { HeldLock } from "../system/lock";
import type { Entry } from "./entry";
import type { ByProject } from "./observation-table";
import type { RootIndex } from "./root-index";
import type { ShardRecord } from "./shard";
import type { Head, Store } from "./store";

/** The subagents of a session that has more than this many are spread over further shards. */
const SUBAGENTS_TOGETHER = 32;
export const RECENT_TRANSCRIPTS = 100;
const OBSERVED = "observed-";

/** One of 256 names. */
const shardFor = (key: string) => sha1(key).toString("hex", 0, 1);

const observedIn = (entry: Entry | undefined) => Object.keys(entry?.facts.window.observed ?? {});

function entryOf({ value, state }: Omit<ShardRecord, "key">): Entry {
  const entry = value as Entry;
  if (entry.bookmark) entry.bookmark.parserState = state;
  return entry;
}

/** Keeps one root's index and its saved form in step. */
export class SavedIndex {
  /** Undefined if none could be loaded. */
  head: Head | undefined;
  /** By transcript, the shard that has or will have its entry. */
  readonly #shardOf = new Map<string, string>();
  /** By transcript, the keys under which it has saved observations. */
  readonly #observed = new Map<string, string[]>();
  readonly #outdated = new Set<string>();
  readonly #loadedKeys = new Set<string>();

  constructor(
    private readonly index: RootIndex,
    readonly store: Store,
    private readonly report: ReportProblems,
  ) {}

  get isComplete(): boolean {
    return this.head?.isComplete === true;
  }

  get isBehind(): boolean {
    return this.index.unsaved.size > 0 || this.#outdated.size > 0;
  }

  /** Merges the shards that have changed. Returns the paths whose entries were taken from them. */
  async load(): Promise<string[]> {
    return this.loadShards(await this.loadHead());
  }

  async loadShards(shardNames: string[]): Promise<string[]> {
    const { index, store } = this;
    const names = shardNames.filter((name) => !name.startsWith(OBSERVED));
    const entries: Entry[] = [];
    const reads = names.map(async (name) => {
      const records = await store.loadShard(name).catch((error) => void this.#noteFailure(error));
      if (!records) this.#noteDamage(name);
      for (const entry of records?.map(entryOf) ?? []) {
        this.#shardOf.set(entry.path, name);
        this.#noteObserved(entry.path, entry);
        entries.push(entry);
      }
    });
    await Promise.all(reads);
    if (index.catalog.size > 0) return index.merge(entries);
    index.seed(entries);
    return entries.map(({ path }) => path);
  }

  /** Returns the names of the shards that have changed. */
  async loadHead(): Promise<string[]> {
    const { index } = this;
    index.sink?.lookForNews();
    const head = await this.store.loadHead().catch((error) => void this.#noteFailure(error));
    if (head === "unchanged") return [];
    if (head === "damaged") this.#noteDamage();
    else if (head) this.report("loading", []);
    if (typeof head === "object") {
      this.head = head;
      index.rebuildNumber = Math.max(index.rebuildNumber, head.rebuildNumber);
      return head.changedShards;
    }
    this.head = undefined;
    for (const unit of this.#shardOf.keys()) index.unsaved.add(unit);
    this.#shardOf.clear();
    return [];
  }

  /** In place of `load`, for a process that will save nothing: adds one session's entries, with its subagents'. */
  loadSession(mainId: string): void {
    const entries = this.#recordsWith(mainId, shardFor(mainId)).map(entryOf);
    this.index.seed(entries.filter(({ path }) => !this.index.catalog.get(path)?.bookmark));
  }

  /** Likewise, adds what all sessions have shown about the windows of one version and model. */
  loadObservations(key: string): void {
    for (const { value } of this.#recordsWith(key, OBSERVED + shardFor(key)))
      this.index.catalog.observations.addSaved(key, value as ByProject);
  }

  async save(lock: HeldLock, isComplete: boolean): Promise<void> {
    const { index } = this;
    const { catalog, transcripts, rebuildNumber } = index;
    // An entry that is ahead of the sink would have every other process read its transcript again.
    await index.sink?.save();
    this.#placeUnsaved();
    const names = [...this.#outdated];
    this.#outdated.clear();
    const units = new Map(names.map((name) => [name, [] as string[]]));
    for (const [unit, name] of this.#shardOf) units.get(name)?.push(unit);

    const recent = catalog
      .byRecency()
      .slice(0, RECENT_TRANSCRIPTS)
      .map((unit): [string, string] => [unit, catalog.mainIdAt(unit) ?? ""]);
    // A folder with a transcript that has no saved entry must not pass for one that holds nothing new.
    const folders = { ...index.folders };
    for (const unit of catalog.unread) if (dirname(unit) in folders) folders[dirname(unit)] = 0;
    const head = { root: transcripts.dir, rebuildNumber, isComplete, folders, recent };
    const recordsOf = (name: string) =>
      name.startsWith(OBSERVED)
        ? this.#observationsIn(name)
        : (units.get(name) ?? []).flatMap((unit) => this.#recordOf(unit));
    await this.store.save(lock, head, names, recordsOf).catch((error) => {
      for (const name of names) this.#outdated.add(name);
      throw error;
    });
    this.head = head;
    this.report("loading", []);
  }

  #placeUnsaved(): void {
    const { catalog, unsaved } = this.index;
    for (const unit of unsaved) {
      const [before, entry] = [this.#shardOf.get(unit), catalog.get(unit)];
      const after = entry?.bookmark && this.#shardFor(entry);
      for (const name of [before, after]) if (name) this.#outdated.add(name);
      for (const key of [...(this.#observed.get(unit) ?? []), ...observedIn(entry)])
        this.#outdated.add(OBSERVED + shardFor(key));
      this.#noteObserved(unit, entry);
      if (after) this.#shardOf.set(unit, after);
      else this.#shardOf.delete(unit);
      // A subagent that has only now named its parent takes its own subagents with it.
      if (after === before || !entry?.facts.id || entry.facts.parentId === null) continue;
      for (const { path } of catalog.familyOf(entry.facts.id)) unsaved.add(path);
    }
    unsaved.clear();
  }

  #noteObserved(unit: string, entry: Entry | undefined): void {
    const keys = observedIn(entry);
    if (keys.length > 0) this.#observed.set(unit, keys);
    else this.#observed.delete(unit);
  }

  #shardFor({ path, facts }: Entry): string {
    const { catalog } = this.index;
    const mainId = catalog.mainIdAt(path) ?? "";
    const isSpread = facts.parentId !== null && catalog.childrenOf(mainId).size > SUBAGENTS_TOGETHER;
    return isSpread ? `${shardFor(mainId)}-${shardFor(path)}` : shardFor(mainId);
  }

  #recordOf(unit: string): ShardRecord[] {
    const { catalog } = this.index;
    const entry = catalog.get(unit);
    if (!entry?.bookmark) return [];
    const { cursor, parserState } = entry.bookmark;
    return [{ key: catalog.mainIdAt(unit) ?? "", value: { ...entry, bookmark: { cursor } }, state: parserState }];
  }

  #observationsIn(name: string): ShardRecord[] {
    const { observations } = this.index.catalog;
    const keys = [...new Set([...this.#observed.values()].flat())].filter((key) => OBSERVED + shardFor(key) === name);
    return keys.map((key) => ({ key, value: observations.byProject(key), state: "" }));
  }

  #recordsWith(key: string, prefix: string): Omit<ShardRecord, "key">[] {
    if (this.#loadedKeys.has(key)) return [];
    this.#loadedKeys.add(key);
    return this.store.shardNames
      .filter((name) => name.startsWith(prefix))
      .flatMap((name) => {
        const records = this.store.loadRecords(name, key);
        if (!records) this.#noteDamage(name);
        return records ?? [];
      });
  }

  #noteDamage(shard?: string): void {
    if (shard) this.#outdated.add(shard);
    if (this.head) this.head.isComplete = false;
    this.report("loading", [this.#problem("The index is damaged.")]);
  }

  #noteFailure(error: unknown): void {
    this.report("loading", [this.#problem(`The index cannot be read: ${errorMessage(error)}`)]);
  }

  #problem(message: string): Problem {
    return {
      code: "index-damaged",
      path: this.store.folder,
      message,
      fix: "The next rescan rebuilds it.",
      affectsFigures: false,
    };
  }
}
