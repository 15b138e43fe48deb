import { errorMessage, type Problem, type ReportProblems } from "../model/problem";
import { errorCode } from "../system/errors";
import { FolderWatch, identityOf } from "./folder-watch";
import type { WatchPlan } from "./source";

/** A file that is written again within this time is reported once more, when the time is over. */
const THROTTLE_MS = 25;

export type WatcherState = "starting" | "watching" | "incomplete" | "failed";

export interface WatcherEvents {
  onFile(file: string): void;
  /** Something changed directly inside one of the folders that are watched without their subfolders. */
  onShallowFolder(folder: string): void;
  /** Changes to transcripts made before this moment may have gone unreported. */
  onReady(): void;
}

/** Reports changes under one root. It is only ever a hint: the periodic check makes up for whatever it misses. */
export class Watcher {
  /** Resolves once each folder of the last `watch` is being watched. */
  ready: Promise<unknown> = Promise.resolve();
  /** By the folder's role, path and identity. */
  readonly #watches = new Map<string, FolderWatch>();
  /** For each file that was reported a moment ago, whether it has changed since. */
  readonly #throttled = new Map<string, boolean>();
  #walks = 0;
  #hasBegun = false;
  #trouble: "incomplete" | "failed" | undefined;
  #isClosed = false;

  constructor(
    private readonly root: string,
    private readonly plan: WatchPlan,
    private readonly report: ReportProblems,
    private readonly events: WatcherEvents,
  ) {}

  get state(): WatcherState {
    return this.#trouble ?? (this.#walks > 0 || !this.#hasBegun ? "starting" : "watching");
  }

  /** Takes up the folders that have appeared or been replaced, and lets go of those that have vanished. */
  async watch(shallowFolders: string[]): Promise<void> {
    const wanted = [
      ...this.plan.folders.map((folder) => ({ folder, isShallow: false })),
      ...shallowFolders.map((folder) => ({ folder, isShallow: true })),
    ];
    const identities = await Promise.all(wanted.map(({ folder }) => identityOf(folder)));
    const present = new Map(
      wanted.flatMap((one, index) => (identities[index] ? [[JSON.stringify([one, identities[index]]), one]] : [])),
    );
    if (this.#isClosed) return;
    this.#hasBegun = true;
    const gone = this.#drop((key) => !present.has(key));
    if (gone.some(({ tree }) => tree)) this.events.onReady();
    for (const [key, { folder, isShallow }] of present) {
      if (this.#watches.has(key)) continue;
      const watch = isShallow ? this.#watchShallow(folder) : this.#watchTranscripts(folder);
      this.#watches.set(key, watch);
    }
  }

  /** Makes the next `watch` start afresh. */
  reset(): void {
    this.#drop(() => true);
    this.#hasBegun = false;
    this.#trouble = undefined;
    this.report("watcher", []);
  }

  close(): void {
    this.#isClosed = true;
    this.#drop(() => true);
  }

  #drop(isUnwanted: (key: string) => boolean): FolderWatch[] {
    return [...this.#watches].flatMap(([key, watch]) => {
      if (!isUnwanted(key)) return [];
      watch.close();
      this.#watches.delete(key);
      return watch;
    });
  }

  #watchShallow(folder: string): FolderWatch {
    const onChange = () => this.events.onShallowFolder(folder);
    return new FolderWatch(folder, {
      onFile: (file) => this.#throttle(`shallow ${file}`, onChange),
      onOverflow: onChange,
      onError: (error) => this.#fail(error),
    });
  }

  #watchTranscripts(folder: string): FolderWatch {
    const { events, plan, root } = this;
    const listener = {
      onFile: (file: string) => this.#throttle(file, () => events.onFile(file)),
      onOverflow: () => events.onReady(),
      onError: (error: unknown) => this.#fail(error),
    };
    const watch = new FolderWatch(folder, listener, { root, plan });
    this.#walks++;
    const walked = watch.ready.then(() => {
      if (--this.#walks === 0 && !this.#isClosed) events.onReady();
    });
    this.ready = Promise.all([this.ready, walked]);
    return watch;
  }

  #throttle(key: string, tell: () => void): void {
    const isThrottled = this.#throttled.has(key);
    this.#throttled.set(key, isThrottled);
    if (isThrottled || this.#isClosed) return;
    tell();
    setTimeout(() => {
      const hasChanged = this.#throttled.get(key);
      this.#throttled.delete(key);
      if (hasChanged) this.#throttle(key, tell);
    }, THROTTLE_MS);
  }

  #fail(error: unknown): void {
    // A listing names the folder that is closed to us. Until it opens, the periodic check stands in for it.
    if (["EACCES", "EPERM"].includes(errorCode(error) ?? "")) {
      this.#trouble ??= "incomplete";
      return;
    }
    if (this.#trouble === "failed") return;
    const isOverLimit = ["ENOSPC", "EMFILE"].includes(errorCode(error) ?? "");
    this.#trouble = "failed";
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
}
