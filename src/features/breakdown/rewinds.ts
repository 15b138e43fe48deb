import type { Rewind } from "../../model/conversation";

/** Each range is a first and a last line. */
export const isWithin = (ranges: [number, number][] | undefined, line: number | null): boolean =>
  line !== null && (ranges?.some(([first, last]) => first <= line && line <= last) ?? false);

/** Which lines of a transcript the conversation has left behind. */
export class Rewinds {
  readonly #rewinds: Rewind[] = [];

  add(rewind: Rewind): void {
    this.#rewinds.push(rewind);
  }

  hasDropped(line: number): boolean {
    const latest = this.#rewinds.findLast(
      ({ dropped, restored }) => isWithin(dropped, line) || isWithin(restored, line),
    );
    return latest !== undefined && !isWithin(latest.restored, line);
  }
}
