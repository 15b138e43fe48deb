import { errorMessage, type Problem } from "../model/problem";

export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

/** For `.catch`: a missing file becomes `undefined`, and any other failure is still thrown. */
export function ifMissing(error: unknown): undefined {
  if (errorCode(error) !== "ENOENT") throw error;
}

/** Missing, or below something that is no folder. */
export const isGone = (error: unknown): boolean => ["ENOENT", "ENOTDIR"].includes(errorCode(error) ?? "");

export function ifGone(error: unknown): undefined {
  if (!isGone(error)) throw error;
}

/** A file was read, and what it holds is at fault. */
export class MalformedError extends Error {}

export function unreadable(path: string, error: unknown): Problem {
  const fix =
    error instanceof MalformedError
      ? "Correct the file. Figures that depend on it may be wrong meanwhile."
      : "Check that it is an ordinary file or folder that you may read, on a disk that responds.";
  return { path, message: `Cannot be read: ${errorMessage(error)}`, fix, affectsFigures: true };
}
