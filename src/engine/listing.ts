import type { Facts } from "../model/facts";
import { DAY } from "../model/time";
import { readLiveSessions } from "./live-listing";
import type { Root } from "./root";

/**
 * `fresh` reads what is new and saves it, `unsaved` only reads it, and `cached` only checks the saved index.
 * `recent` is `fresh`, but lists only the sessions that are held, were active in the last week or lack some usage.
 * `live` reads only what may be live, saves no index, and lists only the live sessions.
 */
export type ListMode = "fresh" | "recent" | "unsaved" | "cached" | "live";

export const isSaving = (mode: ListMode): boolean => mode === "fresh" || mode === "recent";

/** Passes every session but the held ones, and those that these transcripts belong to. */
function allBut({ heldIds, index }: Root, units: string[]): (id: string) => boolean {
  const ids = new Set([...heldIds, ...units.flatMap((unit) => index.catalog.mainIdAt(unit) ?? [])]);
  return (id) => !ids.has(id);
}

/** Assembling a session finds its plan limits, and the reason why any of its usage is missing. */
const bearsOnUsageReport = ({ lastRecordAt, repliesWithoutUsage }: Facts) =>
  Date.now() - (lastRecordAt ?? 0) < 7 * DAY || repliesWithoutUsage > 0;

/** One look at a root, for a process that does not follow it. Its sessions end up in the table. */
export async function listRoot(root: Root, mode: ListMode): Promise<void> {
  const { index } = root;
  if (mode !== "live") await root.open();
  let isWithheld = (_id: string) => false;
  if (mode === "live") {
    const ids = await readLiveSessions(root);
    isWithheld = (id) => !ids.has(id);
  } else if (mode === "cached") {
    await root.probe([...new Set([...root.unitsOf(root.heldIds), ...index.catalog.readPaths()])]);
  } else if ((await root.catchUp({ usesThisThread: true, saves: isSaving(mode) })) > 0) {
    // Reading can take a while, and a session that began meanwhile must not be called dead.
    await root.findWriters();
  }
  if (mode === "recent") {
    const units = index.catalog.all().flatMap(({ path, facts }) => (bearsOnUsageReport(facts) ? path : []));
    isWithheld = allBut(root, units);
  }
  if (isSaving(mode) || mode === "live") await root.tidy();
  await root.usage.all.settle();
  for await (const _ of root.publish(isWithheld));
  if (mode === "live" && [...root.sessions.values()].some(({ session }) => session.context.windowSource === "guess")) {
    // What the agent reported for a session that has ended may correct the guess.
    const reporting = new Set(root.home.reportingIds?.());
    root.markChanged(reporting);
    for await (const _ of root.publish((id) => !reporting.has(id)));
  }
  await root.sampleChildren("overdue");
  for await (const _ of root.publish(isWithheld));
}
