export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** The system dates files by a coarser clock than the one that an agent dates its records by. */
export const FILE_TIME_SLACK_MS = 50;

export const isoTime = (at: number): string => new Date(at).toISOString();
export const isoTimeOrNull = (at: number | null): string | null => (at === null ? null : isoTime(at));

const PLAIN_UTC_TIME = /^\d{4}-\d\d-\d\dT(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{3}Z$/;
const lastHour = { text: "1970-01-01T00", at: 0 };

const digitAt = (text: string, index: number) => text.charCodeAt(index) - 48;
const twoDigitsAt = (text: string, index: number) => 10 * digitAt(text, index) + digitAt(text, index + 1);

/** `Date.parse` is slow for a scan, which meets a time in every line. Nearly all are in the hour of the one before. */
function parsePlainUtc(text: string): number {
  if (!text.startsWith(lastHour.text)) {
    lastHour.text = text.slice(0, 13);
    lastHour.at = Date.parse(`${lastHour.text}:00Z`);
  }
  const milliseconds = 10 * twoDigitsAt(text, 20) + digitAt(text, 22);
  return lastHour.at + twoDigitsAt(text, 14) * MINUTE + twoDigitsAt(text, 17) * SECOND + milliseconds;
}

/** Epoch milliseconds of an ISO timestamp. `Date.parse` alone would take "1" for a date. */
export function parseTime(text: string | null | undefined): number | null {
  if (!text) return null;
  const at = PLAIN_UTC_TIME.test(text) ? parsePlainUtc(text) : /^\d{4}-\d\d-\d\dT/.test(text) && Date.parse(text);
  return at === false || Number.isNaN(at) ? null : at;
}

export function latest(...times: (number | null | undefined)[]): number | null {
  return times.reduce<number | null>((best, at) => (at != null && (best === null || at > best) ? at : best), null);
}

/** The end of the year 9999. */
export const LAST_TIME = 253_402_300_799_000;

export const fromEpochSeconds = (seconds: unknown): number | null =>
  typeof seconds === "number" && seconds > 0 && seconds * SECOND <= LAST_TIME ? seconds * SECOND : null;

/** A day is written as `2026-10-01`. */
export const addDays = (day: string, days: number): string => isoTime(Date.parse(day) + days * DAY).slice(0, 10);
