import fs from "node:fs/promises";
import { setTimeout as delay } from "node:timers/promises";
import { errorCode } from "./errors";

/** About five seconds in all. */
const PAUSES_MS = [10, 20, 40, 80, 160, 320, 640, 1280, 2560];

export class FileInUseError extends Error {
  constructor(file: string, cause: unknown) {
    super(`another program keeps ${file} open, or it is read-only`, { cause });
  }
}

const isInUse = (error: unknown) =>
  process.platform === "win32" && ["EPERM", "EACCES", "EBUSY"].includes(errorCode(error) ?? "");

/** An atomic rename. Windows refuses it while another window or a virus scanner has either file open, so it is retried. */
export async function replaceFile(draft: string, target: string, pausesMs = PAUSES_MS): Promise<void> {
  try {
    await fs.rename(draft, target);
  } catch (error) {
    if (!isInUse(error)) throw error;
    const [pauseMs, ...later] = pausesMs;
    if (pauseMs === undefined) throw new FileInUseError(target, error);
    await delay(pauseMs);
    await replaceFile(draft, target, later);
  }
}
