import type { Session } from "./session";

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
