// A transcript's entries form a tree, and a new one can hang under any earlier one. So the fill is kept for each.
import type { Rewind } from "../../model/conversation";

/** How full the context is at one entry. */
export interface Fill {
  /** Pi's figure. Null from a compaction until the next reply. */
  tokens: number | null;
  /** Whether that is a reply's usage and nothing more. */
  isMeasured: boolean;
  /** Pi's estimate of the whole context from its text, which is the figure once the context has been edited. */
  estimate: number;
}

/** A tuple, because the index holds one for every line. `parent` is an index, and -1 for a root. */
export type Node = [
  id: string,
  parent: number,
  line: number,
  tokens: number | null,
  isMeasured: 0 | 1,
  estimate: number,
];

export class Tree {
  constructor(private readonly nodes: Node[]) {}

  /** The index of the last entry, at which the current branch ends. */
  get leaf(): number {
    return this.nodes.length - 1;
  }

  /** -1 if there is none. */
  indexOf(id: unknown): number {
    return this.nodes.findLastIndex((node) => node[0] === id);
  }

  /** An entry whose parent was damaged, or lies before the part that is read, goes on from the last one. */
  parentFor(parentId: unknown): number {
    if (parentId === null) return -1;
    const index = typeof parentId === "string" ? this.indexOf(parentId) : -1;
    return index < 0 ? this.leaf : index;
  }

  fillAt(index: number): Fill {
    const [, , , tokens = 0, isMeasured = 0, estimate = 0] = this.nodes[index] ?? [];
    return { tokens, isMeasured: isMeasured === 1, estimate };
  }

  fillBefore(index: number): Fill {
    return this.fillAt(this.parentOf(index));
  }

  add(id: string, parent: number, line: number, { tokens, isMeasured, estimate }: Fill): void {
    this.nodes.push([id, parent, line, tokens, isMeasured ? 1 : 0, estimate]);
  }

  /** The lines that leave the conversation, and those that return to it, on a move from one entry to another. */
  between(start: number, target: number): Required<Pick<Rewind, "dropped" | "restored">> {
    const [dropped, restored]: [Rewind["dropped"], Rewind["dropped"]] = [[], []];
    // A parent always comes before its child, so the later of the two steps up until they meet.
    for (let [from, to] = [start, target]; from !== to; ) {
      const line = this.nodes[Math.max(from, to)]?.[2] ?? 0;
      const ranges = from > to ? dropped : restored;
      if (ranges[0]?.[0] === line + 1) ranges[0][0] = line;
      else ranges.unshift([line, line]);
      if (from > to) from = this.parentOf(from);
      else to = this.parentOf(to);
    }
    return { dropped, restored };
  }

  parentOf(index: number): number {
    return this.nodes[index]?.[1] ?? -1;
  }
}
