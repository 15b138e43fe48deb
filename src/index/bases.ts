import type { Base } from "../transcripts/event-follower";
import type { Catalog } from "./catalog";

/** Oldest first, as far back as they are still there. */
export function basesOf(transcript: string, catalog: Catalog): Base[] {
  const bases: Base[] = [];
  for (let base = catalog.get(transcript)?.facts.base; base; ) {
    const entry = catalog.withFileId(base.fileId);
    if (!entry || entry.path === transcript || bases.some(({ unit }) => unit === entry.path)) break;
    bases.unshift({ unit: entry.path, end: base.end });
    base = entry.facts.base;
  }
  return bases;
}
