// What each owner spent on each kind of request in each quarter of an hour, the finest step of any time zone.
// Requests are priced one by one as they are added, because a long prompt has its own rates.
import { MINUTE } from "../model/time";
import { type Billed, expiryCostOf, ratesAt, type Schedule, savingOf, searchCostOf, tokenCostOf } from "./prices";
import * as Row from "./rows";
import { fieldOf } from "./rows";
import { Table } from "./table";

export const QUARTER_MS = 15 * MINUTE;

/** Where each field is in a sum. Money is in nanodollars. */
export const OWNER = 0;
export const KIND = 1;
export const QUARTER = 2;
export const REPLIES = 3;
export const INPUT = 4;
export const CACHE_READ = 5;
export const CACHE_WRITE = 6;
export const OUTPUT = 7;
export const EXPIRED_CACHE_WRITE = 8;
export const UNPRICED_TOKENS = 9;
export const COST = 10;
export const SAVING = 11;
export const EXPIRY_COST = 12;
/** The part of the cost that is for web searches, which a user's price for tokens does not replace. */
export const SEARCH_COST = 13;
export const SUM_WIDTH = 14;

export class QuarterHourSums extends Table {
  readonly #byOwner: number[][] = [];

  constructor(numbers?: Float64Array) {
    super(SUM_WIDTH, numbers);
    for (let sum = 0; sum < this.end; sum += SUM_WIDTH) this.of(fieldOf(this.numbers, sum + OWNER)).push(sum);
  }

  of(owner: number): number[] {
    while (this.#byOwner.length <= owner) this.#byOwner.push([]);
    return this.#byOwner[owner] as number[];
  }

  /** Adds a request, or with a `sign` of -1 takes it back. */
  add(rows: Float64Array, row: number, owner: number, schedule: Schedule, sign: 1 | -1): void {
    const at = fieldOf(rows, row + Row.AT);
    const flags = fieldOf(rows, row + Row.FLAGS);
    const billed: Billed = {
      input: fieldOf(rows, row + Row.INPUT),
      cacheRead: fieldOf(rows, row + Row.CACHE_READ),
      cacheWrite: fieldOf(rows, row + Row.CACHE_WRITE),
      hourCacheWrite: fieldOf(rows, row + Row.HOUR_CACHE_WRITE),
      expiredCacheWrite: fieldOf(rows, row + Row.EXPIRED_CACHE_WRITE),
      output: fieldOf(rows, row + Row.OUTPUT),
    };
    const prompt = billed.input + billed.cacheRead + billed.cacheWrite;
    const rates = ratesAt(schedule, at, prompt);
    const sum = this.#sumFor(owner, fieldOf(rows, row + Row.KIND), Math.floor(at / QUARTER_MS));
    if (!(flags & Row.IS_EXTRA)) this.#raise(sum + REPLIES, sign);
    this.#raise(sum + INPUT, sign * billed.input);
    this.#raise(sum + CACHE_READ, sign * billed.cacheRead);
    this.#raise(sum + CACHE_WRITE, sign * billed.cacheWrite);
    this.#raise(sum + OUTPUT, sign * billed.output);
    this.#raise(sum + EXPIRED_CACHE_WRITE, sign * billed.expiredCacheWrite);
    const searchCost = rates ? searchCostOf(rates, fieldOf(rows, row + Row.WEB_SEARCHES)) : 0;
    this.#raise(sum + SEARCH_COST, sign * searchCost);
    const ownCost = fieldOf(rows, row + Row.OWN_NANODOLLARS);
    if (ownCost > 0) this.#raise(sum + COST, sign * ownCost);
    else if (rates) this.#raise(sum + COST, sign * (tokenCostOf(rates, billed) + searchCost));
    else this.#raise(sum + UNPRICED_TOKENS, sign * (prompt + billed.output));
    if (!rates) return;
    this.#raise(sum + SAVING, sign * savingOf(rates, billed));
    this.#raise(sum + EXPIRY_COST, sign * expiryCostOf(rates, billed));
  }

  #raise(index: number, amount: number): void {
    this.numbers[index] = fieldOf(this.numbers, index) + amount;
  }

  /** Requests come in order of time, so the one that is wanted is nearly always the last. */
  #sumFor(owner: number, kind: number, quarter: number): number {
    const own = this.of(owner);
    for (let index = own.length - 1; index >= 0; index--) {
      const sum = own[index] as number;
      if (this.numbers[sum + QUARTER] === quarter && this.numbers[sum + KIND] === kind) return sum;
    }
    const sum = this.append();
    this.numbers[sum + OWNER] = owner;
    this.numbers[sum + KIND] = kind;
    this.numbers[sum + QUARTER] = quarter;
    own.push(sum);
    return sum;
  }
}
