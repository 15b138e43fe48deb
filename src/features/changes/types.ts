import type { Problem } from "../../model/problem";
import type { ChangeTotal } from "../../model/session";

export type ChangeAction = "added" | "modified" | "deleted";

/** What one session did to one file, net. */
export interface FileChange {
  path: string;
  action: ChangeAction;
  added: number;
  removed: number;
  /** Null where there is no file. Without the whole file, these hold only the edited passages. */
  before: string | null;
  after: string | null;
  /** Why it is not exact, as a sentence. Null if it is. */
  doubt: string | null;
  /** Whether it, or the file that it was moved from, is executable in the last commit. */
  isExecutable: boolean;
}

/** All of a session's edits, or those since the user's last prompt. */
export type Span = "all" | "lastPrompt";

/** A session's newest change to a file. */
export interface Touch {
  /** Of the main session, also if a subagent made the change. */
  key: string;
  action: ChangeAction;
  at: string | null;
  /** Where the call is. */
  place: { key: string; line: number; earlierTranscript: string | undefined };
}

export interface Touches {
  /** The session that was last active comes first. */
  touches: Touch[];
  problems: Problem[];
  isDone: boolean;
}

/** With links resolved: where a session works, and the top of the working tree around that. */
export interface Folders {
  cwd: string;
  top: string;
}

export interface ChangesCalls {
  changesOf(key: string, span: Span): Promise<FileChange[]>;
  foldersOf(key: string): Promise<Folders | null>;
  totalOf(key: string): Promise<ChangeTotal>;
  /** The real paths that live sessions have changed, each with their keys. */
  changedByLive(): Promise<Map<string, string[]>>;
  realPathOf(file: string): Promise<string>;
  markCheckoutSeen(key: string): Promise<void>;
  handoffOf(key: string): Promise<string>;
  /** Begins to look for the sessions that changed a file, in place of any other such look. */
  startTouched(id: number, file: string): void;
  /** Undefined once that look has been stopped. */
  touchedSoFar(id: number): Touches | undefined;
  stopTouched(id: number): void;
}

export function totalOf(changes: FileChange[]): ChangeTotal {
  const sum = (side: "added" | "removed") => changes.reduce((total, change) => total + change[side], 0);
  const inexact = changes.filter(({ doubt }) => doubt !== null).length;
  return { added: sum("added"), removed: sum("removed"), files: changes.length, inexact };
}
