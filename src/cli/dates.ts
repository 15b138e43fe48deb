// Dates and time zones as people type them.
import { nearest } from "../model/nearest";
import { type Span, spanAround } from "../model/periods";
import { addDays } from "../model/time";
import { readFlag, UsageError } from "./options";

const YEAR_FIRST = /^(\d{4})(?:([-/.])(\d\d?)(?:\2(\d\d?))?|(\d\d)(\d\d))$/;
const COUNT_BACK = /^(\d{1,4})-?(d|days?|w|weeks?)(-ago)?$/;
const WEEKDAYS = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];
const FORMS = "Write today, yesterday, monday, 7d, last-week, this-month, 2026-10 or 2026-10-01.";

const oneDay = (day: string): Span => ({ since: day, until: day });
const before = (today: string, period: "week" | "month") =>
  spanAround(addDays(spanAround(today, period).since, -1), period);

const NAMED = new Map<string, (today: string) => Span>([
  ["today", oneDay],
  ["yesterday", (today) => oneDay(addDays(today, -1))],
  ["this-week", (today) => spanAround(today, "week")],
  ["last-week", (today) => before(today, "week")],
  ["this-month", (today) => spanAround(today, "month")],
  ["last-month", (today) => before(today, "month")],
]);
for (const [number, name] of WEEKDAYS.entries())
  NAMED.set(name, (today) => oneDay(addDays(today, -((new Date(today).getUTCDay() - number + 7) % 7))));

export const DATE_WORDS = [...NAMED.keys(), "7d", "30d"];

function whyNoDate(text: string): string {
  if (/^(\d\d?[-/.]\d\d?([-/.]\d{2,4})?|\d{6})$/.test(text))
    return "It is ambiguous: day and month could be either way round. Put the full year first, as in 2026-10-01.";
  const [, count, unit = ""] = /^-?(\d{1,4})-?([a-z]*)(-ago)?$/.exec(text) ?? [];
  const days = Math.max(1, Number(count));
  if (unit.startsWith("h")) return `Only whole days are counted. Did you mean ${Math.ceil(days / 24)}d?`;
  if (/^m(o|$)/.test(unit)) return `Months differ in length. Did you mean ${30 * days}d, or last-month?`;
  if (count && days < 1000 && /^(d|$)/.test(unit)) return `It is not a date. Did you mean ${days}d?`;
  const meant = nearest(text, [...NAMED.keys()]);
  return `It is not a date. ${meant ? `Did you mean ${meant}?` : FORMS}`;
}

/**
 * The days that the text stands for. `7d` is the first of the last seven days, of which today is one.
 * Throws an error that names the cause. Only a date with its year first means the same to everyone.
 */
export function parseSpan(typed: string, today: string): Span {
  const text = typed
    .trim()
    .toLowerCase()
    .replace(/[\s_]+/g, "-");
  const named = NAMED.get(text);
  if (named) return named(today);

  const [, count, unit = "", ago] = COUNT_BACK.exec(text) ?? [];
  const days = Number(count) * (unit.startsWith("w") ? 7 : 1);
  if (days > 0) return oneDay(addDays(today, ago ? -days : 1 - days));

  const [, year, , ...rest] = YEAR_FIRST.exec(text) ?? [];
  if (year === undefined) throw new Error(whyNoDate(text));
  const [month, dayOfMonth] = rest.flatMap((part) => part?.padStart(2, "0") ?? []);
  const day = `${year}-${month}-${dayOfMonth ?? "01"}`;
  if (Number.isNaN(Date.parse(day)) || addDays(day, 0) !== day)
    throw new Error(
      `There is no such ${dayOfMonth ? "day" : "month"}. Write the year, the month and the day, as in 2026-10-01.`,
    );
  return dayOfMonth ? oneDay(day) : spanAround(day, "month");
}

/** `--since` takes the first day of what it names, and `--until` the last. */
export function daysFrom(options: { since?: string; until?: string }, today: string) {
  const since = readFlag("since", options.since, (typed) => parseSpan(typed, today).since);
  const until = readFlag("until", options.until, (typed) => parseSpan(typed, today).until);
  if (since && until && since > until) throw new UsageError(`--since ${since} is after --until ${until}. Swap them.`);
  return { since, until };
}

/** Throws if the zone is unknown. Abbreviations are refused, since `IST` or `CST` is several zones. */
export function parseZone(typed: string): string {
  const timeZone = typed.trim();
  const advice = "Use a name such as Europe/Berlin, or UTC.";
  if (/^[a-z]{2,4}t$/i.test(timeZone) && !/^gmt$/i.test(timeZone))
    throw new Error(`An abbreviation can mean several time zones. ${advice}`);
  try {
    return new Intl.DateTimeFormat("en-US", { timeZone }).resolvedOptions().timeZone;
  } catch (cause) {
    throw new Error(`It is not a known time zone. ${advice}`, { cause });
  }
}
