// A transcript is a tree, since each row names its parent. A rewind writes nothing: it shows when the user's next row
// names a parent that is not the newest row.
import type { Rewind } from "../../model/conversation";

/** A rewind to before the oldest of these goes unnoticed. */
const MAX_STRETCHES = 2000;

/** The rows from one of the user's up to the next. Only there can the conversation branch. */
interface Stretch {
  line: number;
  /** The first line of the stretch that this one goes on from, or 0. */
  follows: number;
  /** The row that its first row names as parent, and its own last row. */
  parentId: string;
  lastId: string;
  hasPrompt: boolean;
}

export interface Branches {
  stretches: Stretch[];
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
  const current = branches.stretches.at(-1);
  if (current) current.lastId = id;
  branches.isLinked ||= parentId !== "";
}

/** For a row of the user's. Returns what leaves and re-enters the conversation with it, if any prompt does. */
export function beginStretch(
  branches: Branches,
  link: Link,
  hasPrompt: boolean,
): Pick<Rewind, "dropped" | "restored"> | undefined {
  const { stretches } = branches;
  const { id, parentId, line } = link;
  const current = stretches.at(-1)?.line ?? 0;
  const canBranch = parentId !== "" || branches.isLinked;
  const named = canBranch
    ? (stretches.findLast(({ lastId }) => lastId === parentId)?.line ??
      stretches.findLast((sibling) => sibling.parentId === parentId)?.follows)
    : undefined;
  const follows = named ?? current;
  if (stretches.push({ line, follows, parentId, lastId: id, hasPrompt }) > MAX_STRETCHES) stretches.shift();
  extendBranch(branches, link);
  if (follows === current) return undefined;

  const [before, after] = [pathTo(stretches, current), pathTo(stretches, follows)];
  const changes = (stretch: Stretch) => before.has(stretch) !== after.has(stretch);
  // Old versions hang each housekeeping command on the same row.
  if (!stretches.some((stretch) => stretch.hasPrompt && changes(stretch))) return undefined;
  const [dropped, restored] = [before, after].map((path) =>
    rangesOf(stretches, (stretch) => path.has(stretch) && changes(stretch)),
  );
  return { dropped: dropped ?? [], ...(restored?.length && { restored }) };
}

function pathTo(stretches: Stretch[], line: number): Set<Stretch> {
  const path = new Set<Stretch>();
  let wanted = line;
  for (const stretch of stretches.toReversed()) {
    if (stretch.line !== wanted) continue;
    path.add(stretch);
    wanted = stretch.follows;
  }
  return path;
}

function rangesOf(stretches: Stretch[], isIncluded: (stretch: Stretch) => boolean): [number, number][] {
  const ranges: [number, number][] = [];
  for (const [index, stretch] of stretches.entries()) {
    const [next, last] = [stretches[index + 1], ranges.at(-1)];
    if (!next || !isIncluded(stretch)) continue;
    if (last?.[1] === stretch.line - 1) last[1] = next.line - 1;
    else ranges.push([stretch.line, next.line - 1]);
  }
  return ranges;
}
