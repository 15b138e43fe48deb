// Days, weeks and months in one time zone. A day is written as `2026-10-01`, which sorts as text.
import { type Period, type Span, spanAround } from "../../model/periods";
import { addDays, DAY, MINUTE } from "../../model/time";
import { QUARTER_MS } from "./totals/sums";

const dayAt = (utc: number) => new Date(utc).toISOString().slice(0, 10);

export const daysBetween = (first: string, last: string): number => (Date.parse(last) - Date.parse(first)) / DAY;

export const earlier = (a: string, b: string): string => (a < b ? a : b);
export const later = (a: string, b: string): string => (a > b ? a : b);

/** What to compare a span with: the same days of the week or month before, else as many days before it. */
export function spanBefore({ since, until }: Span, period: Period): Span {
  if (period !== "month") {
    const back = period === "week" ? 7 : daysBetween(since, until) + 1;
    return { since: addDays(since, -back), until: addDays(until, -back) };
  }
  const own = spanAround(since, "month");
  const before = spanAround(addDays(own.since, -1), "month");
  const sameDay = (day: string) => earlier(addDays(before.since, daysBetween(own.since, day)), before.until);
  return { since: sameDay(since), until: until === own.until ? before.until : sameDay(until) };
}

export class Calendar {
  readonly #days = new Map<number, string>();
  /** By the number of the day, since writing a date is slower than finding it. */
  readonly #written = new Map<number, string>();
  readonly #format: Intl.DateTimeFormat | undefined;

  /** The machine's own zone needs no `Intl`, which takes a while to start. */
  constructor(timeZone?: string) {
    if (timeZone)
      this.#format = new Intl.DateTimeFormat("en-US", { timeZone, year: "numeric", month: "2-digit", day: "2-digit" });
  }

  dayOf(at: number): string {
    if (this.#format) {
      const [month, day, year] = this.#format.format(at).split("/");
      return `${year}-${month}-${day}`;
    }
    const number = Math.floor((at - new Date(at).getTimezoneOffset() * MINUTE) / DAY);
    if (!this.#written.has(number)) this.#written.set(number, dayAt(number * DAY));
    return this.#written.get(number) as string;
  }

  dayOfQuarter(quarter: number): string {
    let day = this.#days.get(quarter);
    if (day === undefined) {
      day = this.dayOf(quarter * QUARTER_MS);
      this.#days.set(quarter, day);
    }
    return day;
  }
}
