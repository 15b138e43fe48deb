import path from "node:path";
import type { Environment } from "../agent";
import { foldersNamedBy } from "../variables";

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
