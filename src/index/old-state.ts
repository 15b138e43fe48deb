// Removes what was saved for roots that are long gone. It removes only files that it knows.
import fs from "node:fs/promises";
import path from "node:path";
import { DAY } from "../model/time";
import { errorCode, ifGone } from "../system/errors";
import { INDEX_NAME, LAST_RESCAN_NAME, OLDER_INDEX_NAMES, rootsFolder } from "./store";

const KEEP_MS = 30 * DAY;
const KNOWN_FILES = [INDEX_NAME, ...OLDER_INDEX_NAMES, LAST_RESCAN_NAME];
const ROOT_FOLDER = /^[a-z]+-[\da-f]{16}$/;
const HEAD_BYTES = 8192;

async function isUnused(folder: string): Promise<boolean> {
  const stats = await Promise.all(KNOWN_FILES.map((name) => fs.stat(path.join(folder, name)).catch(ifGone)));
  const times = stats.flatMap((stat) => stat?.mtimeMs ?? []);
  return Date.now() - Math.max(...(times.length > 0 ? times : [(await fs.stat(folder)).mtimeMs])) > KEEP_MS;
}

/** False too if no index says which root it was. */
async function rootExists(folder: string): Promise<boolean> {
  const file = await fs.open(path.join(folder, INDEX_NAME)).catch(ifGone);
  const head = await file?.read({ buffer: Buffer.alloc(HEAD_BYTES) }).finally(() => file.close());
  const [, root] = /"root":("(?:[^"\\\0]|\\["\\u])*")/.exec(head?.buffer.toString() ?? "") ?? [];
  return root !== undefined && (await fs.stat(JSON.parse(root)).catch(ifGone)) !== undefined;
}

function ifInUse(error: unknown): void {
  if (!["ENOTEMPTY", "EEXIST", "ENOENT"].includes(errorCode(error) ?? "")) throw error;
}

/** `inUse` holds the state folders of the roots that this process has. */
export async function removeOldRoots(stateDir: string, inUse: string[]): Promise<void> {
  const names = (await fs.readdir(rootsFolder(stateDir)).catch(ifGone)) ?? [];
  for (const folder of names
    .filter((name) => ROOT_FOLDER.test(name))
    .map((name) => path.join(rootsFolder(stateDir), name))) {
    if (inUse.includes(folder) || !(await isUnused(folder).catch(ifGone)) || (await rootExists(folder))) continue;
    // Taking the lock also clears what a killed holder left behind.
    const { acquireLock, stagingRoot } = await import("./lock");
    const lock = await acquireLock(folder);
    if (!lock) continue;
    await Promise.all(KNOWN_FILES.map((name) => fs.rm(path.join(folder, name), { force: true }))).finally(lock.release);
    for (const emptied of [stagingRoot(folder), folder]) await fs.rmdir(emptied).catch(ifInUse);
  }
}
