// A transcript can take up from another without copying it. Until its first reply its figure is that one's, which is
// worked out once and saved with its entry.

import { type Facts, needsBase } from "../model/facts";
import type { Entry } from "./entry";

const MAX_DEPTH = 32;

export interface Bases {
  /** The unit with this id, unless it is missing or known to be unreadable. */
  find(fileId: string): string | undefined;
  /** Its facts at that point. Undefined if it cannot be read. */
  read(unit: string, end: number): Promise<Facts | undefined>;
}

/** Whether the bases that were found last time are still there, and those that were missing still are not. */
export const hasCurrentBases = ({ bases }: Entry, find: Bases["find"]): boolean =>
  bases?.every(({ fileId, isFound }) => isFound === (find(fileId) !== undefined)) ?? false;

export async function withInherited(entry: Entry, { find, read }: Bases): Promise<Entry> {
  const bases: NonNullable<Entry["bases"]> = [];
  let { facts } = entry;
  while (facts.base && needsBase(facts) && bases.length < MAX_DEPTH) {
    const { fileId, end } = facts.base;
    const unit = find(fileId);
    const found = unit === undefined ? undefined : await read(unit, end);
    bases.push({ fileId, isFound: found !== undefined });
    if (!found) break;
    facts = found;
  }
  return { ...entry, bases, inherited: facts === entry.facts ? undefined : facts };
}
