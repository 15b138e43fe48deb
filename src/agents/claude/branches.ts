// A transcript is a tree, since each row names its parent. A rewind writes nothing: it shows when the user's next row
// names a parent that is not the newest row.
import type { Rewind } from "../../model/conversation";

/** How many exchanges are remembered. A rewind to an older one goes unnoticed. */
const MAX_EXCHANGES = 2000;

/** One of the user's rows, and the rows up to the next. The conversation can branch only between two exchanges. */
interface Exchange {
  line: number;
  /** The first line of the exchange that this one goes on from, or 0. */
  follows: number;
  /** The row that its first row names as parent, and its own last row. */
  parentId: string;
  lastId: string;
  hasPrompt: boolean;
}

export interface Branches {
  exchanges: Exchange[];
  /** Whether any row has named a parent. Until then, naming none does not mean starting over. */
  isLinked: boolean;
}

export interface Link {
  id: string;
  /** Empty for none. */
  parentId: string;
  line: number;
}

export function extendBranch(branches: Branches, { id, parentId }: Link): void {
  const current = branches.exchanges.at(-1);
  if (current) current.lastId = id;
  branches.isLinked ||= parentId !== "";
}

/** Call for each of the user's rows. If the row reveals a rewind, returns the lines that it drops and restores. */
export function beginExchange(
  branches: Branches,
  link: Link,
  hasPrompt: boolean,
): Pick<Rewind, "dropped" | "restored"> | undefined {
  const { exchanges } = branches;
  const { id, parentId, line } = link;
  const current = exchanges.at(-1)?.line ?? 0;
  const canBranch = parentId !== "" || branches.isLinked;
  const named = canBranch
    ? (exchanges.findLast(({ lastId }) => lastId === parentId)?.line ??
      exchanges.findLast((sibling) => sibling.parentId === parentId)?.follows)
    : undefined;
  const follows = named ?? current;
  if (exchanges.push({ line, follows, parentId, lastId: id, hasPrompt }) > MAX_EXCHANGES) exchanges.shift();
  extendBranch(branches, link);
  if (follows === current) return undefined;

  const [before, after] = [pathTo(exchanges, current), pathTo(exchanges, follows)];
  const changes = (exchange: Exchange) => before.has(exchange) !== after.has(exchange);
  // Old versions give every housekeeping command the same parent row, which looks like a rewind but drops no prompt.
  if (!exchanges.some((exchange) => exchange.hasPrompt && changes(exchange))) return undefined;
  const [dropped, restored] = [before, after].map((path) =>
    rangesOf(exchanges, (exchange) => path.has(exchange) && changes(exchange)),
  );
  return { dropped: dropped ?? [], ...(restored?.length && { restored }) };
}

function pathTo(exchanges: Exchange[], line: number): Set<Exchange> {
  const path = new Set<Exchange>();
  let wanted = line;
  for (const exchange of exchanges.toReversed()) {
    if (exchange.line !== wanted) continue;
    path.add(exchange);
    wanted = exchange.follows;
  }
  return path;
}

function rangesOf(exchanges: Exchange[], isIncluded: (exchange: Exchange) => boolean): [number, number][] {
  const ranges: [number, number][] = [];
  for (const [index, exchange] of exchanges.entries()) {
    const [next, last] = [exchanges[index + 1], ranges.at(-1)];
    if (!next || !isIncluded(exchange)) continue;
    if (last?.[1] === exchange.line - 1) last[1] = next.line - 1;
    else ranges.push([exchange.line, next.line - 1]);
  }
  return ranges;
}
