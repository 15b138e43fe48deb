// Files that are written whole, and begin with a line that names their format and gives a checksum of the rest.
import { createHash, randomUUID } from "node:crypto";
import fs from "node:fs/promises";
import path from "node:path";
import { HOUR } from "../model/time";
import { removeOldFiles } from "../system/old-files";
import { replaceFile } from "../system/replace-file";

const DRAFT = ".tmp";

export const newName = (): string => `${Date.now().toString(36)}-${randomUUID()}`;

/** When `newName` made a name. NaN for one that it did not make. */
export const timeIn = (name: string): number => Number.parseInt(/^\w{8}(?=-)/.exec(name)?.[0] ?? "", 36);

export const shortHash = (content: string | Buffer): string =>
  createHash("sha1").update(content).digest("hex").slice(0, 12);

const firstLineFor = (format: string, body: Buffer) =>
  `context-ring ${format} ${createHash("sha1").update(body).digest("hex")}\n`;

export const withChecksum = (format: string, body: Buffer): Buffer =>
  Buffer.concat([Buffer.from(firstLineFor(format, body)), body]);

/** Undefined if the file is damaged. A file whose checksum fits was written by this format, and needs no other check. */
export function checkedBody(format: string, file: Buffer): Buffer | undefined {
  const bodyAt = file.subarray(0, 100).indexOf("\n") + 1;
  const body = file.subarray(bodyAt);
  return file.toString("latin1", 0, bodyAt) === firstLineFor(format, body) ? body : undefined;
}

/** With `flush`, it is on the disk before it has its name. */
export async function writeWhole(file: string, content: Buffer, flush = false): Promise<void> {
  const draft = path.join(path.dirname(file), newName() + DRAFT);
  try {
    await fs.writeFile(draft, content, { mode: 0o600, flush });
    await replaceFile(draft, file);
  } catch (error) {
    await fs.rm(draft, { force: true });
    throw error;
  }
}

/** Removes what killed writers left. */
export const removeOldDrafts = (folder: string): Promise<void> =>
  removeOldFiles(folder, HOUR, (name) => name.endsWith(DRAFT));
