import type { Mark } from "../../../model/sink";

/** The saved marks are searched where they lie: making a `Set` of years of them would slow every command. */
export class MarkSet {
  /** Whether each mark that was added or deleted since is in the set. */
  readonly #changes = new Map<Mark, boolean>();

  /** `saved` is in order. */
  constructor(private readonly saved: Float64Array = new Float64Array()) {}

  has(mark: Mark): boolean {
    return this.#changes.get(mark) ?? this.#isSaved(mark);
  }

  add(mark: Mark): this {
    this.#changes.set(mark, true);
    return this;
  }

  delete(mark: Mark): void {
    this.#changes.set(mark, false);
  }

  inOrder(): Float64Array {
    const kept = [...this.saved].filter((mark) => !this.#changes.has(mark));
    const added = [...this.#changes.keys()].filter((mark) => this.has(mark));
    return Float64Array.from([...kept, ...added]).sort();
  }

  #isSaved(mark: Mark): boolean {
    let [low, high] = [0, this.saved.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.saved[middle] as number) < mark) low = middle + 1;
      else high = middle;
    }
    return this.saved[low] === mark;
  }
}
