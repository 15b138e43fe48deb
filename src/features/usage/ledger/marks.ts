import type { Mark } from "../../../model/sink";
import { BEGINNING } from "../../../model/sink";
import type { Batch } from "./batch";
import { MarkSet } from "./mark-set";

/** How far transcripts have been counted: the marks to which an unbroken run of reads leads from a beginning. */
export class Marks {
  readonly reached: MarkSet;
  /** By the mark that they start from, the ends of the reads that nothing leads to yet. */
  readonly #waiting = new Map<Mark, Mark[]>();

  constructor(saved?: Float64Array) {
    this.reached = new MarkSet(saved).add(BEGINNING);
  }

  add({ reads }: Batch): void {
    for (const [from, to] of reads) {
      if (this.reached.has(from)) this.#reach(to);
      else this.#waiting.set(from, [...(this.#waiting.get(from) ?? []), to]);
    }
  }

  /** Lets go of the marks that a join has left out. */
  replace(before: Batch[], after: Batch[]): void {
    const endsOf = (batches: Batch[]) => new Set(batches.flatMap(({ reads }) => reads.map(([, to]) => to)));
    const kept = endsOf(after);
    for (const mark of endsOf(before)) if (!kept.has(mark)) this.reached.delete(mark);
  }

  #reach(first: Mark): void {
    const marks = [first];
    for (const mark of marks) {
      this.reached.add(mark);
      marks.push(...(this.#waiting.get(mark) ?? []));
      this.#waiting.delete(mark);
    }
  }
}
