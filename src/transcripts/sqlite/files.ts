// Where a database's files really are.
import type { BigIntStats } from "node:fs";
import fs from "node:fs/promises";

export const LOG_SUFFIX = "-wal";

export interface DatabaseFiles {
  main: string;
  log: string;
  /** The main file's status. */
  stat: BigIntStats;
}

/** SQLite follows a link, and keeps the log beside its target. */
export async function locate(file: string): Promise<DatabaseFiles> {
  const stat = await fs.lstat(file, { bigint: true });
  return stat.isSymbolicLink() ? locate(await fs.realpath(file)) : { main: file, log: file + LOG_SUFFIX, stat };
}
