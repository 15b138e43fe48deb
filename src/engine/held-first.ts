// Gets the running sessions on show before the rest of the history has been looked at.
import pLimit from "p-limit";
import type { Root } from "./root";

/** Reads share a thread, so with more of them side by side the first would end later, and the last no sooner. */
const SESSIONS_AT_ONCE = 3;

/** Finds the transcripts of the held sessions, and calls `read` for each session, those with least to read first. */
export async function heldFirst(root: Root, read: (id: string, units: string[]) => Promise<void>): Promise<void> {
  const { catalog, index, transcripts, writers } = root;
  const { heldIds } = writers;
  if (heldIds.size === 0) return;
  // The full listing that follows meets, and reports, the same problems.
  const { units } = await transcripts.source.list(() => {}, { since: {}, near: [], onlyIds: heldIds });
  index.addUnread(
    units.filter((unit) => {
      const { id, parentId } = transcripts.identify(unit);
      return Boolean(parentId) || heldIds.has(id ?? "");
    }),
  );

  const stamps = await transcripts.source.stamps(catalog.unitsOf(heldIds), () => {});
  const unreadBytes = (unit: string) => {
    const stamp = stamps.get(unit);
    return typeof stamp === "object" ? Math.abs(stamp.size - (catalog.get(unit)?.bookmark?.cursor.offset ?? 0)) : 0;
  };
  const sessions = [...heldIds].map((id) => {
    const own = catalog.unitsOf([id]);
    return { id, own, bytes: own.reduce((sum, unit) => sum + unreadBytes(unit), 0) };
  });
  sessions.sort((a, b) => a.bytes - b.bytes);
  await pLimit(SESSIONS_AT_ONCE).map(sessions, ({ id, own }) => read(id, own));
}
