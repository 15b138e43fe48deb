// What an owner spent on one kind of request in one quarter of an hour, the finest step of any time zone.
// Requests are priced one by one as they are added, because a long prompt has its own rates.
import { MINUTE } from "../../../model/time";
import { IS_EXTRA, type Kind, type Owner, type Row } from "../ledger/batch";
import type { ByteReader, ByteWriter } from "../ledger/bytes";
import { expiryCostOf, ratesAt, type Schedule, savingOf, searchCostOf, tokenCostOf } from "../prices";

export const QUARTER_MS = 15 * MINUTE;

export interface PricedKind {
  kind: Kind;
  schedule: Schedule;
}

/** Money is in nanodollars. */
export interface Sum {
  owner: Owner;
  /** An index into the totals' kinds. */
  kind: number;
  quarter: number;
  replies: number;
  input: number;
  cacheRead: number;
  cacheWrite: number;
  output: number;
  expiredCacheWrite: number;
  unpricedTokens: number;
  cost: number;
  saving: number;
  expiryCost: number;
  /** The part of the cost that is for web searches, which a user's price for tokens does not replace. */
  searchCost: number;
}

const sumOf = (owner: Owner, kind: number, quarter: number, next: () => number): Sum => ({
  owner,
  kind,
  quarter,
  replies: next(),
  input: next(),
  cacheRead: next(),
  cacheWrite: next(),
  output: next(),
  expiredCacheWrite: next(),
  unpricedTokens: next(),
  cost: next(),
  saving: next(),
  expiryCost: next(),
  searchCost: next(),
});

export function addRow(sums: Sum[], owner: Owner, row: Row, kind: number, schedule: Schedule): void {
  const quarter = Math.floor(row.at / QUARTER_MS);
  // Requests come in order of time, so the sum that is wanted is nearly always the last.
  let sum = sums.findLast((known) => known.quarter === quarter && known.kind === kind && known.owner === owner);
  if (!sum) {
    sum = sumOf(owner, kind, quarter, () => 0);
    sums.push(sum);
  }
  const prompt = row.input + row.cacheRead + row.cacheWrite;
  const rates = ratesAt(schedule, row.at, prompt);
  const searchCost = rates ? searchCostOf(rates, row.webSearches) : 0;
  if (!(row.flags & IS_EXTRA)) sum.replies++;
  sum.input += row.input;
  sum.cacheRead += row.cacheRead;
  sum.cacheWrite += row.cacheWrite;
  sum.output += row.output;
  sum.expiredCacheWrite += row.expiredCacheWrite;
  sum.searchCost += searchCost;
  if (row.ownCost > 0) sum.cost += row.ownCost;
  else if (rates) sum.cost += tokenCostOf(rates, row) + searchCost;
  else sum.unpricedTokens += prompt + row.output;
  if (!rates) return;
  sum.saving += savingOf(rates, row);
  sum.expiryCost += expiryCostOf(rates, row);
}

export function writeSum(writer: ByteWriter, { owner, ...numbers }: Sum, owners: Owner[]): void {
  const values = [owners.indexOf(owner), ...Object.values(numbers)];
  writer.reserve(values.length);
  for (const value of values) writer.signed(value);
}

export function readSum(reader: ByteReader, owners: Owner[]): Sum {
  const next = () => reader.signed();
  return sumOf(owners[next()] as Owner, next(), next(), next);
}
