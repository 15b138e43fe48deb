import fs from "node:fs/promises";
import path from "node:path";
import { DAY } from "../../model/time";
import { sha1 } from "../../system/checksum";
import { errorCode, ifGone } from "../../system/errors";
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
      await fs.writeFile(this.#fileOf(episode), "", {
        flag: "wx",
        mode: 0o600,
      });
      return true;
    } catch (error) {
      if (errorCode(error) === "EEXIST") return false;
      throw error;
    }
  }

  async wasShown(episode: string): Promise<boolean> {
    return (await fs.stat(this.#fileOf(episode)).catch(ifGone)) !== undefined;
  }

  #fileOf(episode: string): string {
    return path.join(this.#folder, sha1(episode).toString("hex"));
  }

  removeOld(): Promise<void> {
    return removeOldFiles(this.#folder, KEEP_MS);
  }
}
