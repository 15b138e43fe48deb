import type { Session } from "./session";

/** A session as one editor window sees it. */
export interface PlacedSession extends Session {
  /** The repository that its folder belongs to, the same for every worktree; else the folder itself. */
  project: string | null;
  /** Whether its folder is in a linked git worktree, and not in the main one. */
  inWorktree: boolean;
  inWorkspace: boolean;
}

/** The processes of a background server lead to no terminal, or to the one that happened to start it. */
export const hasOwnProcess = ({ pids, surface }: Session): boolean => pids.length > 0 && surface !== "background";

export interface TmuxPane {
  /** The program and the options that reach its server. */
  tmux: string[];
  id: string;
  clientTty: string;
  /** Whether it is the active pane of that client. */
  isShown: boolean;
}

/** Where in a window a session runs. */
export interface TerminalPlace {
  terminalPid: number;
  pane: TmuxPane | null;
}

/** The answer of a window that was asked to show a session, and has. */
export interface ShownElsewhere {
  windowName: string;
  isRaised: boolean;
}
