// The entries of the table of ids that no file has yet. In a `Map`, millions of them took a third of a recount's time.

/** No key is this large, so no entry has this lower half. */
const FREE = 2 ** 32 - 1;

const freeSlots = (count: number) => new Uint32Array(2 * count).fill(FREE);

export class NewIds {
  size = 0;
  /** Pairs of a lower and an upper half. An entry is in the first free slot from where its upper half points. */
  #words = freeSlots(1024);

  /** The key of the entry with this id, if there is one. */
  get(upper: number, tag: number): number | undefined {
    const lower = this.#words[this.#slotOf(upper, tag)] as number;
    return lower === FREE ? undefined : lower & 0xffffff;
  }

  add(lower: number, upper: number): void {
    if (3 * ++this.size > this.#words.length) {
      const full = this.#words;
      this.#words = freeSlots(full.length);
      for (let at = 0; at < full.length; at += 2)
        if (full[at] !== FREE) this.#put(full[at] as number, full[at + 1] as number);
    }
    this.#put(lower, upper);
  }

  copyTo(target: Uint32Array): void {
    const words = this.#words;
    for (let at = 0, end = 0; at < words.length; at += 2) {
      if (words[at] === FREE) continue;
      target[end++] = words[at] as number;
      target[end++] = words[at + 1] as number;
    }
  }

  #put(lower: number, upper: number): void {
    const at = this.#slotOf(upper, lower >>> 24);
    this.#words[at] = lower;
    this.#words[at + 1] = upper;
  }

  #slotOf(upper: number, tag: number): number {
    const words = this.#words;
    for (let at = (upper << 1) & (words.length - 1); ; at = (at + 2) & (words.length - 1)) {
      const lower = words[at] as number;
      if (lower === FREE || (words[at + 1] === upper && lower >>> 24 === tag)) return at;
    }
  }
}
