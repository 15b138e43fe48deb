// Claude Code writes some rows a second time, with their old uuid and time: a compaction can append earlier history
// again, and a fork puts the rows that a compaction preserved after its boundary. Such a copy is no new event.
import type { Envelope } from "./records";

export interface Copies {
  /** A mark for each prompt, compaction and first row of a response. */
  marks: string;
  newestAt: number;
  preservedUuids: string[];
  /** Set while the rows are copies, to the response that was copied last. */
  copying: { responseId: string | undefined } | null;
}

/** About 10,000 marks, which is several contexts. They are saved, and parsed again at each append. */
const MARKS_KEPT_LENGTH = 110_000;

export const noCopies = (): Copies => ({ marks: "", newestAt: 0, preservedUuids: [], copying: null });

/** Enough of the uuid and the time to tell the rows of one file apart. */
const markOf = (uuid: string, at: number) => `${uuid.slice(-7)}${at % 1000},`;

export function isCopy(copies: Copies, { uuid, timestamp: at }: Envelope, responseId?: string): boolean {
  if (uuid === undefined || at === null) return false;
  if (copies.preservedUuids.includes(uuid)) return true;
  // Nearly every row is the newest, and needs no search. A clock that steps back only costs the search.
  if (at > copies.newestAt || (at === copies.newestAt && !copies.copying)) return false;
  return (
    (responseId !== undefined && responseId === copies.copying?.responseId) || copies.marks.includes(markOf(uuid, at))
  );
}

/** Whether a row is to be decoded. `opensItem` is false for the later rows of a response. */
export function noteIfOriginal(
  copies: Copies,
  row: Envelope,
  responseId: string | undefined,
  opensItem: boolean,
): boolean {
  copies.copying = isCopy(copies, row, responseId) ? { responseId } : null;
  if (copies.copying) return false;
  if (row.uuid !== undefined && row.timestamp !== null) {
    if (opensItem) copies.marks += markOf(row.uuid, row.timestamp);
    if (copies.marks.length > 2 * MARKS_KEPT_LENGTH) copies.marks = copies.marks.slice(-MARKS_KEPT_LENGTH);
    copies.newestAt = Math.max(copies.newestAt, row.timestamp);
  }
  return true;
}

/** For the rows that have no mark, such as tool results. */
export const isAmongCopies = (copies: Copies, { timestamp }: Envelope): boolean =>
  copies.copying !== null && (timestamp ?? 0) <= copies.newestAt;
