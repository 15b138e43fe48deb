import os from "node:os";
import envPaths from "env-paths";
import { expandFolder } from "./paths";

/** The per-user folder that every window, editor and the CLI share. */
export const stateFolder = (named = process.env["CONTEXT_RING_STATE_DIR"]): string =>
  expandFolder(named || envPaths("context-ring", { suffix: "" }).data, os.homedir());
