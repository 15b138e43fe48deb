export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const isoTime = (at: number): string => new Date(at).toISOString();
export const isoTimeOrNull = (at: number | null): string | null => (at === null ? null : isoTime(at));

/** Epoch milliseconds of an ISO timestamp. `Date.parse` alone would take "1" for a date. */
export function parseTime(text: string | null | undefined): number | null {
  const at = text && /^\d{4}-\d\d-\d\dT/.test(text) ? Date.parse(text) : Number.NaN;
  return Number.isNaN(at) ? null : at;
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
