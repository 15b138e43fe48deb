import type { PlacedSession, ShownElsewhere, Sighting, TerminalPlace, TmuxPane } from "../model/places";
import type { DoctorReport } from "../model/problem";
import type { RescanMode, RescanResult } from "../model/rescan";
import type { Patch } from "../model/session-patch";
import type { Configuration, Status } from "../model/status";

export interface WorkerSetup {
  configuration: Configuration;
  workspaceFolders: string[];
  /** Set on another host, where the worker has no window of its own: when the user added that host. */
  hostAddedAt?: number;
}

/** What the editor asks of the worker. Each feature adds calls of its own. */
export interface WorkerCalls {
  configure(setup: WorkerSetup): Promise<void>;
  /** Probes every session for staleness. */
  checkEverything(): Promise<void>;
  /** Resolves when what depends on other sessions, such as overlaps, has been worked out and posted. */
  settle(): Promise<void>;
  rescan(mode: RescanMode): Promise<RescanResult>;
  doctor(): Promise<DoctorReport>;
  /** By key, the live sessions that run in the terminals with these process ids. */
  findTerminals(terminalPids: number[]): Promise<Map<string, TerminalPlace>>;
  sight(key: string, terminalPids: number[]): Promise<Sighting>;
  /** The file to give to the launcher. Undefined if some window has opened the session already. */
  claimLaunch(key: string): Promise<string | undefined>;
  forgetLaunch(key: string): Promise<void>;
  showPane(pane: TmuxPane): Promise<void>;
  /** Undefined if no other window has the session's terminal. */
  showInOtherWindow(key: string): Promise<ShownElsewhere | undefined>;
  ping(): void;
  /** Releases the lock, which terminating the thread would leave behind. */
  stop(): Promise<void>;
}

export interface Update {
  changed: Patch<PlacedSession>[];
  removedKeys: string[];
  status?: Status;
}

/** What the worker tells the editor. It awaits each update, so that a flood reaches the editor as many short tasks. */
export interface WorkerEvents {
  onUpdate(update: Update): void;
  /** Another window asks for a session. Undefined if this one does not have its terminal. */
  onShowRequest(key: string): Promise<ShownElsewhere | undefined>;
}

/** Either end of a message channel. */
export interface Port {
  postMessage(message: unknown): void;
  on(event: "message", listener: (message: unknown) => void): unknown;
}
