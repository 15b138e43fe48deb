import type { Dirent } from "node:fs";
import fs from "node:fs/promises";
import path from "node:path";
import type { TranscriptFormat } from "../agents/agent";
import type { Problem } from "../model/problem";
import { errorCode, ifMissing, unreadable } from "../system/errors";
import type { Source } from "./read";

export interface FileListing {
  files: string[];
  problems: Problem[];
}

/** Where one root keeps its transcripts. */
export class Layout {
  constructor(
    readonly root: string,
    private readonly format: TranscriptFormat,
  ) {}

  folders(): string[] {
    return this.format.folders.map((folder) => path.join(this.root, folder));
  }

  #segments(file: string): string[] | undefined {
    const segments = file.startsWith(this.root + path.sep) ? file.slice(this.root.length + 1).split(path.sep) : [];
    return this.format.folders.includes(segments[0] ?? "") ? segments : undefined;
  }

  enters(folder: string): boolean {
    const segments = this.#segments(folder);
    return segments !== undefined && this.format.enters(segments);
  }

  /** Undefined if the path is no transcript of this root. */
  sourceAt(file: string): Source | undefined {
    const { format } = this;
    const segments = this.#segments(file);
    const storage = segments && format.storageOf(segments);
    return storage && { path: file, storage, format, blank: () => format.blank(segments) };
  }

  async list(): Promise<FileListing> {
    const listing: FileListing = { files: [], problems: [] };
    const visit = async (folder: string): Promise<void> => {
      const entries = await fs.readdir(folder, { withFileTypes: true }).catch(ifMissing);
      await Promise.all(
        (entries ?? []).map(async (entry) => {
          const child = folder + path.sep + entry.name;
          if (!entry.isDirectory() && this.sourceAt(child)) listing.files.push(child);
          else if (this.enters(child) && (await this.#leadsOn(entry, child))) await enter(child);
        }),
      );
    };
    const enter = (folder: string) =>
      visit(folder).catch((error) => void listing.problems.push(unreadable(folder, error)));
    await Promise.all(this.folders().map(enter));
    return listing;
  }

  /** A link back into the transcripts, or above them, is a loop or a second way to files that are listed anyway. */
  async #leadsOn(entry: Dirent, link: string): Promise<boolean> {
    if (!entry.isSymbolicLink()) return entry.isDirectory();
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
}
