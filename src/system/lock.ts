// The lock on a folder of saved state.
//
// proper-lockfile keeps the lock fresh, but its own takeover admits two owners, so it is told that no lock is ever
// stale and the takeover happens here, behind a guard. A paused process can still wake at any line, so writes are
// also fenced: a holder publishes by renaming out of a staging folder of its own, and each new holder removes all
// the others. Whoever has lost the lock has nothing left to rename.
import { randomUUID } from "node:crypto";
import callbackFs from "node:fs";
import fs from "node:fs/promises";
import path from "node:path";
import { lock } from "proper-lockfile";
import { SECOND } from "../model/time";
import { errorCode, ifMissing } from "./errors";
import { writeWhole } from "./write-whole";

export const STALE_MS = 10 * SECOND;
const REFRESH_MS = 2 * SECOND;

export class LockLostError extends Error {
  constructor() {
    super("another process took over the lock");
  }
}

export interface HeldLock {
  /** Replaces a file in the locked folder atomically. Throws `LockLostError` instead if the lock was lost. */
  publish(name: string, content: string | Buffer): Promise<void>;
  release(): Promise<void>;
}

const lockPath = (folder: string) => path.join(folder, "lock");
/** Releases that run side by side fence each other through this folder, so its name cannot change. */
export const stagingRoot = (folder: string) => path.join(folder, "desks");
const remove = (target: string) => fs.rm(target, { recursive: true, force: true, maxRetries: 3 });

/** How long ago it was refreshed. A time in the future counts too: the clock may have stepped back. */
async function ageOf(target: string): Promise<number | undefined> {
  const stat = await fs.stat(target).catch(ifMissing);
  return stat && Math.abs(Date.now() - stat.mtimeMs);
}

const isStale = async (target: string) => ((await ageOf(target)) ?? 0) > STALE_MS;

/** Removes the lock if it is stale. Only the guard's holder may, and it looks again first. Returns whether it did. */
async function clearStaleLock(folder: string): Promise<boolean> {
  if (!(await isStale(lockPath(folder)))) return false;
  const guard = path.join(folder, "takeover");
  if (await isStale(guard)) await remove(guard);
  try {
    await fs.mkdir(guard);
  } catch (error) {
    if (errorCode(error) === "EEXIST") return false;
    throw error;
  }
  try {
    if (!(await isStale(lockPath(folder)))) return false;
    await remove(lockPath(folder));
    return true;
  } finally {
    await remove(guard);
  }
}

/** Undefined if someone else holds it. */
async function takeLock(folder: string, stagingDir: string): Promise<(() => Promise<void>) | undefined> {
  const startedAt = Date.now();
  let isCompromised = false;
  // After a takeover the lock folder is the successor's, and must survive our release and our exit.
  const isOurs = () => callbackFs.existsSync(stagingDir) || Math.abs(Date.now() - startedAt) < STALE_MS / 2;
  const guardedFs = {
    ...callbackFs,
    rmdir: (target: string, done: callbackFs.NoParamCallback) =>
      isOurs() ? callbackFs.rmdir(target, done) : done(null),
    rmdirSync: (target: string) => isOurs() && callbackFs.rmdirSync(target),
  };
  try {
    const release = await lock(stagingDir, {
      lockfilePath: lockPath(folder),
      realpath: false,
      stale: Number.MAX_SAFE_INTEGER,
      update: REFRESH_MS,
      fs: guardedFs,
      onCompromised: () => {
        isCompromised = true;
        callbackFs.rmSync(stagingDir, { recursive: true, force: true });
      },
    });
    return async () => (isCompromised ? undefined : release());
  } catch (error) {
    if (errorCode(error) === "ELOCKED") return undefined;
    throw error;
  }
}

/** Returns at once, with undefined if someone else holds the lock. */
export async function acquireLock(folder: string): Promise<HeldLock | undefined> {
  const stagingDir = path.join(stagingRoot(folder), `${process.pid}-${randomUUID()}`);
  await fs.mkdir(stagingDir, { recursive: true, mode: 0o700 });
  let unlock: (() => Promise<void>) | undefined;
  const release = async () => {
    const pending = unlock;
    unlock = undefined;
    await pending?.();
    await remove(stagingDir);
  };

  try {
    unlock = await takeLock(folder, stagingDir);
    if (!unlock && (await clearStaleLock(folder))) unlock = await takeLock(folder, stagingDir);
    const stagingDirs = unlock
      ? (await fs.readdir(stagingRoot(folder))).map((name) => path.join(stagingRoot(folder), name))
      : [];
    if (stagingDirs.includes(stagingDir)) {
      await Promise.all(stagingDirs.filter((other) => other !== stagingDir).map(remove));
      return { publish: (name, content) => publish(stagingDir, path.join(folder, name), content), release };
    }
  } catch (error) {
    await release();
    throw error;
  }
  await release();
  return undefined;
}

async function publish(stagingDir: string, target: string, content: string | Buffer): Promise<void> {
  try {
    await writeWhole(target, content, { draftFolder: stagingDir });
  } catch (error) {
    throw errorCode(error) === "ENOENT" ? new LockLostError() : error;
  }
}

/** Undefined if the lock is free. */
export async function inspectLock(folder: string): Promise<{ pids: number[]; isStale: boolean } | undefined> {
  const age = await ageOf(lockPath(folder));
  if (age === undefined) return undefined;
  const stagingDirs = (await fs.readdir(stagingRoot(folder)).catch(ifMissing)) ?? [];
  return { pids: stagingDirs.map((name) => Number.parseInt(name, 10)), isStale: age > STALE_MS };
}
