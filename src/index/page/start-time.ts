import { NO_PROGRESS_MS, withWatchdog } from "../../system/watchdog";
import { readUntil } from "../read-until";
import type { Transcripts } from "../transcripts";

/** The time of a transcript's first record that has one. It reads no further. */
export function startOf(transcripts: Transcripts, unit: string): Promise<number | undefined> {
  return withWatchdog(NO_PROGRESS_MS, async (control) => {
    let start: number | undefined;
    await readUntil(control.signal, (signal, stop) =>
      transcripts.read(unit, { ...control, signal, needs: "figures" }, () => (event) => {
        if ("at" in event && event.at !== null) start ??= event.at;
        if (start !== undefined) stop();
      }),
    );
    return start;
  });
}
