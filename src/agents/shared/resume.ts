import type { Launch } from "../../model/session";

/** Null for an id that the program could take for an option, or a Windows launcher script for syntax. */
export function resumeLaunch(id: string, program: string, verb: string, env: Launch["env"]): Launch | null {
  return /^\w[\w-]*$/.test(id) ? { program, args: [verb, id], env } : null;
}
