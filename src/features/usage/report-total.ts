import type { ComputedCost, TokenTotals } from "../../model/session";
import { NANODOLLARS } from "./ledger/batch";
import { expiryCostOf, kindName, type Rates, savingOf, tokenCostOf, userRates } from "./prices";
import type { Sum } from "./totals/sums";
import type { Totals } from "./totals/totals";
import { type CacheEffect, tokenSum, type UsageTotal, type UserPrice } from "./types";

/** The totals, and the user's own prices for their kinds. */
export class PricedTotals {
  readonly #rates: (Rates | null)[] = [];

  constructor(
    readonly totals: Totals,
    readonly prices: Record<string, UserPrice>,
  ) {}

  nameOf(kind: number): string {
    return kindName(this.totals.kinds[kind]?.kind ?? [null, null]);
  }

  userRatesOf(kind: number): Rates | null {
    if (this.#rates[kind] === undefined)
      this.#rates[kind] = userRates(this.prices, this.totals.kinds[kind]?.kind ?? [null, null]) ?? null;
    return this.#rates[kind];
  }
}

/** Adds up some of the sums. */
export class ReportTotal {
  readonly #tokens: TokenTotals = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0 };
  #replies = 0;
  #cost = 0;
  #saving = 0;
  #expiredTokens = 0;
  #expiryCost = 0;
  #unpricedTokens = 0;
  #unpriced: Set<string> | undefined;

  constructor(
    private readonly priced: PricedTotals,
    sums: Sum[],
  ) {
    for (const sum of sums) this.#add(sum);
  }

  get isEmpty(): boolean {
    return this.#replies === 0 && tokenSum(this.#tokens) === 0;
  }

  #add(sum: Sum): void {
    const { kind, input, cacheRead, cacheWrite, output, expiredCacheWrite, unpricedTokens } = sum;
    const tokens = this.#tokens;
    tokens.input += input;
    tokens.cacheRead += cacheRead;
    tokens.cacheWrite += cacheWrite;
    tokens.output += output;
    this.#replies += sum.replies;
    this.#expiredTokens += expiredCacheWrite;

    const rates = this.priced.userRatesOf(kind);
    if (rates) {
      // The user's prices have no tiers, so they can be applied to a sum.
      const billed = { input, cacheRead, cacheWrite, hourCacheWrite: 0, expiredCacheWrite, output };
      this.#cost += tokenCostOf(rates, billed) + sum.searchCost;
      this.#saving += savingOf(rates, billed);
      this.#expiryCost += expiryCostOf(rates, billed);
      return;
    }
    this.#cost += sum.cost;
    this.#saving += sum.saving;
    this.#expiryCost += sum.expiryCost;
    if (unpricedTokens === 0) return;
    this.#unpricedTokens += unpricedTokens;
    this.#unpriced ??= new Set();
    this.#unpriced.add(this.priced.nameOf(kind));
  }

  get cost(): ComputedCost {
    return { usd: this.#usd, unpricedModels: this.#unpriced ? [...this.#unpriced].sort() : [] };
  }

  get total(): UsageTotal {
    return { replies: this.#replies, tokens: this.#tokens, usd: this.#usd, unpricedTokens: this.#unpricedTokens };
  }

  get cache(): CacheEffect {
    const [savedUsd, expiredUsd] = [this.#saving / NANODOLLARS, this.#expiryCost / NANODOLLARS];
    return { savedUsd, expiredTokens: this.#expiredTokens, expiredUsd };
  }

  get #usd(): number | null {
    return this.#cost > 0 || this.#unpricedTokens < tokenSum(this.#tokens) ? this.#cost / NANODOLLARS : null;
  }
}
