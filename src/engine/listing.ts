import type { Facts } from "../model/facts";
import { DAY } from "../model/time";
import { readLiveSessions } from "./live-listing";
import { type Root, startRoot, tidyHome } from "./root";

/**
 * `fresh` reads what is new and saves it, `unsaved` only reads it, and `cached` only checks the saved index.
 * `recent` is `fresh`, but lists only the sessions that are held, were active in the last week or lack some usage.
 * `live` reads only what may be live, saves no index, and lists only the live sessions.
 */
export type ListMode = "fresh" | "recent" | "unsaved" | "cached" | "live";

export const savesIndex = (mode: ListMode): boolean => mode === "fresh" || mode === "recent";
export const writesState = (mode: ListMode): boolean => savesIndex(mode) || mode === "live";

/** Assembling a session finds its plan limits, and the reason why any of its usage is missing. */
const isRecentOrLacksUsage = ({ lastRecordAt, repliesWithoutUsage }: Facts) =>
  Date.now() - (lastRecordAt ?? 0) < 7 * DAY || repliesWithoutUsage > 0;

/** Returns the ids of the sessions to list, or undefined for all. */
async function read(root: Root, mode: ListMode): Promise<Set<string> | undefined> {
  if (mode === "live") return readLiveSessions(root);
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

/** One look at a root, for a process that does not follow it. Its sessions end up in the table. */
export async function listRoot(root: Root, mode: ListMode): Promise<void> {
  const { home, index, publisher } = root;
  const ids = await read(root, mode);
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
  await publisher.publish(isWanted);
}
