import os from "node:os";
import path from "node:path";
import envPaths from "env-paths";

/** The per-user folder that every window, editor and the CLI share. */
export function stateFolder(named = process.env["CONTEXT_RING_STATE_DIR"]): string {
  const folder = named || envPaths("context-ring", { suffix: "" }).data;
  return path.resolve(folder.replace(/^~(?=$|[\\/])/, () => os.homedir()));
}
