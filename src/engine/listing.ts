import type { Root } from "./root";

/**
 * `fresh` reads what is new and saves it, `unsaved` only reads it, and `cached` only checks the saved index.
 * `live` reads only what may be live, saves no index, and lists only the live sessions.
 */
export type ListMode = "fresh" | "unsaved" | "cached" | "live";

/** One look at a root, for a process that does not follow it. Its sessions end up in the table. */
export async function listRoot(root: Root, mode: ListMode): Promise<void> {
  const { index, rescanner } = root;
  await root.open();
  let isWithheld = (_id: string) => false;
  if (mode === "live") {
    const units = [...root.unitsOf(root.heldIds), ...(await root.recentUnits())];
    await index.follow(units);
    const ids = new Set([...root.heldIds, ...units.flatMap((unit) => index.catalog.mainIdAt(unit) ?? [])]);
    isWithheld = (id) => !ids.has(id);
  } else if (mode === "cached" && rescanner.saved !== "older") {
    await root.probe([...new Set([...root.unitsOf(root.heldIds), ...index.catalog.readPaths()])]);
  } else if ((await root.catchUp({ usesThisThread: true, saves: mode === "fresh" })) > 0) {
    // Reading can take a while, and a session that began meanwhile must not be called dead.
    await root.findWriters();
  }
  if (mode === "fresh") await root.tidy();
  await root.usage.all.settle();
  for await (const _ of root.publish(isWithheld));
  await root.sampleChildren("overdue");
  for await (const _ of root.publish(isWithheld));
}
