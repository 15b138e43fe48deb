import fs from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import envPaths from "env-paths";
import { ifGone } from "./errors";
import { expandFolder, isWithin } from "./paths";
import { writeWhole } from "./write-whole";

const NAME = "context-ring";
/**
 * The folders that cannot be rebuilt. In them, files with the same name have the same content, so they can be merged.
 */
const USERS_DATA = [path.join("usage", "ledger.v1"), "seen"];

type Variables = Record<string, string | undefined>;

/** A snap points `XDG_DATA_HOME` into a folder of each revision's own, which the CLI does not see and snapd deletes. */
function snapFolders({ XDG_DATA_HOME, SNAP_USER_DATA }: Variables) {
  if (!XDG_DATA_HOME || !SNAP_USER_DATA || !isWithin(XDG_DATA_HOME, SNAP_USER_DATA)) return undefined;
  return { revisions: path.dirname(SNAP_USER_DATA), dataHome: path.relative(SNAP_USER_DATA, XDG_DATA_HOME) };
}

/** The per-user folder that every window, editor and the CLI share. */
export function stateFolder(named = process.env["CONTEXT_RING_STATE_DIR"]): string {
  if (named) return expandFolder(named, os.homedir());
  if (!snapFolders(process.env)) return envPaths(NAME, { suffix: "" }).data;
  const { XDG_DATA_HOME_VSCODE_SNAP_ORIG: dataHome, SNAP_REAL_HOME: home = os.homedir() } = process.env;
  return path.join(dataHome || path.join(home, ".local", "share"), NAME);
}

/** Moves the user's data out of the state folders that were made inside a snap's revisions. */
export async function takeOverSnapData(stateDir: string, variables: Variables): Promise<void> {
  const snap = snapFolders(variables);
  if (!snap) return;
  for (const revision of (await fs.readdir(snap.revisions).catch(ifGone)) ?? []) {
    for (const folder of USERS_DATA) {
      const [from, to] = [
        path.join(snap.revisions, revision, snap.dataHome, NAME, folder),
        path.join(stateDir, folder),
      ];
      for (const name of (await fs.readdir(from).catch(ifGone)) ?? []) {
        // Another window may be moving the same file.
        const content = await fs.readFile(path.join(from, name)).catch(ifGone);
        if (!content) continue;
        await fs.mkdir(to, { recursive: true, mode: 0o700 });
        await writeWhole(path.join(to, name), content, { flush: true });
        await fs.rm(path.join(from, name), { force: true });
      }
    }
  }
}
