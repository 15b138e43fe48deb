// A setting in one of an agent's folders can send its transcripts to another, which the user then lists too.
import fs from "node:fs/promises";
import path from "node:path";
import { type Finding, note } from "../../model/problem";
import type { FolderSetting } from "../../model/settings";
import { KeyedQueue } from "../../system/keyed-queue";
import { expandFolder, isWithin } from "../../system/paths";
import type { HomeContext } from "../agent";
import { type Parse, SideFiles } from "./side-files";

export interface MoveSetting {
  /** The setting's name in the agent's `settings.json`. */
  name: string;
  parse: Parse<string | undefined>;
  /** Our own setting that lists the agent's folders. */
  listedIn: FolderSetting;
  /** Where the agent keeps its settings, if no folder is listed. */
  usualHome(): string;
  /** Where transcripts are found below a listed folder, with "" for the folder itself. */
  targets: string[];
}

export class MovedTranscripts {
  /** Problems with these files are not reported here: each folder's own `Home` does that. */
  readonly #files = new SideFiles();
  readonly #queue = new KeyedQueue();

  constructor(
    private readonly context: HomeContext,
    private readonly setting: MoveSetting,
  ) {}

  /** From now on, the settings are read again. */
  expire(): void {
    this.#files.expire();
  }

  /** The other folder of the agent whose setting names this folder, or one below it. */
  async homeOf(below = ""): Promise<string | undefined> {
    const { namedDir } = this.context;
    const listed = this.#listed();
    for (const home of listed.length > 0 ? listed : [this.setting.usualHome()]) {
      const value = home === namedDir ? undefined : await this.#valueIn(home);
      if (value && (await this.#names(home, value, path.join(namedDir, below)))) return home;
    }
    return undefined;
  }

  /** A note, for as long as this folder's setting names one that is not read. */
  async diagnose(): Promise<Finding[]> {
    const { name, listedIn, targets } = this.setting;
    const { namedDir } = this.context;
    const value = await this.#valueIn(namedDir);
    if (!value) return [];
    for (const folder of [namedDir, ...this.#listed()])
      for (const below of targets) if (await this.#names(namedDir, value, path.join(folder, below))) return [];
    const fix = `List both this folder and that one in contextRing.${listedIn}.`;
    return [note(`Its ${name} setting puts transcripts in a folder that is not discovered.`, fix)];
  }

  #listed(): string[] {
    const { userHome } = this.context.environment();
    return this.context.settings()[this.setting.listedIn].map((folder) => expandFolder(folder, userHome));
  }

  #valueIn(home: string): Promise<string | undefined> {
    return this.#files.read(path.join(home, "settings.json"), this.setting.parse);
  }

  /** Whether `home`'s setting, which has this value, names the folder. */
  async #names(home: string, value: string, folder: string): Promise<boolean> {
    if (!path.isAbsolute(value) && !/^~($|[\\/])/.test(value)) {
      // A relative value is taken from each project's folder. One such as `.qwen` must not match the agent's own.
      const ending = path.join(path.sep, value, path.sep);
      const isAgentsOwn = [home, this.setting.usualHome()].some((own) => isWithin(folder, own));
      return ending !== path.sep && !isAgentsOwn && path.join(folder, path.sep).endsWith(ending);
    }
    const named = expandFolder(value, this.context.environment().userHome);
    return (await this.#realPath(named)) === (await this.#realPath(folder));
  }

  /** A path that cannot be resolved is compared as it is written. */
  #realPath(folder: string): Promise<string> {
    return this.#queue.run(folder, () => fs.realpath(folder)).catch(() => folder);
  }
}
