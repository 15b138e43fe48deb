import type { Entry } from "./read";

class Groups {
  readonly #paths = new Map<string, Set<string>>();

  add(key: string | null, path: string): void {
    if (key !== null) this.#paths.set(key, (this.#paths.get(key) ?? new Set<string>()).add(path));
  }

  delete(key: string | null, path: string): void {
    const paths = key === null ? undefined : this.#paths.get(key);
    if (key !== null && paths?.delete(path) && paths.size === 0) this.#paths.delete(key);
  }

  get(key: string): string[] {
    return [...(this.#paths.get(key) ?? [])].sort();
  }
}

/** One root's entries, by path and by session. */
export class Catalog {
  readonly #entries = new Map<string, Entry>();
  readonly #byId = new Groups();
  readonly #byParent = new Groups();

  get(path: string): Entry | undefined {
    return this.#entries.get(path);
  }

  all(): Entry[] {
    return [...this.#entries.values()];
  }

  set(entry: Entry): void {
    this.delete(entry.path);
    this.#entries.set(entry.path, entry);
    this.#byId.add(entry.facts.id, entry.path);
    this.#byParent.add(entry.facts.parentId, entry.path);
  }

  delete(path: string): void {
    const facts = this.#entries.get(path)?.facts;
    this.#entries.delete(path);
    this.#byId.delete(facts?.id ?? null, path);
    this.#byParent.delete(facts?.parentId ?? null, path);
  }

  withId(id: string): Entry[] {
    return this.#byId.get(id).flatMap((path) => this.#entries.get(path) ?? []);
  }

  childrenOf(id: string): Entry[] {
    return this.#byParent.get(id).flatMap((path) => this.#entries.get(path) ?? []);
  }

  /** The main session at the top of a chain of subagents. Damaged files can name each other as parents. */
  mainIdOf(id: string): string {
    const chain = new Set<string>();
    let current = id;
    while (!chain.has(current)) {
      chain.add(current);
      current = this.withId(current)[0]?.facts.parentId ?? current;
    }
    return current;
  }

  /** The files of a session and of all its subagents. */
  familyOf(id: string): string[] {
    const ids = new Set([id]);
    const paths = new Set(this.#byId.get(id));
    for (const member of ids) {
      for (const { path, facts } of this.childrenOf(member)) {
        paths.add(path);
        ids.add(facts.id ?? id);
      }
    }
    return [...paths];
  }
}
