import path from "node:path";
import type { SettingsCopy } from "../../system/settings-copy";

/** It holds only the launchers, and is on the PATH of the editor's terminals. */
export const launcherFolder = (stateDir: string): string => path.join(stateDir, "bin");

export interface CommandPlace {
  /** Where the user's own `context-ring` goes. */
  file: string;
  isOnPath: boolean;
  /** Another program of that name, which the user's shell finds first. */
  hiddenBy: string | undefined;
}

export interface ShellCommandCalls {
  /** Has the CLI run this editor's copy, with these settings. A failure is reported as a problem. */
  noteEditor(copy: SettingsCopy): Promise<void>;
  /** Throws if a file that is not ours is in the way. */
  findCommandPlace(): Promise<CommandPlace>;
  installCommand(file: string): Promise<void>;
  /** Resolves to the files that it removed. */
  uninstallCommand(): Promise<string[]>;
}
