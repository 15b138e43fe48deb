import { HOUR } from "../../model/time";
import { ago, timeLeft } from "../../model/words";
import type { LimitView } from "./types";

const WEEKDAYS = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];

/** In the machine's time zone, with the day once that is in doubt. */
function clockTime(at: number, now: number): string {
  const date = new Date(at);
  return `${at - now > 12 * HOUR ? `${WEEKDAYS[date.getDay()]} ` : ""}${date.toTimeString().slice(0, 5)}`;
}

export const limitTimes = ({ resetsAt, reportedAt }: LimitView, now: number): string =>
  `${resetsAt ? `resets in ${timeLeft(Date.parse(resetsAt) - now)}, ` : ""}reported ${ago(reportedAt, now)}`;

export function paceText({ pace, resetsAt }: LimitView, now: number): string | null {
  if (!pace) return null;
  if (!pace.fullAt) return "at this rate, it lasts until it resets";
  const fullAt = Date.parse(pace.fullAt);
  if (fullAt <= now) return "at this rate, full by now";
  const lead = resetsAt ? `, ${timeLeft(Date.parse(resetsAt) - fullAt)} before it resets` : "";
  return `at this rate, full at ${clockTime(fullAt, now)}${lead}`;
}
