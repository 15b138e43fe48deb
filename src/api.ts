import type { Event } from "vscode";
import type { Session } from "./model/session";

export type { Session };

/** What `activate` returns. Sessions are frozen. */
export interface ContextRingApi {
  readonly version: 1;
  /** The main sessions known so far, the most relevant first. */
  readonly sessions: readonly Readonly<Session>[];
  readonly onDidChangeSessions: Event<SessionsChange>;
}

export interface SessionsChange {
  /** Sessions that were added or changed. */
  readonly changed: readonly Readonly<Session>[];
  readonly removed: readonly Readonly<Session>[];
}
