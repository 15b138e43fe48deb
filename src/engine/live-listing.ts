// Finds the sessions that may be live or need the user, at a cost that does not grow with the history.
import { RECENT_TRANSCRIPTS } from "../index/saved-index";
import { unreadWrites } from "../index/unread-writes";
import { RECENT_MS } from "../model/liveness";
import { observationKey } from "../model/observations";
import type { Root } from "./root";
import type { Unsettled } from "./unsettled";

/** Loads and reads only the sessions that are held, were unsettled, or have been written since. Returns their ids. */
export async function readLiveSessions(
  root: Root,
  unsettled: Unsettled | undefined,
  newsSince: () => number,
): Promise<Set<string>> {
  const { index, store, saved, catalog, transcripts, writers, steps } = root;
  await Promise.all([steps.attempt("Loading the index", () => saved.loadHead()), writers.find()]);
  catalog.loadMissing = (id) => saved.loadSession(id);
  const ids = new Set(writers.heldIds);
  const writtenSince = Math.max(Math.min(unsettled?.listedAt ?? 0, Date.now()), newsSince()) - RECENT_MS;
  const lately = new Map(saved.head?.recent);
  const units = await writtenLately(root, [...lately.keys()], writtenSince);
  if (units.length >= RECENT_TRANSCRIPTS && Date.now() - writtenSince > 2 * RECENT_MS) {
    // More has been written since the last listing than the head names.
    await saved.loadShards(store.shardNames);
    const more = catalog
      .all()
      .filter(({ path, facts }) => (facts.lastRecordAt ?? 0) > writtenSince && !lately.has(path));
    units.push(...more.map(({ path }) => path));
  }
  for (const unit of units) ids.add(lately.get(unit) ?? catalog.mainIdAt(unit) ?? "");
  for (const [unit, id] of unsettled?.units ?? []) {
    units.push(unit);
    ids.add(id);
  }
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
      writtenSince,
    )),
  );
  const mainIdIn = (unit: string) => {
    const { id, parentId } = transcripts.identify(unit);
    return parentId ?? id ?? undefined;
  };
  for (const id of units.flatMap((unit) => mainIdIn(unit) ?? [])) ids.add(id);
  for (const id of ids) saved.loadSession(id);
  index.addUnread([...units, ...listing.units.filter((unit) => ids.has(mainIdIn(unit) ?? ""))]);

  // Until the ledger has been counted, every transcript passes for one whose usage is in it.
  await index.sink?.settle();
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

/** By default, those whose sessions may be live, though no process is known to hold them. */
export async function writtenLately(
  { transcripts }: Root,
  units: string[],
  since = Date.now() - RECENT_MS,
): Promise<string[]> {
  const stamps = await transcripts.source.stamps(units, () => {});
  return [...stamps].flatMap(([unit, stamp]) => (stamp !== "gone" && stamp.modifiedAt > since ? unit : []));
}
