import { stat } from "node:fs";
import { isGone } from "../system/errors";
import { NO_PROGRESS_MS, withWatchdog } from "../system/watchdog";
import { versionOf } from "./open-file";
import type { Stamp } from "./source";

/** Few enough that a live update never queues for long behind them. */
const AT_ONCE = 16;

/** Uses the callback form, because with thousands of files a promise and a timer for each cost more than the calls. */
export async function stampFiles(files: string[], onProgress: () => void): Promise<Map<string, Stamp | "gone">> {
  const stamps = new Map<string, Stamp | "gone">();
  if (files.length === 0) return stamps;
  const statAll = (resetWatchdog: () => void) =>
    new Promise<void>((resolve) => {
      let [started, finished] = [0, 0];
      const startNext = () => {
        const file = files[started++];
        if (file === undefined) return;
        stat(file, (error, found) => {
          if (!error) stamps.set(file, { version: versionOf(found), size: found.size, modifiedAt: found.mtimeMs });
          else if (isGone(error)) stamps.set(file, "gone");
          resetWatchdog();
          onProgress();
          if (++finished === files.length) resolve();
          else startNext();
        });
      };
      for (let slot = 0; slot < AT_ONCE; slot++) startNext();
    });
  // A file that hangs is left out, and the read that follows names it.
  return withWatchdog(NO_PROGRESS_MS, (control) => statAll(control.onProgress)).then(
    () => stamps,
    () => stamps,
  );
}
