import { SECOND } from "../model/time";

export const PATIENCE_MS = 15 * SECOND;

/** Rejects once `work` has gone for `limitMs` without finishing or calling `progress`. It cannot stop the work. */
export function withWatchdog<Result>(
  limitMs: number,
  work: (progress: () => void) => Promise<Result>,
): Promise<Result> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`no progress for ${limitMs / SECOND} s`)), limitMs);
    work(() => timer.refresh())
      .then(resolve, reject)
      .finally(() => clearTimeout(timer));
  });
}

/**
 * Runs the work for each key one task at a time, under a watchdog. While an abandoned task still hangs, its key's
 * tasks fail at once: each would tie up another of the four threads that the editor's own file calls share.
 */
export class Lanes {
  readonly #last = new Map<string, Promise<unknown>>();
  readonly #running = new Set<string>();

  constructor(private readonly patienceMs = PATIENCE_MS) {}

  run<Result>(key: string, task: (progress: () => void) => Promise<Result>): Promise<Result> {
    const start = () =>
      withWatchdog(this.patienceMs, async (progress) => {
        if (this.#running.has(key)) throw new Error("an earlier read of it still hangs");
        this.#running.add(key);
        return task(progress).finally(() => this.#running.delete(key));
      });
    const result = (this.#last.get(key)?.then(start, start) ?? start()).finally(() => {
      if (this.#last.get(key) === result) this.#last.delete(key);
    });
    this.#last.set(key, result);
    return result;
  }

  busyKeys(): string[] {
    return [...this.#last.keys()];
  }
}
