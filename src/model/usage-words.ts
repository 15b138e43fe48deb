// The wording about usage that the editor and the CLI share.

import type { ComputedCost } from "./session";
import { fullCount, shortCount } from "./words";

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
  unpricedTokens === 0 ? dollars(usd) : usd ? `${dollars(usd)}+` : dollars(null);

export const largeCount = (count: number): string =>
  count < 999.5e6 ? shortCount(count < 1e7 ? count : Number(count.toPrecision(3))) : `${(count / 1e9).toFixed(2)}B`;

export function costText({ usd, unpricedModels }: ComputedCost): string {
  const unpriced = `no price for ${unpricedModels.join(", ")}`;
  if (usd === null || (usd === 0 && unpricedModels.length > 0)) return unpriced;
  return `${dollars(usd)} API-equivalent${unpricedModels.length > 0 ? `, and ${unpriced}` : ""}`;
}
