import type { TokenTotals } from "./session";

/** One billed request. Most are turns, but compactions, titles and an advisor's iterations are billed too. */
export interface Spend {
  type: "spend";
  at: number;
  /**
   * Tells this request from every other of the agent's, in any transcript. A later event with the same id replaces
   * the earlier one, and a copy in another transcript has the original's id. The ledger keeps it, so how it is made
   * can never change. Events that share an id must be
   * within a day of each other, and where their times are equal the one with more tokens is taken for the later.
   */
  id: string;
  /** Set if the transcript says that this is a copy of what another session spent. */
  isCopy?: boolean;
  model: string | null;
  /** `input` leaves out what was read from or written to the cache, and `output` includes reasoning. */
  usage: TokenTotals;
  /** The part of `usage.cacheWrite` that is kept for an hour. */
  hourCacheWrite?: number;
  /** A speed, service tier or region that has prices of its own, such as `priority` or `fast, us`. */
  tier?: string | undefined;
  /** The agent's own figure for this request. */
  usd?: number | undefined;
  /** The part of `usage.cacheWrite` that would have been read, had the cache not expired. */
  expiredCacheWrite?: number;
  webSearches?: number;
  /** Set for a further request behind a reply that another event already stands for. */
  isExtra?: boolean;
}
