import path from "node:path";
import type { Environment } from "../agent";
import { foldersNamedBy } from "../shared/variables";

export const USUAL_DATABASE = "opencode.db";

const XDG = {
  data: ["XDG_DATA_HOME", ".local/share"],
  config: ["XDG_CONFIG_HOME", ".config"],
  cache: ["XDG_CACHE_HOME", ".cache"],
} as const;

/** Where a variable names it, and then the usual place. That is the same on macOS and Windows. */
export function xdgFolders(kind: keyof typeof XDG, environment: Environment): string[] {
  const [variable, usual] = XDG[kind];
  const bases = [
    ...foldersNamedBy(variable, environment).map(({ dir }) => dir),
    path.join(environment.userHome, usual),
  ];
  return bases.map((base) => path.join(base, "opencode"));
}

/** The files that `OPENCODE_DB` names. A relative one is in the data folder. */
export function namedDatabases(environment: Environment): string[] {
  const [data = ""] = xdgFolders("data", environment);
  return foldersNamedBy("OPENCODE_DB", environment).map(({ dir: file }) => path.resolve(data, file));
}

/** A build outside the release channels has `opencode-<channel>.db`. */
export function isDatabase(name: string, environment: Environment | undefined): boolean {
  const named = environment ? namedDatabases(environment) : [];
  return /^opencode(-.+)?\.db$/.test(name) || named.some((file) => path.basename(file) === name);
}
