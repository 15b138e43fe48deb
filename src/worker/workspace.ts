import fs from "node:fs/promises";
import path from "node:path";
import type { PlacedSession } from "../model/places";
import type { Session } from "../model/session";
import { MINUTE, SECOND } from "../model/time";
import { isWithin, localPath, plainPath } from "../system/paths";
import { waitAtMost } from "../system/waiting";

const WAIT_MS = 2 * SECOND;
const RETRY_MS = MINUTE;

interface Location {
  /** Every way of naming the folder: as given, with links resolved, and its twin in the main worktree. */
  names: string[];
  project: string;
  inWorktree?: boolean;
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
  return { names: [folder, real, twin], project: repository.main, inWorktree: repository.top !== repository.main };
}

/** Tells which project a session belongs to, and whether that is this window's. */
export class Workspace {
  readonly #lookups = new Map<string, { location: Promise<Location | undefined>; failedAt?: number }>();

  /** `onLateAnswer` says that sessions were placed without a slow folder's answer, and should be placed again. */
  constructor(
    readonly folders: string[],
    private readonly onLateAnswer = () => {},
  ) {}

  async place(session: Session): Promise<PlacedSession> {
    if (session.cwd === null) return { ...session, project: null, inWorktree: false, inWorkspace: false };
    const [location, ...own] = await Promise.all([
      this.#locate(plainPath(session.cwd)),
      ...this.folders.map((folder) => this.#locate(plainPath(folder))),
    ]);
    const inWorkspace = own.some(({ names }) =>
      names.some((parent) => location.names.some((name) => isWithin(name, parent))),
    );
    const { project, inWorktree = false } = location;
    return { ...session, project, inWorktree, inWorkspace: inWorkspace && path.isAbsolute(session.cwd) };
  }

  async #locate(folder: string): Promise<Location> {
    // A transcript can name any folder, and resolving a UNC path would be a network request.
    const mayResolve = localPath(folder) !== undefined || this.folders.some((own) => plainPath(own) === folder);
    return (mayResolve ? await this.#lookUp(folder) : undefined) ?? { names: [folder], project: folder };
  }

  /** A lookup that hangs is waited for once, and is not begun again: each would tie up one of Node's four file threads. */
  #lookUp(folder: string): Promise<Location | undefined> {
    const known = this.#lookups.get(folder);
    if (known && Math.abs(Date.now() - (known.failedAt ?? Date.now())) < RETRY_MS) return known.location;

    const answer = locate(folder).catch(orNothing);
    const inTime = waitAtMost(WAIT_MS, answer);
    this.#lookups.set(folder, { location: inTime });
    void Promise.all([answer, inTime]).then(([location, early]) => {
      this.#lookups.set(folder, location ? { location: answer } : { location: answer, failedAt: Date.now() });
      if (location && !early) this.onLateAnswer();
    });
    return inTime;
  }
}
