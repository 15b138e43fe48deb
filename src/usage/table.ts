/** A growing list of rows of one width. A row is named by the index of its first number. */
export class Table {
  /** How many of the numbers are in use. */
  end: number;

  constructor(
    readonly width: number,
    public numbers: Float64Array = new Float64Array(0),
  ) {
    this.end = numbers.length;
  }

  /** Room that is never written to takes no memory. */
  reserve(rows: number): void {
    const needed = this.end + rows * this.width;
    if (needed <= this.numbers.length) return;
    const larger = new Float64Array(Math.max(needed, 4 * this.end));
    larger.set(this.used);
    this.numbers = larger;
  }

  /** Adds a row of zeros. It may replace `numbers`. */
  append(): number {
    this.reserve(1);
    this.end += this.width;
    return this.end - this.width;
  }

  get used(): Float64Array {
    return this.numbers.subarray(0, this.end);
  }
}
