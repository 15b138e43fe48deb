import fs from "node:fs/promises";
import path from "node:path";
import { ifGone } from "./errors";

/** Removes the files of a folder that were last written more than `ageMs` ago. */
export async function removeOldFiles(folder: string, ageMs: number, isMeant = (_name: string) => true): Promise<void> {
  for (const name of ((await fs.readdir(folder).catch(ifGone)) ?? []).filter(isMeant)) {
    const stat = await fs.stat(path.join(folder, name)).catch(ifGone);
    if (stat && Date.now() - stat.mtimeMs > ageMs) await fs.rm(path.join(folder, name), { force: true });
  }
}
