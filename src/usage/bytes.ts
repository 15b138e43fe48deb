// Whole numbers as bytes: seven bits to a byte, lowest first, with the top bit set in all but the last.

const MOST_NUMBER_BYTES = 8;

export class ByteWriter {
  #bytes = Buffer.allocUnsafe(4096);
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

  jsonLine(value: object): void {
    const line = `${JSON.stringify(value)}\n`;
    this.reserve(line.length);
    this.#at += this.#bytes.write(line, this.#at);
  }

  number(value: number): void {
    const bytes = this.#bytes;
    let rest = value;
    for (; rest >= 128; rest = Math.floor(rest / 128)) bytes[this.#at++] = (rest & 127) | 128;
    bytes[this.#at++] = rest;
  }

  /** 0, -1, 1, -2 are written as 0, 1, 2, 3. */
  signed(value: number): void {
    this.number(value < 0 ? -2 * value - 1 : 2 * value);
  }
}

export class ByteReader {
  #at = 0;

  constructor(private readonly bytes: Buffer) {}

  get isAtEnd(): boolean {
    return this.#at >= this.bytes.length;
  }

  jsonLine<Value>(): Value {
    const start = this.#at;
    this.#at = this.bytes.indexOf("\n", start) + 1;
    return JSON.parse(this.bytes.toString("utf8", start, this.#at));
  }

  number(): number {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.bytes[this.#at++] ?? 0;
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  signed(): number {
    const value = this.number();
    return value & 1 ? -(value + 1) / 2 : value / 2;
  }
}
