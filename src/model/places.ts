import type { Launch, Session } from "./session";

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
  /** True if all that points here is that the session's agent runs here, in the session's folder. */
  isGuess: boolean;
  /** Stopped, as by Ctrl+Z, so the terminal shows something else. */
  isSuspended: boolean;
}

/** What one window can tell of where a session runs. */
export interface Sighting<Place = TerminalPlace> {
  /** Whether any process of this machine has the session, or may have it. */
  hasProcess: boolean;
  place: Place | undefined;
  /** Terminals that may have it, when too little points to any one. */
  candidates: Place[];
  /** How to attach to the tmux pane that it runs in. */
  tmuxAttach: Launch | undefined;
}

export const NOWHERE: Sighting<never> = { hasProcess: false, place: undefined, candidates: [], tmuxAttach: undefined };

/** The answer of a window that was asked to show a session, and has. */
export interface ShownElsewhere {
  windowName: string;
  isRaised: boolean;
}
