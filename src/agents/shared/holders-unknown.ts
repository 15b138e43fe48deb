import { errorMessage, type Problem } from "../../model/problem";

/** For a failure of `System.lockHolders` or `System.writersUnder`. */
export const holdersUnknown = (folder: string, error: unknown): Problem => ({
  path: folder,
  code: "liveness-unknown",
  message: `The holders of its files cannot be looked up: ${errorMessage(error)}`,
  fix: "Check that /proc, or lsof on macOS, is available.",
  affectsFigures: true,
});
