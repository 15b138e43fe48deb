export type ProblemCode =
  /** A bug of ours. */
  | "internal"
  | "unreadable"
  | "failed"
  | "invalid-setting"
  | "wrong-folder"
  | "damaged-transcript"
  | "format-drift"
  | "liveness-unknown"
  | "unseen-writer"
  | "server-unreachable"
  | "watcher-failed"
  | "index-damaged"
  | "index-unsaved"
  | "alert-failed"
  | "host-failed"
  | "usage-damaged";

/** Something that went wrong. It never quotes a transcript, so it can be pasted in public. */
export interface Problem {
  code: ProblemCode;
  /** A file, a folder, or the name of a setting. */
  path: string;
  message: string;
  fix: string;
  /** Whether a figure or state on show may be wrong or missing because of it. */
  affectsFigures: boolean;
  /** For an `internal` one: where in our code it arose. It is for the log. */
  stack?: string;
}

/** One line of Doctor's report. */
export type Finding = { level: "ok"; text: string } | { level: "note" | "problem"; text: string; fix: string };

export interface DoctorSection {
  title: string;
  findings: Finding[];
}

export interface DoctorReport {
  sections: DoctorSection[];
}

export const ok = (text: string): Finding => ({ level: "ok", text });
export const note = (text: string, fix: string): Finding => ({ level: "note", text, fix });
export const trouble = (text: string, fix: string): Finding => ({ level: "problem", text, fix });

export const errorMessage = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Replaces whatever was reported under the topic before. An empty list clears it. */
export type ReportProblems = (topic: string, problems: Problem[]) => void;
