import type { Facts } from "./facts";
import type { Session } from "./session";

/** Completed turns or compactions that are on disk but not behind the figure on show. */
export interface Lag {
  /** The earliest that the probe saw. A steady stream of young turns must not keep the mark away. */
  firstTurnAt: number;
  newestTurnAt: number;
}

/** A turn from the future is not young: one of the two clocks is wrong. */
export const isPastGrace = (turnAt: number, now: number, graceMs: number): boolean => Math.abs(now - turnAt) >= graceMs;

export function stalenessOf(shown: Facts, lag: Lag | undefined, now: number, graceMs: number): Session["stale"] {
  if (!lag || !isPastGrace(lag.firstTurnAt, now, graceMs)) return null;
  const shownAt = shown.figureAt ?? shown.lastRecordAt ?? lag.firstTurnAt;
  return { behindMs: Math.max(0, lag.newestTurnAt - shownAt) };
}
