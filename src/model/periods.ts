import { addDays } from "./time";

export const PERIODS = ["day", "week", "month"] as const;
export type Period = (typeof PERIODS)[number];

/** Days are written as `2026-10-01`, and both ends are included. */
export interface Span {
  since: string;
  until: string;
}

/** A week begins on Monday, and is named by that day. */
export function periodOf(day: string, period: Period): string {
  if (period === "week") return addDays(day, -((new Date(day).getUTCDay() + 6) % 7));
  return period === "month" ? day.slice(0, 7) : day;
}

/** The day, week or month that holds a day. */
export function spanAround(day: string, period: Period): Span {
  const key = periodOf(day, period);
  if (period !== "month") return { since: key, until: period === "week" ? addDays(key, 6) : key };
  const since = `${key}-01`;
  return { since, until: addDays(`${periodOf(addDays(since, 31), "month")}-01`, -1) };
}
