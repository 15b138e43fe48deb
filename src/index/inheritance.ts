// A transcript can take up from another without copying it. Until its first reply its figure is that one's, which is
// worked out once and saved with its entry.

import { needsBase } from "../model/facts";
import type { WorkControl } from "../system/watchdog";
import type { Catalog } from "./catalog";
import { type Entry, readEntry } from "./entry";
import type { Transcripts } from "./transcripts";

const MAX_DEPTH = 32;

/** Whether the bases that were found last time are still there, and those that were missing still are not. */
export const hasCurrentBases = ({ bases }: Entry, catalog: Catalog): boolean =>
  bases?.every(({ fileId, isFound }) => isFound === (catalog.withFileId(fileId) !== undefined)) ?? false;

export async function withInherited(
  entry: Entry,
  catalog: Catalog,
  transcripts: Transcripts,
  control: WorkControl,
): Promise<Entry> {
  const bases: NonNullable<Entry["bases"]> = [];
  let { facts } = entry;
  while (facts.base && needsBase(facts) && bases.length < MAX_DEPTH) {
    const { fileId, end } = facts.base;
    const unit = catalog.withFileId(fileId)?.path;
    bases.push({ fileId, isFound: unit !== undefined });
    if (unit === undefined) break;
    ({ facts } = await readEntry(transcripts, { unit, previous: undefined, build: 0 }, { ...control, end }));
  }
  return { ...entry, bases, inherited: facts === entry.facts ? undefined : facts };
}
