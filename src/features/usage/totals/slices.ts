import { closeSync, openSync, readSync } from "node:fs";
import path from "node:path";
import { isGone } from "../../../system/errors";
import type { Span } from "../ledger/part";

/** A file that the totals rest on has gone or changed, so other totals must be loaded or counted. */
export class OutdatedError extends Error {
  constructor(name: string, cause?: unknown) {
    super(`${name} changed while it was being read`, { cause });
  }
}

/** Reads small pieces of the files in the usage folder. A blocking read of one costs a tenth of a promised one. */
export class Slices {
  readonly #descriptors = new Map<string, number>();

  constructor(private readonly folder: string) {}

  read(name: string, { offset, length }: Span): Buffer {
    const bytes = Buffer.allocUnsafeSlow(length);
    if (readSync(this.#open(name), bytes, 0, length, offset) < length) throw new OutdatedError(name);
    return bytes;
  }

  close(): void {
    for (const descriptor of this.#descriptors.values()) closeSync(descriptor);
    this.#descriptors.clear();
  }

  #open(name: string): number {
    // macOS allows a process 256 open files.
    if (this.#descriptors.size >= 64) this.close();
    try {
      const descriptor = this.#descriptors.get(name) ?? openSync(path.join(this.folder, name), "r");
      this.#descriptors.set(name, descriptor);
      return descriptor;
    } catch (error) {
      throw isGone(error) ? new OutdatedError(name, error) : error;
    }
  }
}
