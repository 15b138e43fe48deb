import { createHash } from "node:crypto";
import fs from "node:fs/promises";
import path from "node:path";
import { DAY } from "../../model/time";
import { errorCode } from "../../system/errors";
import { removeOldFiles } from "../../system/old-files";

const KEEP_MS = 7 * DAY;

/** Which notices some window has shown. Creating a file that must not exist yet succeeds for exactly one. */
export class ShownNotices {
  readonly #folder: string;

  constructor(stateDir: string) {
    this.#folder = path.join(stateDir, "notices");
  }

  /** True for the first window to ask. */
  async markShown(episode: string): Promise<boolean> {
    await fs.mkdir(this.#folder, { recursive: true, mode: 0o700 });
    try {
      await fs.writeFile(path.join(this.#folder, createHash("sha1").update(episode).digest("hex")), "", {
        flag: "wx",
        mode: 0o600,
      });
      return true;
    } catch (error) {
      if (errorCode(error) === "EEXIST") return false;
      throw error;
    }
  }

  removeOld(): Promise<void> {
    return removeOldFiles(this.#folder, KEEP_MS);
  }
}
