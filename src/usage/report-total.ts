import type { TokenTotals } from "../model/session";
import { type CacheEffect, type ComputedCost, tokenSum, type UsageTotal } from "../model/usage";
import type { RequestCount } from "./count";
import { expiryCostOf, kindName, type Rates, savingOf, tokenCostOf, type UserPrice, userRates } from "./prices";
import { fieldOf, NANODOLLARS } from "./rows";
import * as Sum from "./sums";

/** A count, and the user's own prices for its kinds. */
export class PricedCount {
  readonly #rates: (Rates | null)[] = [];

  constructor(
    readonly count: RequestCount,
    readonly prices: Record<string, UserPrice>,
  ) {}

  nameOf(kind: number): string {
    return kindName(this.count.kinds[kind] ?? [null, null]);
  }

  userRatesOf(kind: number): Rates | null {
    if (this.#rates[kind] === undefined)
      this.#rates[kind] = userRates(this.prices, this.count.kinds[kind] ?? [null, null]) ?? null;
    return this.#rates[kind];
  }
}

/** Adds up some of a count's sums. */
export class ReportTotal {
  readonly #tokens: TokenTotals = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0 };
  #replies = 0;
  #cost = 0;
  #saving = 0;
  #expiredTokens = 0;
  #expiryCost = 0;
  #unpricedTokens = 0;
  #unpriced: Set<string> | undefined;

  constructor(private readonly priced: PricedCount) {}

  /** A sum whose requests have all gone to another owner adds nothing. */
  get isEmpty(): boolean {
    return this.#replies === 0 && tokenSum(this.#tokens) === 0;
  }

  add(sum: number): void {
    const { numbers } = this.priced.count.sums;
    const input = fieldOf(numbers, sum + Sum.INPUT);
    const cacheRead = fieldOf(numbers, sum + Sum.CACHE_READ);
    const cacheWrite = fieldOf(numbers, sum + Sum.CACHE_WRITE);
    const output = fieldOf(numbers, sum + Sum.OUTPUT);
    const expiredCacheWrite = fieldOf(numbers, sum + Sum.EXPIRED_CACHE_WRITE);
    const tokens = this.#tokens;
    tokens.input += input;
    tokens.cacheRead += cacheRead;
    tokens.cacheWrite += cacheWrite;
    tokens.output += output;
    this.#replies += fieldOf(numbers, sum + Sum.REPLIES);
    this.#expiredTokens += expiredCacheWrite;

    const kind = fieldOf(numbers, sum + Sum.KIND);
    const rates = this.priced.userRatesOf(kind);
    if (rates) {
      // The user's prices have no tiers, so they can be applied to a sum.
      const billed = { input, cacheRead, cacheWrite, hourCacheWrite: 0, expiredCacheWrite, output };
      this.#cost += tokenCostOf(rates, billed) + fieldOf(numbers, sum + Sum.SEARCH_COST);
      this.#saving += savingOf(rates, billed);
      this.#expiryCost += expiryCostOf(rates, billed);
      return;
    }
    this.#cost += fieldOf(numbers, sum + Sum.COST);
    this.#saving += fieldOf(numbers, sum + Sum.SAVING);
    this.#expiryCost += fieldOf(numbers, sum + Sum.EXPIRY_COST);
    const unpriced = fieldOf(numbers, sum + Sum.UNPRICED_TOKENS);
    if (unpriced === 0) return;
    this.#unpricedTokens += unpriced;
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
