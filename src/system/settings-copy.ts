// The editor leaves a copy of the user's settings for the CLI. Only the editor knows which profile is in use, and in
// a remote window the user's settings file is on another machine.
import path from "node:path";

/** The official Claude Code extension gives these to the agents it starts. */
export const AGENT_VARIABLES = "claudeCode.environmentVariables";

export interface SettingsCopy {
  editor: string;
  /** The folder that holds the editor's `User` and `Machine` folders. */
  dataFolder: string;
  /** In the form of a settings.json. */
  settings: Record<string, unknown>;
}

export const settingsCopyFile = (stateDir: string): string => path.join(stateDir, "editor-settings.json");

/** Of the value of `AGENT_VARIABLES`, the one variable that moves a folder. The others can hold keys. */
export function folderVariablesIn(value: unknown): Record<string, string> {
  const pairs = Array.isArray(value) ? value.map((entry) => [entry?.name, entry?.value]) : Object.entries(value ?? {});
  return Object.fromEntries(pairs.filter(([name, text]) => name === "CLAUDE_CONFIG_DIR" && typeof text === "string"));
}
