// Finds the sessions that may be live, at a cost that does not grow with the history.
import { unreadWrites } from "../index/unread-writes";
import { RECENT_MS } from "../model/liveness";
import { observationKey } from "../model/observations";
import type { Root } from "./root";

/** Loads and reads only what the held sessions and the recently written ones need. Returns their ids. */
export async function readLiveSessions(root: Root): Promise<Set<string>> {
  const { index, store, saved, catalog, transcripts, writers, steps } = root;
  await Promise.all([steps.attempt("Loading the index", () => saved.loadHead()), writers.find()]);
  catalog.loadMissing = (id) => saved.loadSession(id);
  const ids = new Set(writers.heldIds);
  const lately = new Map(saved.head?.recent);
  const units = await writtenLately(root, [...lately.keys()]);
  for (const unit of units) ids.add(lately.get(unit) ?? "");
  for (const id of ids) saved.loadSession(id);

  // Where every writer is known, an old transcript that none holds cannot be live, and only new files are news.
  const since = writers.seesAll && saved.isComplete ? saved.head?.folders : undefined;
  const listing = await transcripts.source.list(() => {}, since && { since, near: catalog.unitsOf(ids) });
  index.problems.setListing(listing.problems);
  index.problems.setUnreadWrites(
    await unreadWrites(transcripts.source, listing.clues ?? [], () => [
      ...lately.keys(),
      ...catalog.unitsOf(ids),
      ...listing.units,
    ]),
  );
  units.push(
    ...(await writtenLately(
      root,
      listing.units.filter((unit) => !lately.has(unit)),
    )),
  );
  const mainIdIn = (unit: string) => {
    const { id, parentId } = transcripts.identify(unit);
    return parentId ?? id ?? undefined;
  };
  for (const id of units.flatMap((unit) => mainIdIn(unit) ?? [])) ids.add(id);
  for (const id of ids) saved.loadSession(id);
  index.addUnread([...units, ...listing.units.filter((unit) => ids.has(mainIdIn(unit) ?? ""))]);

  await index.follow([...new Set([...units, ...catalog.unitsOf(ids)])]);
  await index.dropMissing();
  if (catalog.inheriting.size > 0) {
    // A fork's base can be any transcript.
    await saved.loadShards(store.shardNames);
    await index.list();
    await index.updateInherited();
  }
  for (const id of units.flatMap((unit) => catalog.mainIdAt(unit) ?? [])) ids.add(id);
  for (const id of ids) saved.loadSession(id);
  for (const { facts } of catalog.all()) saved.loadObservations(observationKey(facts));
  return ids;
}

/** Their sessions may be live, though no process is known to hold them. */
export async function writtenLately({ transcripts }: Root, units: string[]): Promise<string[]> {
  const stamps = await transcripts.source.stamps(units, () => {});
  return [...stamps].flatMap(([unit, stamp]) =>
    stamp !== "gone" && Date.now() - stamp.modifiedAt < RECENT_MS ? unit : [],
  );
}
