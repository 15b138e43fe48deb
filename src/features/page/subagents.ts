import type { Entry } from "./outline";

/** Which entry of a conversation each subagent began at. */
export class SubagentPlaces {
  readonly #named = new Map<string, Entry>();
  readonly #timed = new Map<string, Entry>();

  constructor(private readonly entries: Entry[]) {}

  /** A subagent can be resumed, and stays at its first call. */
  placeByResult(id: string, entry: Entry): void {
    if (!this.#named.has(id)) this.#named.set(id, entry);
    this.#timed.delete(id);
  }

  /** For one that is still running, or whose agent does not record the call that began it. */
  placeByTime(id: string, start: number): void {
    if (this.#named.has(id)) return;
    const entry = this.entries.findLast(({ kind, at }) => kind !== "injected" && at !== null && at <= start);
    if (entry) this.#timed.set(id, entry);
  }

  isNamed(id: string): boolean {
    return this.#named.has(id);
  }

  idsAt(entry: Entry | undefined): string[] {
    return [...this.#named, ...this.#timed].flatMap(([id, place]) => (place === entry ? id : []));
  }
}
