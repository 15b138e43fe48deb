import { splitTranscript } from "../../model/embedded";
import type { OnEvent } from "../../model/events";
import { NO_PROGRESS_MS, withWatchdog } from "../../system/watchdog";
import { readUntil } from "../../transcripts/read-until";
import type { Transcripts } from "../../transcripts/transcripts";

/** For each of these units of one file, the time of its first record that has one. It reads no further. */
export function startsOf(transcripts: Transcripts, units: [string, ...string[]]): Promise<Map<string, number>> {
  const wanted = new Map(units.map((unit) => [splitTranscript(unit).subagentId, unit]));
  const starts = new Map<string, number>();
  return withWatchdog(NO_PROGRESS_MS, async (control) => {
    await readUntil(control.signal, (signal, stop) => {
      const onEvent: OnEvent = (outer) => {
        const [id, event] = outer.type === "embedded" ? [outer.subagentId, outer.event] : [undefined, outer];
        const unit = wanted.get(id);
        if (unit && !starts.has(unit) && "at" in event && event.at !== null) starts.set(unit, event.at);
        if (starts.size === wanted.size) stop();
      };
      return transcripts.follow(
        splitTranscript(units[0]).file,
        { ...control, signal, needs: "figures" },
        () => onEvent,
      );
    });
    return starts;
  });
}
