import type { TokenTotals } from "./session";

/** One billed request. Most are turns, but compactions, titles and an advisor's iterations are billed too. */
export interface Spend {
  type: "spend";
  /** As the record gives it, even if that is in the future. `checkTime` depends on our clock, so it must not be used. */
  at: number;
  /**
   * Tells this request from every other of the agent's, in any transcript, and comes from the transcript alone.
   * A later event with the same id replaces the earlier one, and a copy in another transcript has the original's id.
   * The ledger keeps it, so a decoder that changes how it makes ids must give the old one as `formerId`.
   */
  id: string;
  /** Another id under which the ledger may already hold this request. That row then stops counting. */
  formerId?: string | undefined;
  /** Set if version 1 of the ledger may hold this request under ids made from our clock. They are found by usage. */
  hadClockId?: boolean;
  /** Set if the usage is a share of a total, or otherwise partial. A recorded figure with the same id outranks it. */
  isEstimate?: boolean;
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
