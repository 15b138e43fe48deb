import type { RootOutcome } from "../model/rescan";
import { MINUTE, SECOND } from "../model/time";

const RESCAN_EVERY_MS = 10 * MINUTE;
/** The least time before the next automatic rescan, by the outcome of the last. */
const RETRY_MS = { scanned: SECOND, locked: 5 * SECOND, failed: MINUTE };

/** When a root's next automatic rescan is due. A refused one stays due, and waits for the throttle or the lock. */
export class RescanTimer {
  #dueAt = 0;
  #allowedAt = 0;

  isDue(hasStaleSessions: boolean): boolean {
    const now = performance.now();
    return now >= this.#allowedAt && (now >= this.#dueAt || hasStaleSessions);
  }

  noteOutcome(result: RootOutcome): void {
    const now = performance.now();
    if (result.outcome === "scanned") this.#dueAt = now + RESCAN_EVERY_MS;
    this.#allowedAt = now + (result.outcome === "throttled" ? result.retryInMs : RETRY_MS[result.outcome]);
  }
}
