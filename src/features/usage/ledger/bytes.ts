// Whole numbers as bytes: seven bits to a byte, lowest first, with the top bit set in all but the last.

const MOST_NUMBER_BYTES = 8;

export class ByteWriter {
  #bytes = Buffer.allocUnsafe(1024);
  #at = 0;

  get written(): Buffer {
    return this.#bytes.subarray(0, this.#at);
  }

  /** Must come before the numbers that it makes room for. */
  reserve(numbers: number): void {
    const needed = this.#at + numbers * MOST_NUMBER_BYTES;
    if (needed <= this.#bytes.length) return;
    const larger = Buffer.allocUnsafe(2 * needed);
    this.written.copy(larger);
    this.#bytes = larger;
  }

  number(value: number): void {
    const bytes = this.#bytes;
    let at = this.#at;
    let rest = value;
    // Shifts are quicker, but work on 32 bits only.
    for (; rest >= 2 ** 31; rest = Math.floor(rest / 128)) bytes[at++] = rest | 128;
    let small = rest | 0;
    for (; small >= 128; small >>= 7) bytes[at++] = small | 128;
    bytes[at] = small;
    this.#at = at + 1;
  }

  /** 0, -1, 1, -2 are written as 0, 1, 2, 3. */
  signed(value: number): void {
    this.number(value < 0 ? -2 * value - 1 : 2 * value);
  }
}

export class ByteReader {
  offset = 0;

  constructor(private readonly bytes: Uint8Array) {}

  get isAtEnd(): boolean {
    return this.offset >= this.bytes.length;
  }

  number(): number {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.bytes[this.offset++] ?? 0;
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  signed(): number {
    const value = this.number();
    return value & 1 ? -(value + 1) / 2 : value / 2;
  }
}
