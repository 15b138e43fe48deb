import fs from "node:fs/promises";
import path from "node:path";
import { type FSWatcher, watch as startWatching } from "chokidar";
import { errorMessage, type Problem, type ReportProblems } from "../model/problem";
import { errorCode } from "../system/errors";
import type { WatchPlan } from "./source";

export type WatcherState = "starting" | "watching" | "incomplete" | "failed";

export interface WatcherEvents {
  onFile(file: string): void;
  /** Something changed directly inside one of the folders that are watched without their subfolders. */
  onShallowFolder(folder: string): void;
  /** Changes made before this moment may have gone unreported. */
  onReady(): void;
}

/** Reports changes under one root. It is only ever a hint: the periodic check makes up for whatever it misses. */
export class Watcher {
  state: WatcherState = "starting";
  #watcher: FSWatcher | undefined;
  #watched: string | undefined;
  #isClosed = false;

  constructor(
    private readonly root: string,
    private readonly plan: WatchPlan,
    private readonly report: ReportProblems,
    private readonly events: WatcherEvents,
  ) {}

  /** Starts afresh if a folder has appeared, vanished or been replaced. A missing one would make chokidar watch its parent. */
  async watch(shallowFolders: string[]): Promise<void> {
    const wanted = [...this.plan.folders, ...shallowFolders];
    const stats = await Promise.allSettled(wanted.map((folder) => fs.stat(folder)));
    const present = wanted.flatMap((folder, index) => {
      const stat = stats[index];
      return stat?.status === "fulfilled" && stat.value.isDirectory()
        ? { folder, id: [stat.value.ino, stat.value.birthtimeMs] }
        : [];
    });
    const signature = JSON.stringify(present);
    if (signature === this.#watched) return;
    this.#watched = signature;
    await this.#watcher?.close();
    if (!this.#isClosed)
      this.#start(
        present.map(({ folder }) => folder),
        shallowFolders,
      );
  }

  /** Makes the next `watch` start afresh. */
  reset(): void {
    this.#watched = undefined;
  }

  #start(folders: string[], shallowFolders: string[]): void {
    const isShallow = (target: string) => shallowFolders.includes(target);
    this.report("watcher", []);
    this.state = folders.length > 0 ? "starting" : "watching";
    this.#watcher = startWatching(folders, {
      ignoreInitial: true,
      atomic: false,
      followSymlinks: true,
      ignored: (reported, stats) => {
        const target = path.normalize(reported);
        if (!stats || isShallow(target)) return false;
        if (stats.isDirectory()) return !this.plan.enters(target);
        return stats.isFile()
          ? !isShallow(path.dirname(target)) && !this.plan.isWatched(target)
          : !stats.isSymbolicLink();
      },
    })
      .on("all", (_event, target) => {
        const flat = [target, path.dirname(target)].find(isShallow);
        if (flat) this.events.onShallowFolder(flat);
        else if (this.plan.isWatched(target)) this.events.onFile(target);
      })
      .on("ready", () => {
        if (this.state === "starting") this.state = "watching";
        this.events.onReady();
      })
      .on("error", (error) => this.#fail(error));
  }

  #fail(error: unknown): void {
    // A listing names the folder that is closed to us. Until it opens, the periodic check stands in for it.
    if (["EACCES", "EPERM"].includes(errorCode(error) ?? "")) {
      if (this.state !== "failed") this.state = "incomplete";
      return;
    }
    const isOverLimit = ["ENOSPC", "EMFILE"].includes(errorCode(error) ?? "");
    this.state = "failed";
    const problem: Problem = {
      code: "watcher-failed",
      path: this.root,
      message: `Changes cannot be watched, so they show up to ten seconds late: ${errorMessage(error)}`,
      fix: isOverLimit
        ? "Raise fs.inotify.max_user_watches and max_user_instances, then reload the window."
        : "Mend or remove what the message names, then reload the window.",
      affectsFigures: false,
    };
    this.report("watcher", [problem]);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#watcher?.close();
  }
}
