import { randomUUID } from "node:crypto";
import fs from "node:fs/promises";
import path from "node:path";
import { DAY } from "../../model/time";
import { ifGone } from "../../system/errors";
import { removeOldFiles } from "../../system/old-files";
import { alertsFolder } from "./failures";
import { IN_USE_EVERY_MS } from "./types";

/** A window that has crashed or lost its connection cannot say that it is no longer in use. */
const LAPSES_MS = 2.5 * IN_USE_EVERY_MS;

/** Each window that the user is working in keeps a file fresh, for every other window and `watch` to see. */
export class WindowsInUse {
  readonly #folder: string;
  readonly #own: string;

  constructor(stateDir: string) {
    this.#folder = path.join(alertsFolder(stateDir), "in-use");
    this.#own = path.join(this.#folder, randomUUID());
  }

  async setOwn(isInUse: boolean): Promise<void> {
    if (!isInUse) {
      await fs.rm(this.#own, { force: true });
      return removeOldFiles(this.#folder, DAY);
    }
    await fs.mkdir(this.#folder, { recursive: true, mode: 0o700 });
    await fs.writeFile(this.#own, "", { mode: 0o600 });
  }

  async isAny(): Promise<boolean> {
    const names = (await fs.readdir(this.#folder).catch(ifGone)) ?? [];
    const stats = await Promise.all(names.map((name) => fs.stat(path.join(this.#folder, name)).catch(ifGone)));
    return stats.some((stat) => stat && Math.abs(Date.now() - stat.mtimeMs) < LAPSES_MS);
  }
}
