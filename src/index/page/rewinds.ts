import type { Rewind } from "../../model/conversation";

export const holds = (ranges: [number, number][] | undefined, line: number) =>
  ranges?.some(([first, last]) => first <= line && line <= last) ?? false;

/** Which lines of a transcript the conversation has left behind. */
export class Rewinds {
  readonly #rewinds: Rewind[] = [];

  add(rewind: Rewind): void {
    this.#rewinds.push(rewind);
  }

  hasDropped(line: number): boolean {
    const latest = this.#rewinds.findLast(({ dropped, restored }) => holds(dropped, line) || holds(restored, line));
    return latest !== undefined && !holds(latest.restored, line);
  }
}
