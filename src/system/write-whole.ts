import { randomUUID } from "node:crypto";
import fs from "node:fs/promises";
import path from "node:path";
import { HOUR } from "../model/time";
import { removeOldFiles } from "./old-files";
import { replaceFile } from "./replace-file";

const DRAFT = ".tmp";

export interface WriteOptions {
  /** Puts the content on the disk before the file has its name. */
  flush?: boolean;
  /** By default only the user can read it. */
  mode?: number;
  /** Where the draft is written. It must be on the file's own file system. */
  draftFolder?: string;
}

/** Replaces a file atomically. */
export async function writeWhole(
  file: string,
  content: string | Uint8Array | AsyncIterable<string>,
  { flush = false, mode = 0o600, draftFolder = path.dirname(file) }: WriteOptions = {},
): Promise<void> {
  const draft = path.join(draftFolder, randomUUID() + DRAFT);
  try {
    await fs.writeFile(draft, content, { mode, flush });
    await replaceFile(draft, file);
  } catch (error) {
    await fs.rm(draft, { force: true });
    throw error;
  }
}

/** Removes what killed writers left. */
export const removeOldDrafts = (folder: string): Promise<void> =>
  removeOldFiles(folder, HOUR, (name) => name.endsWith(DRAFT));
