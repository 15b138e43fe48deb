import path from "node:path";
import { needsBase } from "../model/facts";
import type { Entry } from "./entry";
import { ObservationTable } from "./observation-table";

/** Entries by some key, and within a key in order of path. */
class Groups {
  readonly byKey = new Map<string, Entry[]>();

  add(key: string | null, entry: Entry): void {
    if (key === null) return;
    const group = [...this.get(key), entry];
    this.byKey.set(key, group.length > 1 ? group.sort((a, b) => (a.path < b.path ? -1 : 1)) : group);
  }

  delete(key: string | null, entry: Entry): void {
    if (key === null) return;
    const rest = this.get(key).filter((member) => member !== entry);
    if (rest.length > 0) this.byKey.set(key, rest);
    else this.byKey.delete(key);
  }

  get(key: string | null): Entry[] {
    return (key !== null && this.byKey.get(key)) || [];
  }
}

const NO_CHILDREN: ReadonlyMap<string, Entry[]> = new Map();

/** One root's entries, by path and by session. No lookup here grows with the history. */
export class Catalog {
  /** The paths of which only the name is known. */
  readonly unread = new Set<string>();
  /** The paths whose figure is their base's. */
  readonly inheriting = new Set<string>();
  readonly observations = new ObservationTable();
  /** Set while only some of the saved index is loaded. It adds the entries of a main session that is asked for. */
  loadMissing: ((id: string) => void) | undefined;
  readonly #entries = new Map<string, Entry>();
  readonly #byId = new Groups();
  readonly #byFileId = new Groups();
  readonly #byParent = new Map<string, Groups>();

  get size(): number {
    return this.#entries.size;
  }

  get(unit: string): Entry | undefined {
    return this.#entries.get(unit);
  }

  all(): Entry[] {
    return [...this.#entries.values()];
  }

  /** The transcripts whose last records are the newest come first. */
  byRecency(): string[] {
    const lastRecordAt = ({ facts }: Entry) => facts.lastRecordAt ?? 0;
    return this.all()
      .sort((a, b) => lastRecordAt(b) - lastRecordAt(a))
      .map(({ path }) => path);
  }

  paths(): string[] {
    return [...this.#entries.keys()];
  }

  readPaths(): string[] {
    return this.paths().filter((unit) => !this.unread.has(unit));
  }

  set(entry: Entry): void {
    const { id, parentId, fileId, cwd, window } = entry.facts;
    this.#unlist(entry.path);
    // A subagent is not known to compact where its parent would.
    const observed = parentId === null ? window.observed : undefined;
    this.observations.set(entry.path, observed && { project: cwd, observed });
    this.#entries.set(entry.path, entry);
    this.#byId.add(id, entry);
    this.#byFileId.add(fileId, entry);
    if (parentId !== null) {
      const siblings = this.#byParent.get(parentId) ?? new Groups();
      this.#byParent.set(parentId, siblings);
      siblings.add(id, entry);
    }
    if (!entry.bookmark) this.unread.add(entry.path);
    if (needsBase(entry.facts)) this.inheriting.add(entry.path);
  }

  delete(unit: string): void {
    this.#unlist(unit);
    this.observations.set(unit, undefined);
  }

  #unlist(unit: string): void {
    const entry = this.#entries.get(unit);
    if (!entry) return;
    const { id, parentId, fileId } = entry.facts;
    this.#entries.delete(unit);
    this.#byId.delete(id, entry);
    this.#byFileId.delete(fileId, entry);
    const siblings = parentId === null ? undefined : this.#byParent.get(parentId);
    siblings?.delete(id, entry);
    if (parentId !== null && siblings?.byKey.size === 0) this.#byParent.delete(parentId);
    this.unread.delete(unit);
    this.inheriting.delete(unit);
  }

  withId(id: string): Entry[] {
    if (!this.#byId.byKey.has(id)) this.loadMissing?.(id);
    return this.#byId.get(id);
  }

  withFileId(fileId: string): Entry | undefined {
    return this.#byFileId.get(fileId)[0];
  }

  /** The entries of each of a session's subagents, by the subagent's id. */
  childrenOf(id: string): ReadonlyMap<string, Entry[]> {
    return this.#byParent.get(id)?.byKey ?? NO_CHILDREN;
  }

  /** The entries of the same name in other folders: where a transcript may have moved from, or to. */
  withSameFileName({ path: unit, facts }: Entry): Entry[] {
    return this.#byId
      .get(facts.id)
      .filter((other) => other.path !== unit && path.basename(other.path) === path.basename(unit));
  }

  /** A session, its parent, and so on up to the main session. Damaged files can name each other as parents. */
  lineageOf(id: string, parentId = this.withId(id)[0]?.facts.parentId ?? null): string[] {
    const lineage = [id];
    for (
      let next = parentId;
      next !== null && !lineage.includes(next);
      next = this.withId(next)[0]?.facts.parentId ?? null
    )
      lineage.push(next);
    return lineage;
  }

  /** The main session that a transcript belongs to. */
  mainIdAt(unit: string): string | undefined {
    const { id, parentId } = this.get(unit)?.facts ?? {};
    return id ? this.lineageOf(id, parentId).at(-1) : undefined;
  }

  /** The transcripts of these sessions and of all their subagents. */
  unitsOf(ids: Iterable<string>): string[] {
    return [...ids].flatMap((id) => this.familyOf(id).map(({ path }) => path));
  }

  /** The entries of a session and of all its subagents. */
  familyOf(id: string): Entry[] {
    const ids = new Set([id]);
    const family = new Set(this.withId(id));
    for (const member of ids) {
      for (const [childId, entries] of this.childrenOf(member)) {
        ids.add(childId);
        for (const entry of entries) family.add(entry);
      }
    }
    return [...family];
  }
}
