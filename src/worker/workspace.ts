import fs from "node:fs/promises";
import path from "node:path";
import type { PlacedSession } from "../model/relevance";
import type { Session } from "../model/session";
import { SECOND } from "../model/time";
import { withWatchdog } from "../system/watchdog";

interface Location {
  /** Every way of naming the folder: as given, with links resolved, and its twin in the main worktree. */
  names: string[];
  project: string;
}

export function isWithin(folder: string, parent: string, flavour: typeof path = path): boolean {
  const relative = flavour.relative(parent, folder);
  return relative.split(flavour.sep)[0] !== ".." && !flavour.isAbsolute(relative);
}

/** Old sessions name folders that are gone, closed to us or on another machine. Such a folder is just itself. */
const orNothing = () => undefined;

/** The top of the working tree that holds a folder, and the top of that repository's main working tree. */
async function repositoryOf(folder: string): Promise<{ top: string; main: string } | undefined> {
  const marker = path.join(folder, ".git");
  const stat = await fs.stat(marker).catch(orNothing);
  if (!stat) return folder === path.dirname(folder) ? undefined : repositoryOf(path.dirname(folder));
  const link = stat.isFile() ? await fs.readFile(marker, "utf8") : "";
  const [, common] = /^gitdir: (.+)[\\/]worktrees[\\/][^\\/]+$/.exec(link.trim()) ?? [];
  if (!common) return { top: folder, main: folder };
  const gitDir = path.resolve(folder, common);
  return { top: folder, main: path.basename(gitDir) === ".git" ? path.dirname(gitDir) : gitDir };
}

async function locate(folder: string): Promise<Location> {
  const real = await fs.realpath(folder);
  const repository = await repositoryOf(real);
  if (!repository) return { names: [folder, real], project: real };
  const twin = path.join(repository.main, path.relative(repository.top, real));
  return { names: [folder, real, twin], project: repository.main };
}

/** Tells which project a session belongs to, and whether that is this window's. */
export class Workspace {
  readonly #locations = new Map<string, Promise<Location>>();

  constructor(readonly folders: string[]) {}

  async place(session: Session): Promise<PlacedSession> {
    if (session.cwd === null) return { ...session, project: null, inWorkspace: false };
    const [location, ...own] = await Promise.all([
      this.#locate(session.cwd),
      ...this.folders.map((folder) => this.#locate(folder)),
    ]);
    const inWorkspace = own.some(({ names }) =>
      names.some((parent) => location.names.some((name) => isWithin(name, parent))),
    );
    return { ...session, project: location.project, inWorkspace: inWorkspace && path.isAbsolute(session.cwd) };
  }

  #locate(folder: string): Promise<Location> {
    const itself = { names: [folder], project: folder };
    // A transcript can name any folder, and resolving a UNC path would be a network request.
    const mayResolve = this.folders.includes(folder) || (path.isAbsolute(folder) && !/^[\\/]{2}/.test(folder));
    const location =
      this.#locations.get(folder) ??
      (mayResolve ? withWatchdog(2 * SECOND, () => locate(folder)).catch(() => itself) : Promise.resolve(itself));
    this.#locations.set(folder, location);
    return location;
  }
}
