// Transcripts that are one file each, somewhere under an agent's folder.
import type { Dirent } from "node:fs";
import fs from "node:fs/promises";
import path from "node:path";
import pLimit from "p-limit";
import { errorCode, ifMissing, unreadable } from "../system/errors";
import { KeyedQueue } from "../system/keyed-queue";
import { readDocument } from "./document";
import { readLineLog } from "./line-log";
import { type FileCursor, OpenFile, RewrittenError } from "./open-file";
import type { BeginRead, Cursor, ReadOptions, Source, Stamp, UnitListing, WatchPlan } from "./source";
import { stampFiles } from "./stats";

const READ_ATTEMPTS = 3;
/** A folder's watchdog starts with its call, so calls must not wait long for one of Node's four file threads. */
const FOLDERS_AT_ONCE = 8;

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

  async list(onProgress: () => void): Promise<UnitListing> {
    const listing: UnitListing = { units: [], problems: [] };
    const limit = pLimit(FOLDERS_AT_ONCE);
    const visit = async (folder: string): Promise<void> => {
      try {
        const subfolders = await limit(() => this.#folderQueue.run(folder, () => this.#listFolder(folder, listing)));
        onProgress();
        await Promise.all(subfolders.map(visit));
      } catch (error) {
        listing.problems.push(unreadable(folder, error));
      }
    };
    await Promise.all(this.watchPlan.folders.map(visit));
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
  async #listFolder(folder: string, listing: UnitListing): Promise<string[]> {
    const subfolders: string[] = [];
    for (const entry of (await fs.readdir(folder, { withFileTypes: true }).catch(ifMissing)) ?? []) {
      const child = folder + path.sep + entry.name;
      if (!entry.isDirectory() && this.#storageOf(child)) listing.units.push(child);
      else if (this.#enters(child) && (entry.isDirectory() || (await this.#isLinkToEnter(entry, child))))
        subfolders.push(child);
    }
    return subfolders;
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
