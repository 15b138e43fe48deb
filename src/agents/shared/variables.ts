// The environment variables with which a user moves an agent's files.
import path from "node:path";
import { expandFolder } from "../../system/paths";
import type { Candidate, Environment } from "../agent";

export function foldersNamedBy(variable: string, { variables }: Environment): Candidate[] {
  return variables.flatMap((set) => set[variable]?.trim() || []).map((dir) => ({ dir }));
}

/** The first value that is not blank. */
export const valueOfVariable = (variable: string, environment: Environment): string | undefined =>
  foldersNamedBy(variable, environment)[0]?.dir;

/** The folder that the variable names, or else the usual one, which is given from the user's home. */
export function folderInUse(variable: string, usual: string, environment: Environment): string {
  const [named] = foldersNamedBy(variable, environment);
  return named ? expandFolder(named.dir, environment.userHome) : path.join(environment.userHome, usual);
}
