import type { ActivityState } from "./facts";
import type { Liveness, Surface } from "./session";
import { MINUTE, SECOND } from "./time";

export const RECENT_MS = 10 * MINUTE;
/** An agent's last records can land a moment after its evidence of life is gone. */
export const LATE_RECORDS_MS = 30 * SECOND;

/** What an agent's evidence of life says about one session. */
export interface Presence {
  liveness: Liveness;
  /** Why liveness is unknown. */
  reason?: string;
  /** A process that cannot be verified says that it has the session. */
  isHeld?: boolean;
  /**
   * What the agent's processes suggest, where none says which session it has. `writer`: one in its folder began before
   * its last record. `possible`: one there may have resumed it. `none`: neither. `gone`: its writer is known to be gone.
   */
  process?: "writer" | "possible" | "none" | "gone";
  /** For a session that has ended, if its sign of life tells: whether its user closed it, rather than it being killed. */
  wasLeft?: boolean | undefined;
  /** The agent's own word on what it is doing, which outranks what the transcript suggests. */
  activity?: ActivityState | undefined;
  /** What it says that it waits for, where the transcript may not. */
  waitText?: string | null;
  /** When the activity last changed. */
  changedAt?: number | undefined;
  /** When its process began. */
  startedAt?: number | undefined;
  pids?: number[];
  surface?: Surface | undefined;
  name?: string | undefined;
}

export const DEAD: Presence = { liveness: "dead" };
export const KILLED: Presence = { ...DEAD, wasLeft: false };
export const unknown = (reason: string): Presence => ({ liveness: "unknown", reason });

/** For an agent whose background service runs the turns. A session that it has finished with has not gone missing. */
export const BETWEEN_TURNS = unknown(
  "The agent's background service has no turn to run in it, and does not record who shows it.",
);

export function isLive({ liveness, process }: Presence, lastRecordAt: number | null, now: number): boolean {
  if (liveness !== "unknown") return liveness === "alive";
  if (process === "writer" || process === "possible") return true;
  return lastRecordAt !== null && Math.abs(now - lastRecordAt) <= RECENT_MS;
}

/** A turn completed well after we judged the session dead: its evidence of life is somewhere we do not look. */
export function isTurnAfterEnding(
  judgedDead: { at: number; turns: number },
  turns: number,
  lastTurnAt: number | null,
): boolean {
  return turns > judgedDead.turns && lastTurnAt !== null && lastTurnAt > judgedDead.at + LATE_RECORDS_MS;
}
