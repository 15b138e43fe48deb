// The files that make `context-ring` a command: launchers in the state folder, and one in a folder of the user's.
import fs from "node:fs/promises";
import path from "node:path";
import which from "which";
import { ifGone } from "../../system/errors";
import { writeWhole } from "../../system/write-whole";
import { batchForwarder, batchLauncher, MARK, NAME, type Programs, shellForwarder, shellLauncher } from "./scripts";
import { type CommandPlace, launcherFolder } from "./types";

const IS_WINDOWS = process.platform === "win32";
const FILE_NAME = IS_WINDOWS ? `${NAME}.cmd` : NAME;

const textOf = (file: string) => fs.readFile(file, "utf8").catch(ifGone);

async function writeScript(file: string, text: string): Promise<void> {
  if ((await textOf(file)) !== text) await writeWhole(file, text, { mode: 0o755 });
}

export class ShellCommand {
  readonly #folder: string;
  /** The first is used if none is on the PATH. */
  readonly #usersFolders: [string, ...string[]];

  constructor(
    stateDir: string,
    private readonly userHome: string,
    private readonly variables: Record<string, string | undefined>,
  ) {
    this.#folder = launcherFolder(stateDir);
    const appData = variables["LOCALAPPDATA"] || path.join(userHome, "AppData", "Local");
    this.#usersFolders = IS_WINDOWS
      ? [path.join(appData, "Microsoft", "WindowsApps")]
      : [path.join(userHome, ".local", "bin"), path.join(userHome, "bin")];
  }

  /** On Windows, the shell script serves Git Bash. */
  async writeLaunchers(programs: Programs): Promise<void> {
    await fs.mkdir(this.#folder, { recursive: true, mode: 0o700 });
    await writeScript(path.join(this.#folder, NAME), shellLauncher(programs));
    if (IS_WINDOWS) await writeScript(path.join(this.#folder, FILE_NAME), batchLauncher(programs, this.userHome));
  }

  async findPlace(): Promise<CommandPlace> {
    const entries = (this.variables["PATH"] ?? this.variables["Path"] ?? "").split(path.delimiter);
    // An editor that was started from an editor's terminal has the launchers on its PATH.
    const searched = entries.filter((entry) => path.isAbsolute(entry) && path.relative(entry, this.#folder) !== "");
    const positionOf = (folder: string) => searched.findIndex((entry) => path.relative(entry, folder) === "");
    const folder = this.#usersFolders.find((one) => positionOf(one) >= 0) ?? this.#usersFolders[0];
    const file = path.join(folder, FILE_NAME);
    await refuseIfNotOurs(file);
    const position = positionOf(folder);
    const earlier = searched.slice(0, Math.max(0, position)).join(path.delimiter);
    const hiddenBy = earlier && (await which(NAME, { path: earlier, nothrow: true }));
    return { file, isOnPath: position >= 0, hiddenBy: hiddenBy || undefined };
  }

  async install(file: string): Promise<void> {
    await refuseIfNotOurs(file);
    await fs.mkdir(path.dirname(file), { recursive: true });
    await writeWhole(file, this.#forwarder, { mode: 0o755 });
  }

  /** Resolves to the files that it removed. */
  async uninstall(): Promise<string[]> {
    const removed: string[] = [];
    for (const file of this.#usersFolders.map((folder) => path.join(folder, FILE_NAME))) {
      if ((await textOf(file)) !== this.#forwarder) continue;
      await fs.rm(file);
      removed.push(file);
    }
    return removed;
  }

  removeLaunchers(): Promise<void> {
    return fs.rm(this.#folder, { recursive: true, force: true, maxRetries: 3 });
  }

  get #forwarder(): string {
    const launcher = path.join(this.#folder, FILE_NAME);
    return IS_WINDOWS ? batchForwarder(launcher, this.userHome) : shellForwarder(launcher);
  }
}

/** A link, such as npm makes, is never ours. */
async function refuseIfNotOurs(file: string): Promise<void> {
  const stat = await fs.lstat(file).catch(ifGone);
  if (stat && !(stat.isFile() && (await textOf(file))?.includes(MARK)))
    throw new Error(`${file} is already there, perhaps from npm. Remove it first, or go on using it.`);
}
