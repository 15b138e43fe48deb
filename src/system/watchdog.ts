import { SECOND } from "../model/time";

/** How long a file call or a read may go without progress. */
export const NO_PROGRESS_MS = 15 * SECOND;

/** What long work is given: it reports progress, and stops when the signal fires. */
export interface WorkControl {
  signal: AbortSignal;
  onProgress(): void;
}

/** Rejects, and fires the work's signal, once the work has gone for `limitMs` without progress. */
export function withWatchdog<Result>(
  limitMs: number,
  work: (control: WorkControl) => Promise<Result>,
): Promise<Result> {
  return new Promise((resolve, reject) => {
    const controller = new AbortController();
    const timer = setTimeout(() => {
      controller.abort(new Error(`no progress for ${limitMs / SECOND} s`));
      reject(controller.signal.reason);
    }, limitMs);
    const control = {
      // Node makes a signal only on first use, and it costs more than a small file call does.
      get signal() {
        return controller.signal;
      },
      onProgress: () => void timer.refresh(),
    };
    work(control)
      .then(resolve, reject)
      .finally(() => clearTimeout(timer));
  });
}
