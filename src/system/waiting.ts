import { MINUTE, SECOND } from "../model/time";

const FIRST_PAUSE_MS = 10 * SECOND;
const LONGEST_PAUSE_MS = 5 * MINUTE;

/** Spaces out the attempts at something that keeps failing: the pause doubles with each failure. */
export class Backoff {
  #pauseMs = 0;
  #failedAt = 0;

  /** The clock may have stepped back. */
  get isDue(): boolean {
    return Math.abs(Date.now() - this.#failedAt) >= this.#pauseMs;
  }

  noteFailure(): void {
    this.#pauseMs = Math.min(2 * this.#pauseMs || FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
    this.#failedAt = Date.now();
  }
}

/** The work's result, or undefined if it takes longer. The work itself goes on. */
export function waitAtMost<Result>(limitMs: number, work: Promise<Result>): Promise<Result | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => resolve(undefined), limitMs);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
