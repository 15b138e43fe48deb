// Dates and time zones as people type them.
import { addDays } from "../model/time";

const YEAR_FIRST = /^(\d{4})(?:([-/.])(\d\d?)\2(\d\d?)|(\d\d)(\d\d))$/;

/** Throws an error that names the cause. Only a date with its year first means the same to everyone. */
export function parseDay(typed: string): string {
  const text = typed.trim();
  const [, year, , ...rest] = YEAR_FIRST.exec(text) ?? [];
  if (year === undefined) {
    const isAmbiguous = /^(\d\d?[-/.]\d\d?([-/.]\d{2,4})?|\d{6})$/.test(text);
    const cause = isAmbiguous ? "It is ambiguous: day and month could be either way round." : "It is not a date.";
    throw new Error(`${cause} Put the full year first, as in 2026-10-01.`);
  }
  const day = [year, ...rest.flatMap((part) => part?.padStart(2, "0") ?? [])].join("-");
  if (Number.isNaN(Date.parse(day)) || addDays(day, 0) !== day)
    throw new Error("There is no such day. Write the year, the month and the day, as in 2026-10-01.");
  return day;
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
