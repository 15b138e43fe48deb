import { splitTranscript } from "../../model/embedded";
import { NO_PROGRESS_MS, withWatchdog } from "../../system/watchdog";
import { parseRecord } from "../../transcripts/json-record";
import { readUntil } from "../../transcripts/read-until";
import type { Transcripts } from "../../transcripts/transcripts";

/** One record as indented JSON, for a transcript that the editor cannot show as text. */
export function readRecord({ source }: Transcripts, transcript: string, line: number): Promise<string> {
  return withWatchdog(NO_PROGRESS_MS, async (control) => {
    let text: string | undefined;
    await readUntil(control.signal, (signal, stop) =>
      source.read(splitTranscript(transcript).file, { ...control, signal, needs: "text" }, () => (records) => {
        const record = records.find((each) => each.line === line);
        if (!record?.bytes || text !== undefined) return;
        const parsed = parseRecord(record.bytes);
        text = parsed !== "blank" && "record" in parsed ? JSON.stringify(parsed.record, null, 2) : `${record.bytes}`;
        stop();
      }),
    );
    if (text === undefined) throw new Error("That record is too large to read, or no longer in the transcript.");
    return text;
  });
}
