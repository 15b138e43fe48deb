// Transcripts that are one file each, somewhere under an agent's folder.
import type { Dirent } from "node:fs";
import fs from "node:fs/promises";
import path from "node:path";
import pLimit from "p-limit";
import type { Problem } from "../model/problem";
import { SECOND } from "../model/time";
import { errorCode, ifMissing, unreadable } from "../system/errors";
import { KeyedQueue } from "../system/keyed-queue";
import { readDocument } from "./document";
import { readLineLog } from "./line-log";
import { type FileCursor, OpenFile, RewrittenError } from "./open-file";
import type {
  BeginRead,
  Cursor,
  FolderTimes,
  ListScope,
  ReadOptions,
  Source,
  Stamp,
  UnitListing,
  WatchPlan,
} from "./source";
import { stampFiles } from "./stats";

const READ_ATTEMPTS = 3;
/** A folder's watchdog starts with its call, so calls must not wait long for one of Node's four file threads. */
const FOLDERS_AT_ONCE = 8;

const COARSEST_TIME_MS = 2 * SECOND;
/** Its name is, or ends in, a UUID. There can be thousands of these, so a listing records no time for them. */
const SESSION_FOLDER = /[\\/_][\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;
const UUID_LENGTH = 36;

/** Copies that users and their tools make, and the files that agents keep beside a transcript. */
const NEVER_A_TRANSCRIPT = /^\.|~$|\.(bak|backup|old|orig|tmp|lock|md|txt|html|log)\b|\.[\w-]+\.json$/i;

const READERS = {
  "line-log": readLineLog,
  document: readDocument,
  "compressed-log": async (file: OpenFile, options: ReadOptions, begin: BeginRead) =>
    (await import("./compressed-log")).readCompressedLog(file, options, begin),
};

/** Where an agent keeps its transcripts. Paths here are segments below the agent's folder. */
export interface FileLayout {
  /** Nothing outside these is walked. */
  folders: string[];
  enters(folder: string[]): boolean;
  /** A file to which the agent adds each prompt that is typed. Only its time is looked at. */
  promptLog?: string;
  /** Undefined if the file is no transcript. */
  storageOf(file: string[]): keyof typeof READERS | undefined;
}

export class FileSource implements Source {
  readonly watchPlan: WatchPlan;
  readonly #folderQueue = new KeyedQueue();

  constructor(
    private readonly root: string,
    private readonly layout: FileLayout,
  ) {
    this.watchPlan = {
      folders: layout.folders.map((folder) => path.join(root, folder)),
      enters: (folder) => this.#enters(folder),
      isWatched: (file) => this.#storageOf(file) !== undefined,
      unitsAt: async (file) => [file],
    };
  }

  async list(onProgress: () => void, scope?: ListScope): Promise<UnitListing> {
    const only = scope?.onlyIds;
    const folders: FolderTimes = {};
    const { promptLog } = this.layout;
    const listing = {
      units: [],
      problems: [] as Problem[],
      folders,
      clues: promptLog ? [path.join(this.root, promptLog)] : [],
    };
    const limit = pLimit(FOLDERS_AT_ONCE);
    const visited = new Set<string>();
    const look = async (folder: string) => {
      if (this.#sessionFolderOf(folder) === undefined) {
        const changedAt = (await fs.stat(folder).catch(ifMissing))?.mtimeMs ?? 0;
        // A file system with coarse times can gain a name later in the same tick.
        folders[folder] = Date.now() - changedAt > COARSEST_TIME_MS ? changedAt : 0;
        if (scope?.since[folder] === changedAt) return [];
      }
      const subfolders = await this.#listFolder(folder, listing);
      if (only) return subfolders.filter((at) => !SESSION_FOLDER.test(at) || only.has(at.slice(-UUID_LENGTH)));
      return scope && folder in scope.since ? this.#newAmong(subfolders, scope) : subfolders;
    };
    const visit = async (folder: string): Promise<void> => {
      if (visited.has(folder)) return;
      visited.add(folder);
      try {
        const subfolders = await limit(() => this.#folderQueue.run(folder, () => look(folder)));
        onProgress();
        await Promise.all(subfolders.map(visit));
      } catch (error) {
        folders[folder] = 0;
        listing.problems.push(unreadable(folder, error));
      }
    };
    const near =
      scope?.near.map((unit) => this.#sessionFolderOf(path.dirname(unit)) ?? unit.replace(/\.\w+$/, "")) ?? [];
    const starts = [
      ...this.watchPlan.folders,
      ...Object.keys(scope?.since ?? {}),
      ...near.filter((at) => this.#enters(at)),
    ];
    await Promise.all(starts.map(visit));
    return listing;
  }

  stamps(units: string[], onProgress: () => void): Promise<Map<string, Stamp | "gone">> {
    return stampFiles(units, onProgress);
  }

  fits(unit: string, cursor: Cursor): Promise<boolean> {
    return OpenFile.using(unit, false, (file) => file.resumes(cursor as FileCursor));
  }

  async read(unit: string, options: ReadOptions, begin: BeginRead, attemptsLeft = READ_ATTEMPTS): Promise<Cursor> {
    const storage = this.#storageOf(unit);
    if (!storage) throw new Error("it is no transcript");
    try {
      return await OpenFile.using(unit, options.mayBlock ?? false, (file) => READERS[storage](file, options, begin));
    } catch (error) {
      if (!(error instanceof RewrittenError) || attemptsLeft === 1) throw error;
      return this.read(unit, { ...options, from: undefined, lastBytes: undefined }, begin, attemptsLeft - 1);
    }
  }

  async mayHold(unit: string, options: ReadOptions, test: (bytes: Buffer) => boolean): Promise<boolean | undefined> {
    if (this.#storageOf(unit) !== "line-log") return undefined;
    return OpenFile.using(unit, options.mayBlock ?? false, (file) => file.someLines(test, options));
  }

  /** Adds the folder's transcripts to the listing, and returns the subfolders to go on with. */
  async #listFolder(folder: string, listing: { units: string[]; clues: string[] }): Promise<string[]> {
    const subfolders: string[] = [];
    for (const entry of (await fs.readdir(folder, { withFileTypes: true }).catch(ifMissing)) ?? []) {
      const child = folder + path.sep + entry.name;
      if (!entry.isDirectory() && this.#storageOf(child)) listing.units.push(child);
      else if (this.#enters(child) && (entry.isDirectory() || (await this.#isLinkToEnter(entry, child))))
        subfolders.push(child);
      else if (entry.isFile() && this.#isTranscriptButForItsType(folder, entry.name)) listing.clues.push(child);
    }
    return subfolders;
  }

  #isTranscriptButForItsType(folder: string, name: string): boolean {
    const file = path.join(folder, name.replace(/\..*/s, ".jsonl"));
    return (
      !NEVER_A_TRANSCRIPT.test(name) &&
      /[\da-f]{8}[^\\/]*([\\/][^\\/]+)?$/.test(file.slice(this.root.length)) &&
      this.#storageOf(file) !== undefined
    );
  }

  /** Leaves out the folders of sessions that have had no new subagent since before the scope's listing. */
  async #newAmong(subfolders: string[], { since }: ListScope): Promise<string[]> {
    const stamps = await stampFiles(subfolders, () => {});
    return subfolders.filter((folder) => {
      const stamp = stamps.get(folder);
      return (
        typeof stamp !== "object" ||
        !SESSION_FOLDER.test(folder) ||
        stamp.modifiedAt >= (since[path.dirname(folder)] ?? 0)
      );
    });
  }

  /** The folder at or above this one that is named after a session, if there is one. */
  #sessionFolderOf(folder: string): string | undefined {
    for (let at = folder; at.length > this.root.length; at = path.dirname(at)) if (SESSION_FOLDER.test(at)) return at;
    return undefined;
  }

  /** A link back into the transcripts, or above them, is a loop or a second way to files that are listed anyway. */
  async #isLinkToEnter(entry: Dirent, link: string): Promise<boolean> {
    if (!entry.isSymbolicLink()) return false;
    try {
      const target = await fs.realpath(link);
      const isInside =
        this.#segments(target) !== undefined || (this.root + path.sep).startsWith(path.join(target, path.sep));
      return !isInside && (await fs.stat(target)).isDirectory();
    } catch (error) {
      // Let the attempt to list it name any other cause.
      return !["ENOENT", "ELOOP"].includes(errorCode(error) ?? "");
    }
  }

  #segments(file: string): string[] | undefined {
    const segments = file.startsWith(this.root + path.sep) ? file.slice(this.root.length + 1).split(path.sep) : [];
    return this.layout.folders.includes(segments[0] ?? "") ? segments : undefined;
  }

  #enters(folder: string): boolean {
    const segments = this.#segments(folder);
    return segments !== undefined && this.layout.enters(segments);
  }

  #storageOf(file: string): keyof typeof READERS | undefined {
    const segments = this.#segments(file);
    return segments && this.layout.storageOf(segments);
  }
}
