// Which folder's `settings.local.json` Claude Code shares across a git repository.
import callbackFs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import type { SideFiles } from "../shared/side-files";

const lstat = promisify(callbackFs.lstat);
/** A folder that cannot be entered is reported by the read of the settings below it. */
const entryAt = (file: string) => lstat(file).catch(() => undefined);
const trimmed = (text: string) => text.trim();

/** The main checkout if `folder` is a linked worktree, and otherwise `folder` itself, as for a submodule. */
async function mainCheckout(files: SideFiles, folder: string): Promise<string | undefined> {
  const link = await files.read(path.join(folder, ".git"), trimmed);
  if (!link?.startsWith("gitdir:")) return folder;
  const gitDir = path.resolve(folder, link.slice("gitdir:".length).trim());
  const common = await files.read(path.join(gitDir, "commondir"), trimmed);
  if (common === undefined) return folder;
  const commonDir = path.resolve(gitDir, common);
  // A bare repository has no checkout.
  return path.basename(commonDir) === ".git" ? path.dirname(commonDir) : undefined;
}

async function repositoryRoot(files: SideFiles, folder: string): Promise<string | undefined> {
  const entry = await entryAt(path.join(folder, ".git"));
  if (entry) return entry.isFile() ? mainCheckout(files, folder) : folder;
  const parent = path.dirname(folder);
  return parent === folder ? undefined : repositoryRoot(files, parent);
}

/** The root of the repository around `cwd`. The agent passes over one that is the user's home, or not theirs. */
export async function sharedRoot(files: SideFiles, cwd: string, userHome: string): Promise<string | undefined> {
  // Windows has no user ids, and there the agent keeps to `cwd`.
  const user = process.geteuid?.();
  if (user === undefined) return undefined;
  const root = await repositoryRoot(files, path.resolve(cwd));
  if (root === undefined || root === path.resolve(userHome)) return undefined;
  const entries = await Promise.all([".", ".git", ".claude"].map((name) => entryAt(path.join(root, name))));
  return entries.every((entry) => entry?.uid === user) ? root : undefined;
}
