// A transcript is a tree, since each row names its parent. A rewind writes nothing: it shows when the user's next row
// names a parent that is not the newest row.
import type { Rewind } from "../../model/conversation";

/** A rewind to before the oldest of these goes unnoticed. */
const MAX_EXCHANGES = 2000;

/** The rows from one of the user's up to the next. Only there can the conversation branch. */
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
  exchangees: Exchange[];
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
  const current = branches.exchangees.at(-1);
  if (current) current.lastId = id;
  branches.isLinked ||= parentId !== "";
}

/** For a row of the user's. Returns what leaves and re-enters the conversation with it, if any prompt does. */
export function beginExchange(
  branches: Branches,
  link: Link,
  hasPrompt: boolean,
): Pick<Rewind, "dropped" | "restored"> | undefined {
  const { exchangees } = branches;
  const { id, parentId, line } = link;
  const current = exchangees.at(-1)?.line ?? 0;
  const canBranch = parentId !== "" || branches.isLinked;
  const named = canBranch
    ? (exchangees.findLast(({ lastId }) => lastId === parentId)?.line ??
      exchangees.findLast((sibling) => sibling.parentId === parentId)?.follows)
    : undefined;
  const follows = named ?? current;
  if (exchangees.push({ line, follows, parentId, lastId: id, hasPrompt }) > MAX_EXCHANGES) exchangees.shift();
  extendBranch(branches, link);
  if (follows === current) return undefined;

  const [before, after] = [pathTo(exchangees, current), pathTo(exchangees, follows)];
  const changes = (exchange: Exchange) => before.has(exchange) !== after.has(exchange);
  // Old versions hang each housekeeping command on the same row.
  if (!exchangees.some((exchange) => exchange.hasPrompt && changes(exchange))) return undefined;
  const [dropped, restored] = [before, after].map((path) =>
    rangesOf(exchangees, (exchange) => path.has(exchange) && changes(exchange)),
  );
  return { dropped: dropped ?? [], ...(restored?.length && { restored }) };
}

function pathTo(exchangees: Exchange[], line: number): Set<Exchange> {
  const path = new Set<Exchange>();
  let wanted = line;
  for (const exchange of exchangees.toReversed()) {
    if (exchange.line !== wanted) continue;
    path.add(exchange);
    wanted = exchange.follows;
  }
  return path;
}

function rangesOf(exchangees: Exchange[], isIncluded: (exchange: Exchange) => boolean): [number, number][] {
  const ranges: [number, number][] = [];
  for (const [index, exchange] of exchangees.entries()) {
    const [next, last] = [exchangees[index + 1], ranges.at(-1)];
    if (!next || !isIncluded(exchange)) continue;
    if (last?.[1] === exchange.line - 1) last[1] = next.line - 1;
    else ranges.push([exchange.line, next.line - 1]);
  }
  return ranges;
}
