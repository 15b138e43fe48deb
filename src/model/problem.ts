/** Something that went wrong. It never quotes a transcript, so it can be pasted in public. */
export interface Problem {
  /** A file, a folder, or the name of a setting. */
  path: string;
  message: string;
  fix: string;
  /** Whether a figure or state on show may be wrong or missing because of it. */
  affectsFigures: boolean;
}

/** One line of Doctor's report. */
export type Finding = { level: "ok"; text: string } | { level: "note" | "problem"; text: string; fix: string };

export interface DoctorReport {
  sections: { title: string; findings: Finding[] }[];
}

export const ok = (text: string): Finding => ({ level: "ok", text });
export const note = (text: string, fix: string): Finding => ({ level: "note", text, fix });
export const trouble = (text: string, fix: string): Finding => ({ level: "problem", text, fix });

export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

export const errorMessage = (error: unknown): string => (error instanceof Error ? error.message : String(error));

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
