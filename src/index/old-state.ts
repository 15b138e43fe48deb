// Removes what was saved for roots that are long gone, and by releases that are no longer run. Only known names go.
import fs from "node:fs/promises";
import path from "node:path";
import { DAY } from "../model/time";
import { errorCode, ifGone } from "../system/errors";
import { INDEX_FORMAT } from "./entry";
import { decodeHead, HEAD_NAME, LAST_RESCAN_NAME, rootsFolder } from "./store";

const KEEP_MS = 30 * DAY;
const ROOT_FOLDER = /^[a-z]+-[\da-f]{16}$/;

const formatOf = (name: string) => Number(/^index\.v(\d+)/.exec(name)?.[1]);

async function areUnused(folder: string, names: string[]): Promise<boolean> {
  const stats = await Promise.all(names.map((name) => fs.stat(path.join(folder, name)).catch(ifGone)));
  return stats.every((stat) => !stat || Date.now() - stat.mtimeMs > KEEP_MS);
}

/** False too if no index says which root it was. */
async function rootExists(folder: string): Promise<boolean> {
  const file = await fs.readFile(path.join(folder, HEAD_NAME)).catch(ifGone);
  const root = file && decodeHead(file)?.root;
  return root !== undefined && (await fs.stat(root).catch(ifGone)) !== undefined;
}

function ifInUse(error: unknown): void {
  if (!["ENOTEMPTY", "EEXIST", "ENOENT"].includes(errorCode(error) ?? "")) throw error;
}

async function removeUnused(folder: string, isInUse: boolean): Promise<void> {
  const names = (await fs.readdir(folder).catch(ifGone)) ?? [];
  const known = names.filter((name) => name === LAST_RESCAN_NAME || formatOf(name) <= INDEX_FORMAT);
  const isAbandoned =
    !isInUse && (await areUnused(folder, known.length > 0 ? known : ["."])) && !(await rootExists(folder));
  const unused = isAbandoned ? known : known.filter((name) => formatOf(name) < INDEX_FORMAT);
  if (!isAbandoned && (unused.length === 0 || !(await areUnused(folder, unused)))) return;
  // Taking the lock also clears what a killed holder left behind.
  const { acquireLock, stagingRoot } = await import("../system/lock");
  const lock = await acquireLock(folder);
  if (!lock) return;
  const removals = unused.map((name) => fs.rm(path.join(folder, name), { recursive: true, force: true }));
  await Promise.all(removals).finally(lock.release);
  if (isAbandoned) for (const emptied of [stagingRoot(folder), folder]) await fs.rmdir(emptied).catch(ifInUse);
}

/** `inUse` holds the state folders of the roots that this process has. */
export async function removeOldIndexes(stateDir: string, inUse: string[]): Promise<void> {
  const names = (await fs.readdir(rootsFolder(stateDir)).catch(ifGone)) ?? [];
  for (const name of names.filter((name) => ROOT_FOLDER.test(name))) {
    const folder = path.join(rootsFolder(stateDir), name);
    await removeUnused(folder, inUse.includes(folder));
  }
}
