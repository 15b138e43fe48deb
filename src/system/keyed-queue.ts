import { NO_PROGRESS_MS, type WorkControl, withWatchdog } from "./watchdog";

/**
 * Runs the tasks of each key one at a time, under a watchdog. While an abandoned task still hangs, its key's tasks
 * fail at once: each would tie up another of the four threads that all file calls in the process share.
 */
export class KeyedQueue {
  readonly #last = new Map<string, Promise<unknown>>();
  readonly #running = new Set<string>();

  run<Result>(key: string, task: (control: WorkControl) => Promise<Result>): Promise<Result> {
    const start = () =>
      withWatchdog(NO_PROGRESS_MS, async (control) => {
        if (this.#running.has(key)) throw new Error("an earlier read of it still hangs");
        this.#running.add(key);
        return task(control).finally(() => this.#running.delete(key));
      });
    const result = (this.#last.get(key)?.then(start, start) ?? start()).finally(() => {
      if (this.#last.get(key) === result) this.#last.delete(key);
    });
    this.#last.set(key, result);
    return result;
  }
}
