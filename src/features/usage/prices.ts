// Prices as plain data, which is saved with the totals so that most runs never load the price table.
import { DAY } from "../../model/time";
import { type Kind, NANODOLLARS } from "./ledger/batch";
import type { UserPrice } from "./types";

/** Dollars per million tokens, and per search. */
export interface Rates {
  input: number;
  cacheRead: number;
  cacheWrite: number;
  hourCacheWrite: number;
  output: number;
  webSearch: number;
}

/** The rates from a date on, from a time of day (UTC) on, and for prompts above a size. */
export interface Step {
  since: number;
  sinceTimeOfDay: number;
  abovePrompt: number;
  rates: Rates;
}

/** In rising order of date, time of day and size. Empty if there is no price. */
export type Schedule = Step[];

export function ratesAt(schedule: Schedule, at: number, promptTokens: number): Rates | undefined {
  for (let index = schedule.length - 1; index >= 0; index--) {
    const step = schedule[index] as Step;
    if (
      at >= step.since &&
      promptTokens > step.abovePrompt &&
      (step.sinceTimeOfDay === 0 || at % DAY >= step.sinceTimeOfDay)
    )
      return step.rates;
  }
  return undefined;
}

/** How reports name a kind, and how the `prices` setting does. */
export const kindName = ([model, tier]: Kind): string => `${model ?? "unknown"}${tier ? ` (${tier})` : ""}`;

/** A price for a model also serves its tiers, unless they have their own. */
export function userRates(prices: Record<string, UserPrice>, kind: Kind): Rates | undefined {
  const named = (name: string) =>
    Object.entries(prices).find(([id]) => id.trim().toLowerCase() === name.toLowerCase())?.[1];
  const price = named(kindName(kind)) ?? named(kindName([kind[0], null]));
  if (!price) return undefined;
  const { input, output, cacheRead = input, cacheWrite = input } = price;
  return { input, output, cacheRead, cacheWrite, hourCacheWrite: cacheWrite, webSearch: 0 };
}

export interface Billed {
  input: number;
  cacheRead: number;
  cacheWrite: number;
  hourCacheWrite: number;
  expiredCacheWrite: number;
  output: number;
}

const writeCost = (rates: Rates, { cacheWrite, hourCacheWrite }: Billed) =>
  (cacheWrite - hourCacheWrite) * rates.cacheWrite + hourCacheWrite * rates.hourCacheWrite;

// Each of these is in nanodollars.

export const tokenCostOf = (rates: Rates, billed: Billed): number =>
  Math.round(
    1000 *
      (billed.input * rates.input +
        billed.cacheRead * rates.cacheRead +
        writeCost(rates, billed) +
        billed.output * rates.output),
  );

export const searchCostOf = (rates: Rates, searches: number): number =>
  Math.round(searches * rates.webSearch * NANODOLLARS);

export const savingOf = (rates: Rates, billed: Billed): number =>
  Math.round(
    1000 *
      ((billed.cacheRead + billed.cacheWrite) * rates.input -
        billed.cacheRead * rates.cacheRead -
        writeCost(rates, billed)),
  );

export const expiryCostOf = (rates: Rates, billed: Billed): number =>
  billed.expiredCacheWrite &&
  Math.round(1000 * billed.expiredCacheWrite * (writeCost(rates, billed) / billed.cacheWrite - rates.cacheRead));

/** The build keeps this path, and puts a bundle of its own there. */
export const loadPriceTable = () => import("./price-table.js");
