// For a process that searches once. Listing a large history costs as much as scanning it, so the scan comes first,
// and if few transcripts may match, only their sessions are listed.

import type { Engine } from "../../engine/engine";
import type { Root } from "../../engine/root";
import { splitTranscript } from "../../model/embedded";
import { ruleOut } from "./prefilter";
import { targetsIn } from "./search";
import type { SearchQuery } from "./types";

/** Reading more transcripts than this from their beginning costs more than loading the index. */
const FEW = 32;

/** Lists at least the sessions in which the text may be. Returns units that are known not to hold it. */
export async function listForSearch(engine: Engine, text: string, tools = false): Promise<Set<string>> {
  await engine.findRoots();
  const ruledOut = new Set<string>();
  const candidates = await fewCandidates(engine, { text, tools }, ruledOut);
  for (const [root, units] of candidates ?? []) if (units.length > 0) await listSessionsOf(root, units);
  const listed = new Set([...targetsIn(engine)].map(({ unit }) => splitTranscript(unit).file));
  // The name of a transcript does not always tell whose it is.
  const isEnough = candidates && [...candidates.values()].flat().every((unit) => listed.has(unit));
  if (!isEnough) await engine.list("fresh");
  return ruledOut;
}

/** Undefined if there are many, or if a folder cannot be read, which a whole listing will name. */
async function fewCandidates(engine: Engine, query: Pick<SearchQuery, "text" | "tools">, ruledOut: Set<string>) {
  const candidates = new Map<Root, string[]>();
  let mostCandidates = FEW;
  for (const root of engine.roots) {
    const { units, problems } = await root.transcripts.source.list(() => {});
    for (const unit of await ruleOut(root, { ...query, units, mostCandidates }, engine.host.readerScript))
      ruledOut.add(unit);
    const own = units.filter((unit) => !ruledOut.has(unit));
    candidates.set(root, own);
    mostCandidates -= own.length;
    if (mostCandidates < 0 || problems.length > 0) return undefined;
  }
  return candidates;
}

async function listSessionsOf(root: Root, units: string[]): Promise<void> {
  const { index, catalog, writers, publisher } = root;
  await Promise.all([index.list(), writers.find()]);
  // What a transcript holds can name more that bear on its session: a parent, or where the conversation went on.
  const related = new Set(units);
  const ids = new Set<string>();
  for (let size = 0; size < related.size; ) {
    size = related.size;
    await index.follow([...related]);
    for (const unit of [...related]) {
      const { id = null, parentId, continuedIn = null } = catalog.get(unit)?.facts ?? {};
      const lineage = id === null ? [] : catalog.lineageOf(id, parentId);
      for (const each of continuedIn === null ? lineage : [...lineage, continuedIn]) {
        ids.add(each);
        for (const { path } of catalog.withId(each)) related.add(path);
      }
    }
  }
  await publisher.publish((id) => ids.has(id));
}
