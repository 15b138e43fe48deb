import { createHash } from "node:crypto";
import fs from "node:fs/promises";
import path from "node:path";
import { DAY, SECOND } from "../model/time";
import { errorCode, ifGone } from "../system/errors";
import { removeOldFiles } from "../system/old-files";
import type { System } from "../system/system";

const STARTING_MS = 30 * SECOND;
/** A process's start time and a file's come from different clocks. */
const CLOCK_SLACK_MS = 5 * SECOND;
const KEEP_MS = 90 * DAY;

/**
 * Which sessions some window has opened in a terminal. Several agents leave no sign of that until their next turn.
 * A window claims a session with an empty file. The launcher writes its pid there, and removes it when the agent ends.
 */
export class Launches {
  readonly #folder: string;

  constructor(
    stateDir: string,
    private readonly system: System,
  ) {
    this.#folder = path.join(stateDir, "launches");
  }

  /** The file to give to the launcher. Undefined if the session is open or being opened already. */
  async claim(key: string): Promise<string | undefined> {
    await fs.mkdir(this.#folder, { recursive: true, mode: 0o700 });
    await removeOldFiles(this.#folder, KEEP_MS);
    if ((await this.#read(key)) === "abandoned") await this.forget(key);
    try {
      await fs.writeFile(this.#fileOf(key), "", { flag: "wx", mode: 0o600 });
      return this.#fileOf(key);
    } catch (error) {
      if (errorCode(error) === "EEXIST") return undefined;
      throw error;
    }
  }

  /** The pid of the session's launcher, while that runs. */
  async launcherOf(key: string): Promise<number | undefined> {
    const state = await this.#read(key);
    return typeof state === "number" ? state : undefined;
  }

  forget(key: string): Promise<void> {
    return fs.rm(this.#fileOf(key), { force: true });
  }

  async #read(key: string): Promise<number | "starting" | "abandoned" | undefined> {
    const file = this.#fileOf(key);
    const [text, stat] = await Promise.all([fs.readFile(file, "utf8").catch(ifGone), fs.stat(file).catch(ifGone)]);
    if (text === undefined || !stat) return undefined;
    const pid = Number.parseInt(text, 10);
    if (!(pid > 0)) return Math.abs(Date.now() - stat.mtimeMs) < STARTING_MS ? "starting" : "abandoned";
    const [launcher] = this.system.isRunning(pid) ? await this.system.identify([pid]) : [];
    return launcher && launcher.startedAt < stat.mtimeMs + CLOCK_SLACK_MS ? pid : "abandoned";
  }

  #fileOf(key: string): string {
    return path.join(this.#folder, createHash("sha1").update(key).digest("hex"));
  }
}
