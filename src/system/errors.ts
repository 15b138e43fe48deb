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

/** The errors that the language throws at a mistake in our code. Node's own have a `code`, even those of these classes. */
const isOurFault = (error: unknown): error is Error =>
  (error instanceof TypeError || error instanceof RangeError || error instanceof ReferenceError) &&
  !errorCode(error)?.match(/^E(?!RR_)|^ERR_(ENCODING|FS)_/);

/** Any other error keeps the given code and fix. */
export function blamed(error: unknown, problem: Omit<Problem, "affectsFigures">): Problem {
  if (!isOurFault(error)) return { ...problem, affectsFigures: true };
  const fix = 'This is a fault in Context Ring. Please report it, with the output of "Show log".';
  const stack = (error.stack ?? "")
    .split("\n")
    .filter((line) => /^\s+at /.test(line))
    .join("\n");
  return { ...problem, code: "internal", fix, affectsFigures: true, stack };
}

export function unreadable(path: string, error: unknown): Problem {
  const fix =
    error instanceof MalformedError
      ? "Correct the file. Figures that depend on it may be wrong meanwhile."
      : "Check that it is an ordinary file or folder that you may read, on a disk that responds.";
  return blamed(error, { code: "unreadable", path, message: `Cannot be read: ${errorMessage(error)}`, fix });
}

/** `step` is the work that failed, such as "Loading the index". */
export function failure(step: string, path: string, error: unknown): Problem {
  const fix = "Check that the disk responds, has room, and may be written to.";
  return blamed(error, { code: "failed", path, message: `${step} failed: ${errorMessage(error)}`, fix });
}
