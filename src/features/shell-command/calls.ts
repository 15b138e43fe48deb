import path from "node:path";
import type { LiveEngine } from "../../engine/live-engine";
import { failure } from "../../system/errors";
import { KeyedQueue } from "../../system/keyed-queue";
import { type SettingsCopy, settingsCopyFile } from "../../system/settings-copy";
import { writeWhole } from "../../system/write-whole";
import { ShellCommand } from "./shell-command";
import { launcherFolder, type ShellCommandCalls } from "./types";

const STEP = "Setting up the context-ring command";

export function shellCommandCalls({ engine }: Pick<LiveEngine, "engine">): ShellCommandCalls {
  const { stateDir, userHome, variables, bundleFolder } = engine.host;
  const command = new ShellCommand(stateDir, userHome, variables);
  // Otherwise older settings could be written last.
  const queue = new KeyedQueue();

  async function setUp(copy: SettingsCopy): Promise<void> {
    await command.writeLaunchers({ node: process.execPath, cli: path.join(bundleFolder, "cli.js") });
    // It is written even if it is unchanged: the CLI compares its time with that of the editor's own file.
    await writeWhole(settingsCopyFile(stateDir), JSON.stringify(copy));
    if (stateDir.includes(path.delimiter))
      throw new Error(`${launcherFolder(stateDir)} cannot be on a PATH, since its name has "${path.delimiter}"`);
  }

  return {
    noteEditor: (copy) =>
      queue
        .run(STEP, () => setUp(copy))
        .then(
          () => engine.report(STEP, []),
          (error) => engine.report(STEP, [{ ...failure(STEP, stateDir, error), affectsFigures: false }]),
        ),
    findCommandPlace: () => command.findPlace(),
    installCommand: (file) => command.install(file),
    uninstallCommand: () => command.uninstall(),
  };
}
