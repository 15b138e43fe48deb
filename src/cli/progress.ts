import type { Engine } from "../engine/engine";
import type { ScanProgress } from "../model/rescan";
import { fullCount } from "../model/words";

/** Also the wait before the first line, so that a quick command shows none. */
const REDRAW_MS = 250;
const ERASE_LINE = "\r\x1b[K";

export const progressText = ({ done, total }: ScanProgress): string =>
  `Reading transcripts: ${fullCount(done)} of ${fullCount(total)}`;

/** While the work scans, keeps one line on standard error up to date, if that is a terminal. It is erased at the end. */
export async function withProgress<Result>(engine: Engine, work: Promise<Result>): Promise<Result> {
  // Roots finish at different times, and what one has done must not drop out of the count.
  const scans = new Map<object, ScanProgress>();
  let isShown = false;
  const timer = setInterval(() => {
    if (!process.stderr.isTTY || process.env["TERM"] === "dumb") return;
    for (const { scanner } of engine.roots) if (scanner.progress) scans.set(scanner, scanner.progress);
    const sum = (part: keyof ScanProgress) => [...scans.values()].reduce((count, scan) => count + scan[part], 0);
    const own = sum("total") > 0 && progressText({ done: sum("done"), total: sum("total") });
    const text = own || engine.features.flatMap((feature) => feature.status?.().hostProgress ?? [])[0];
    if (!text) return;
    isShown = true;
    process.stderr.write(ERASE_LINE + text);
  }, REDRAW_MS).unref();
  try {
    return await work;
  } finally {
    clearInterval(timer);
    if (isShown) process.stderr.write(ERASE_LINE);
  }
}
