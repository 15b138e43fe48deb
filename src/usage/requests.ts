import { AT, fieldOf, ID, ROW_WIDTH } from "./rows";
import { Table } from "./table";

/** Two more fields follow those of a batch's row. */
export const OWNER = ROW_WIDTH;
export const IS_UNSAVED = ROW_WIDTH + 1;
const WIDTH = ROW_WIDTH + 2;

/** Rows by id. A `Map` of millions of numbers would take seconds to fill. */
export class Requests extends Table {
  /** Open addressing. A slot holds a row's number plus one. It is filled on first use: a listing never needs it. */
  #slots = new Uint32Array(0);

  constructor(numbers?: Float64Array) {
    super(WIDTH, numbers);
  }

  override reserve(rows: number): void {
    super.reserve(rows);
    const needed = 1.5 * (this.end / WIDTH + rows);
    if (needed < this.#slots.length) return;
    this.#slots = new Uint32Array(2 ** Math.ceil(Math.log2(needed + 2)));
    for (let row = 0; row < this.end; row += WIDTH)
      this.#slots[this.#slotOf(fieldOf(this.numbers, row + ID))] = row / WIDTH + 1;
  }

  /** The row with this id, which is added at the end if there is none. Room for it must have been reserved. */
  rowFor(id: number): number {
    const slot = this.#slotOf(id);
    const found = this.#slots[slot] as number;
    if (found !== 0) return (found - 1) * WIDTH;
    this.numbers[this.end + ID] = id;
    this.end += WIDTH;
    this.#slots[slot] = this.end / WIDTH;
    return this.end - WIDTH;
  }

  /** The rows from a time on, and any that are not saved. */
  since(time: number): Requests {
    const { numbers } = this;
    const kept: number[] = [];
    for (let row = 0; row < this.end; row += WIDTH)
      if (fieldOf(numbers, row + AT) >= time || numbers[row + IS_UNSAVED]) kept.push(row);
    const copy = new Float64Array(kept.length * WIDTH);
    for (const [index, row] of kept.entries()) copy.set(numbers.subarray(row, row + WIDTH), index * WIDTH);
    return new Requests(copy);
  }

  #slotOf(id: number): number {
    const slots = this.#slots;
    const mask = slots.length - 1;
    for (let slot = id & mask; ; slot = (slot + 1) & mask) {
      const found = slots[slot] as number;
      if (found === 0 || this.numbers[(found - 1) * WIDTH + ID] === id) return slot;
    }
  }
}
