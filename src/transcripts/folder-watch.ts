// Passes on the system's events for one folder. It looks at no file, since the index checks each that is reported.
// A library that keeps the state of every file costs half a second and 36 MB on a heavy user's history.
import { type FSWatcher, readdir, watch } from "node:fs";
import fs from "node:fs/promises";
import path from "node:path";
import { promisify } from "node:util";
import pLimit from "p-limit";
import { errorCode } from "../system/errors";
import { isWithin } from "../system/paths";
import type { WatchPlan } from "./source";

/** macOS and Windows watch a whole tree with one handle. On Linux, Node would take one for each file. */
const WATCHES_TREES = process.platform !== "linux";
const FOLDERS_AT_ONCE = 8;
const listFolder = promisify(readdir);

export interface FolderListener {
  onFile(file: string): void;
  /** The system has dropped some events. */
  onOverflow(): void;
  onError(error: unknown): void;
}

interface Folder {
  files: Set<string>;
  subfolders: Set<string>;
  handles: FSWatcher[];
}

/** Differs once the folder has been replaced. Undefined if there is none that can be looked at. */
export const identityOf = (folder: string): Promise<string | undefined> =>
  fs.stat(folder).then(
    (stat) => (stat.isDirectory() ? `${stat.ino} ${stat.birthtimeMs}` : undefined),
    () => undefined,
  );

export class FolderWatch {
  /** Never rejects. */
  readonly ready: Promise<void>;
  readonly #folders = new Map<string, Folder>();
  readonly #limit = pLimit(FOLDERS_AT_ONCE);

  /** Without a `tree`, it reports each name directly in the folder. */
  constructor(
    private readonly top: string,
    private readonly listener: FolderListener,
    readonly tree?: { root: string; plan: WatchPlan },
  ) {
    this.ready = this.#add(top, { needsHandle: true, isNew: false });
  }

  close(): void {
    this.#remove(this.top);
  }

  /** The handle comes before the listing, so that each file is in one or the other. */
  async #add(name: string, { needsHandle, isNew }: { needsHandle: boolean; isNew: boolean }): Promise<void> {
    const folder: Folder = { files: new Set(), subfolders: new Set(), handles: [] };
    this.#folders.set(name, folder);
    this.#folders.get(path.dirname(name))?.subfolders.add(name);
    const isCurrent = () => this.#folders.get(name) === folder;
    const { tree } = this;
    try {
      if (needsHandle) this.#open(folder, name, (event, child) => this.#onEvent(name, event, child));
      if (!tree) return;
      const entries = await this.#limit(() => listFolder(name, { withFileTypes: true }));
      const below: Promise<void>[] = [];
      for (const entry of isCurrent() ? entries : []) {
        const child = name + path.sep + entry.name;
        if (entry.isSymbolicLink()) below.push(this.#look(child, isNew));
        else if (!entry.isDirectory()) this.#noteFile(folder, child, isNew);
        else if (tree.plan.enters(child) && !this.#folders.has(child))
          below.push(this.#add(child, { needsHandle: !WATCHES_TREES, isNew }));
      }
      await Promise.all(below);
    } catch (error) {
      this.#fail(error);
    }
  }

  /** Takes up a name that may be a folder, or a link, whose target's events do not come through the link's folder. */
  async #look(name: string, isNew: boolean): Promise<void> {
    const [{ tree }, parent] = [this, this.#folders.get(path.dirname(name))];
    if (!tree || !parent || !(tree.plan.enters(name) || tree.plan.isWatched(name))) return;
    try {
      const [own, stat, target] = await Promise.all([fs.lstat(name), fs.stat(name), fs.realpath(name)]);
      const isLink = own.isSymbolicLink();
      if (this.#folders.get(path.dirname(name)) !== parent || this.#folders.has(name)) return;
      if (!stat.isDirectory()) {
        if (!isLink || !stat.isFile() || !this.#noteFile(parent, name, isNew)) return;
        return this.#open(parent, name, () => this.listener.onFile(name));
      }
      // A link back into the transcripts, or above them, is a loop or a second way to files that are watched anyway.
      const isLoop = isLink && (isWithin(tree.root, target) || tree.plan.folders.some((top) => isWithin(target, top)));
      if (tree.plan.enters(name) && !isLoop) await this.#add(name, { needsHandle: isLink || !WATCHES_TREES, isNew });
    } catch (error) {
      this.#fail(error);
    }
  }

  #open(owner: Folder, name: string, onEvent: (event: string, child: string | null) => void): void {
    const recursive = WATCHES_TREES && this.tree !== undefined;
    owner.handles.push(watch(name, { recursive }, onEvent).on("error", (error) => this.#fail(error)));
  }

  /** Returns whether the file is one to watch. */
  #noteFile(folder: Folder, file: string, isNew: boolean): boolean {
    if (this.tree?.plan.isWatched(file) === false) return false;
    if (this.tree) folder.files.add(file);
    if (isNew) this.listener.onFile(file);
    return true;
  }

  #onEvent(watched: string, event: string, child: string | null): void {
    if (child === null) this.listener.onOverflow();
    else this.#onChange(path.join(watched, child), event === "rename");
  }

  #onChange(name: string, mayBeFolder: boolean): void {
    const folder = this.#folders.get(path.dirname(name));
    if (!folder) return;
    this.#noteFile(folder, name, true);
    if (!mayBeFolder) return;
    // A folder that is moved away brings no event for its files.
    for (const file of this.#remove(name)) this.listener.onFile(file);
    void this.#look(name, true);
  }

  /** Returns the files that were in it, at any depth. */
  #remove(name: string): string[] {
    const folder = this.#folders.get(name);
    if (!folder) return [];
    this.#folders.delete(name);
    for (const handle of folder.handles) handle.close();
    return [...folder.files, ...[...folder.subfolders].flatMap((subfolder) => this.#remove(subfolder))];
  }

  /** What has gone has its own event, and a listing names a link that leads nowhere. */
  #fail(error: unknown): void {
    if (!["ENOENT", "ENOTDIR", "ELOOP"].includes(errorCode(error) ?? "")) this.listener.onError(error);
  }
}
