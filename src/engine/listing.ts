import type { Facts } from "../model/facts";
import { DAY } from "../model/time";
import { readLiveSessions } from "./live-listing";
import { type Root, type Shared, startRoot, tidyHome } from "./root";
import { loadUnsettled, saveUnsettled } from "./unsettled";

/**
 * `fresh` reads what is new and saves it, `unsaved` only reads it, and `cached` only checks the saved index.
 * `recent` is `fresh`, but lists only the sessions that are held, were active in the last week or lack some usage.
 * `live` reads only what may be live or need the user, saves no index, and lists only such sessions.
 */
export type ListMode = "fresh" | "recent" | "unsaved" | "cached" | "live";

export const savesIndex = (mode: ListMode): boolean => mode === "fresh" || mode === "recent";
export const writesState = (mode: ListMode): boolean => savesIndex(mode) || mode === "live";

/** Assembling a session finds its plan limits, and the reason why any of its usage is missing. */
const isRecentOrLacksUsage = ({ lastRecordAt, repliesWithoutUsage }: Facts) =>
  Date.now() - (lastRecordAt ?? 0) < 7 * DAY || repliesWithoutUsage > 0;

/** Returns the ids of the sessions to list, or undefined for all. */
async function read(root: Root, mode: ListMode): Promise<Set<string> | undefined> {
  const { catalog, writers, scanner } = root;
  await startRoot(root);
  if (mode === "cached")
    await scanner.probe([...new Set([...catalog.unitsOf(writers.heldIds), ...catalog.readPaths()])]);
  // Reading can take a while, and a session that began meanwhile must not be called dead.
  else if ((await scanner.catchUp({ usesThisThread: true, saves: savesIndex(mode) })) > 0) await writers.find();
  if (mode !== "recent") return undefined;
  const recent = catalog.all().filter(({ facts }) => isRecentOrLacksUsage(facts));
  return new Set([...writers.heldIds, ...recent.flatMap(({ path }) => catalog.mainIdAt(path) ?? [])]);
}

/** One look at each root, for a process that does not follow them. Their sessions end up in the table. */
export async function listRoots(roots: Root[], mode: ListMode, shared: Shared): Promise<void> {
  const finishes = await Promise.all(roots.map((root) => listRoot(root, mode, shared)));
  await Promise.all(finishes.map((finish) => finish()));
}

/** Returns its last step, which waits for all roots: what one holds can change how another's sessions are judged. */
async function listRoot(root: Root, mode: ListMode, { host, features }: Shared): Promise<() => Promise<void>> {
  const { home, index, publisher } = root;
  const listedAt = Date.now();
  const unsettled = writesState(mode) ? await loadUnsettled(root, host.stateDir) : undefined;
  const newsSince = () => Math.min(listedAt, ...features.flatMap((feature) => feature.newsSince?.() ?? []));
  const ids = mode === "live" ? await readLiveSessions(root, unsettled, newsSince) : await read(root, mode);
  const isWanted = (id: string) => ids?.has(id) ?? true;
  if (writesState(mode)) await tidyHome(root);
  await index.sink?.settle();
  await publisher.publish(isWanted);
  if (
    mode === "live" &&
    [...publisher.sessions.values()].some(({ session }) => session.context.windowSource === "guess")
  ) {
    // What the agent reported for a session that has ended may correct the guess.
    const reporting = new Set(home.reportingIds?.());
    publisher.markChanged(reporting);
    await publisher.publish((id) => reporting.has(id));
  }
  await publisher.sampleChildren("overdue");
  return async () => {
    await publisher.publish(isWanted);
    if (writesState(mode)) await saveUnsettled(root, host.stateDir, listedAt, unsettled);
  };
}
