import { type Stats, stat } from "node:fs";
import { PATIENCE_MS, withWatchdog } from "./patience";

/** Few enough that a live update never queues for long behind them. */
const BATCH = 256;

/** The callback form, because with thousands of files a promise and a timer for each cost more than the calls. */
function statBatch(files: string[], stats: Map<string, Stats>): Promise<void> {
  return new Promise((resolve) => {
    let pending = files.length;
    for (const file of files) {
      stat(file, (error, found) => {
        if (!error) stats.set(file, found);
        if (--pending === 0) resolve();
      });
    }
  });
}

/** A quick first look. A file that gives no answer is left out, for a closer look to find out why. */
export async function statMany(files: string[]): Promise<Map<string, Stats>> {
  const stats = new Map<string, Stats>();
  for (let from = 0; from < files.length; from += BATCH) {
    const batch = () => statBatch(files.slice(from, from + BATCH), stats).then(() => true);
    if (!(await withWatchdog(PATIENCE_MS, batch).catch(() => false))) break;
  }
  return stats;
}
