// A project is a repository: its subfolders and worktrees belong to it. Any other folder is a project by itself.
import fs from "node:fs/promises";
import path from "node:path";
import { MINUTE, SECOND } from "../model/time";
import { shortHash } from "../system/checksum";
import { isGone } from "../system/errors";
import { localPath, plainPath } from "../system/paths";
import { waitAtMost } from "../system/waiting";
import { writeWhole } from "../system/write-whole";
import type { Steps } from "./steps";

const WAIT_MS = 2 * SECOND;
const RETRY_MS = MINUTE;
/** The usual places for a repository's worktrees inside it. */
const INNER_WORKTREES = /[\\/](\.claude[\\/]worktrees|\.worktrees)$/;

export interface Location {
  /** Every way of naming the folder: as given, with links resolved, and its twin in the main worktree. */
  names: string[];
  project: string;
  inWorktree?: boolean;
  state?: "inRepository" | "gone";
}

/** Old sessions name folders that are closed to us, or on another machine. Such a folder is just itself. */
const orNothing = () => undefined;
const textOf = (file: string) => fs.readFile(file, "utf8").catch(orNothing);

/** The top of the working tree that holds a folder, and the top of that repository's main working tree. */
export async function repositoryOf(folder: string): Promise<{ top: string; main: string } | undefined> {
  const marker = path.join(folder, ".git");
  const stat = await fs.stat(marker).catch(orNothing);
  if (!stat) return folder === path.dirname(folder) ? undefined : repositoryOf(path.dirname(folder));
  const link = stat.isFile() ? await fs.readFile(marker, "utf8") : "";
  const [, common] = /^gitdir: (.+)[\\/]worktrees[\\/][^\\/]+$/.exec(link.trim()) ?? [];
  if (!common) return { top: folder, main: folder };
  const gitDir = path.resolve(folder, common);
  return { top: folder, main: path.basename(gitDir) === ".git" ? path.dirname(gitDir) : gitDir };
}

/** Git lists a deleted worktree until it is pruned. */
async function worktreesOf(main: string): Promise<string[]> {
  const records = path.join(main, ".git", "worktrees");
  const found: string[] = [];
  for (const name of (await fs.readdir(records).catch(orNothing)) ?? []) {
    const marker = await textOf(path.join(records, name, "gitdir"));
    if (marker) found.push(path.dirname(path.resolve(records, name, marker.trim())));
  }
  return found;
}

/** Tells which project a folder belongs to. It saves each answer that deleting the folder would take away. */
export class Projects {
  readonly #lookups = new Map<string, { location: Promise<Location | undefined>; failedAt?: number }>();
  readonly #worktreesSaved = new Map<string, Promise<void>>();
  readonly #formerProjects = new WeakMap<Location, Promise<string | undefined>>();
  readonly #savedIn: string;

  /** `onLateAnswer` says that a slow folder has answered, after it was taken for a project by itself. */
  constructor(
    private readonly engine: { host: { stateDir: string; userHome: string }; steps: Pick<Steps, "attempt"> },
    private readonly onLateAnswer = () => {},
  ) {
    this.#savedIn = path.join(engine.host.stateDir, "projects");
  }

  /** A transcript can name any folder, and resolving a UNC path is a network request, so that needs `isTrusted`. */
  async locate(given: string, isTrusted = false): Promise<Location> {
    const folder = plainPath(given);
    const location = isTrusted || localPath(folder) ? await this.#lookUp(folder) : undefined;
    if (location?.state !== "gone") return location ?? { names: [folder], project: folder };
    if (!this.#formerProjects.has(location)) this.#formerProjects.set(location, this.#formerProject(folder));
    return { ...location, project: (await this.#formerProjects.get(location)) ?? folder };
  }

  /** By folder. The folders that exist are asked first, since their repositories may list those that are gone. */
  async ofAll(folders: Set<string>): Promise<Map<string, string>> {
    const projects = new Map<string, string>();
    await Promise.all([...folders].map((folder) => localPath(folder) && this.#lookUp(plainPath(folder))));
    await Promise.all([...folders].map(async (folder) => projects.set(folder, (await this.locate(folder)).project)));
    return projects;
  }

  async forget(): Promise<void> {
    await fs.rm(this.#savedIn, { recursive: true, force: true, maxRetries: 3 });
    this.#lookups.clear();
    this.#worktreesSaved.clear();
  }

  /** A lookup that hangs is waited for once, and is not begun again: each would tie up one of Node's four file threads. */
  #lookUp(folder: string): Promise<Location | undefined> {
    const known = this.#lookups.get(folder);
    if (known && Math.abs(Date.now() - (known.failedAt ?? Date.now())) < RETRY_MS) return known.location;

    const answer = this.#find(folder).catch((error): Location | undefined =>
      isGone(error) ? { names: [folder], project: folder, state: "gone" } : undefined,
    );
    const inTime = waitAtMost(WAIT_MS, answer);
    this.#lookups.set(folder, { location: inTime });
    void Promise.all([answer, inTime]).then(([location, early]) => {
      const isFound = location && location.state !== "gone";
      this.#lookups.set(folder, isFound ? { location: answer } : { location: answer, failedAt: Date.now() });
      if (isFound && !early) this.onLateAnswer();
    });
    return inTime;
  }

  async #find(folder: string): Promise<Location> {
    const real = await fs.realpath(folder);
    const repository = await repositoryOf(real);
    if (!repository) return { names: [folder, real], project: real };
    const { top, main } = repository;
    if (!this.#worktreesSaved.has(main))
      this.#worktreesSaved.set(
        main,
        worktreesOf(main).then((tops) => this.#save(tops, main)),
      );
    await Promise.all([this.#worktreesSaved.get(main), this.#save([folder], main)]);
    const twin = path.join(main, path.relative(top, real));
    return { names: [folder, real, twin], project: main, inWorktree: top !== main, state: "inRepository" };
  }

  /** What was saved for a deleted folder or for one above it, else the repository that is around it now. */
  async #formerProject(folder: string): Promise<string | undefined> {
    const saved = await textOf(this.#fileOf(folder));
    const parent = path.dirname(folder);
    if (saved || parent === folder) return saved;
    if (INNER_WORKTREES.test(folder)) return (await this.locate(folder.replace(INNER_WORKTREES, ""))).project;
    const around = await this.#lookUp(parent);
    if (around?.state === "gone") return this.#formerProject(parent);
    // A home that is a repository of dotfiles did not hold the projects that were once below it.
    return around?.state && around.project !== this.engine.host.userHome ? around.project : undefined;
  }

  /** One file for each folder, so that processes need no lock. */
  #fileOf(folder: string): string {
    return path.join(this.#savedIn, shortHash(folder));
  }

  async #save(folders: string[], project: string): Promise<void> {
    for (const folder of folders) {
      if (((await textOf(this.#fileOf(folder))) ?? folder) === project) continue;
      await this.engine.steps.attempt("Saving a folder's project", async () => {
        await fs.mkdir(this.#savedIn, { recursive: true, mode: 0o700 });
        await writeWhole(this.#fileOf(folder), project);
      });
    }
  }
}
