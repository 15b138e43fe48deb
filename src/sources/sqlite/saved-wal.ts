// The index of a long write-ahead log, kept in the state folder so that the next process checks only the new frames.
import { createHash } from "node:crypto";
import fs from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { SECOND } from "../../model/time";

const DIGEST_BYTES = 20;

const sha1 = (data: string | Buffer) => createHash("sha1").update(data).digest();

export const savedWalFile = (stateDir: string, database: string): string =>
  path.join(stateDir, "databases", sha1(database).toString("hex").slice(0, 16));

/** Undefined if the file is missing, unreadable or damaged. The log is then checked whole, and saving names any fault. */
export async function loadWal(file: string): Promise<Buffer | undefined> {
  const [stat, bytes] = await Promise.all([fs.stat(file), fs.readFile(file)]).catch(() => []);
  // A power cut can lose frames that had been checked, so nothing from before the last boot is trusted.
  if (!stat || !bytes || Date.now() - stat.mtimeMs > os.uptime() * SECOND) return undefined;
  const index = bytes.subarray(DIGEST_BYTES);
  return sha1(index).equals(bytes.subarray(0, DIGEST_BYTES)) ? index : undefined;
}

export async function saveWal(file: string, index: Buffer): Promise<void> {
  const { default: writeFileAtomic } = await import("write-file-atomic");
  await fs.mkdir(path.dirname(file), { recursive: true, mode: 0o700 });
  await writeFileAtomic(file, Buffer.concat([sha1(index), index]), { mode: 0o600, fsync: false });
}
