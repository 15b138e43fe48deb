// The wording about usage that the editor and the CLI share.
import { HOUR } from "./time";
import type { ComputedCost, LimitView } from "./usage";
import { ago, fullCount, shortCount, timeLeft } from "./words";

const WEEKDAYS = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];

/** What has no price, or costs less than a cent, is never written as $0. */
export function dollars(usd: number | null): string {
  if (usd === null) return "no price";
  if (usd < 0) return `-${dollars(-usd)}`;
  if (usd > 0 && usd < 0.005) return "<$0.01";
  const [whole, cents] = usd.toFixed(2).split(".");
  return `$${fullCount(Number(whole))}.${cents}`;
}

/** What has a price in part is a lower bound. */
export const costCell = ({ usd, unpricedTokens }: { usd: number | null; unpricedTokens: number }): string =>
  `${dollars(usd)}${usd !== null && unpricedTokens > 0 ? "+" : ""}`;

export const largeCount = (count: number): string =>
  count < 999.5e6 ? shortCount(count < 1e7 ? count : Number(count.toPrecision(3))) : `${(count / 1e9).toFixed(2)}B`;

export function costText({ usd, unpricedModels }: ComputedCost): string {
  const unpriced = `no price for ${unpricedModels.join(", ")}`;
  if (usd === null) return unpriced;
  return `${dollars(usd)} API-equivalent${unpricedModels.length > 0 ? `, and ${unpriced}` : ""}`;
}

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
