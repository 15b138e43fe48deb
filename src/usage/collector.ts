// The reducer behind the ledger. It runs in the pass that indexes, on whichever thread reads.
import type { SessionEvent } from "../model/events";
import type { LimitReport } from "../model/facts";
import type { Spend } from "../model/spend";
import { label } from "../model/text";
import { DAY } from "../model/time";
import { hashId } from "./hash-id";
import { IS_COPY, IS_EXTRA, type Kind, NANODOLLARS } from "./rows";

/** Older reports say nothing about any window that is still open. */
const LIMITS_MATTER_MS = 32 * DAY;

/** What one read of a transcript found. */
export interface TranscriptUsage {
  isFromBeginning: boolean;
  createdAt: number | null;
  kinds: Kind[];
  rows: Float64Array;
  limits: LimitReport[];
}

/** Far above any real count, and low enough that one absurd record leaves the sums of the others exact. */
const MOST = 2 ** 43;
const whole = (count = 0) => (count > 0 ? Math.min(Math.round(count), MOST) : 0);

export class SpendCollector {
  readonly #models: [Spend["model"], Spend["tier"]][] = [];
  readonly #numbers: number[] = [];
  readonly #limits: LimitReport[] = [];
  readonly #now = Date.now();

  constructor(
    private readonly agent: string,
    private readonly isFromBeginning: boolean,
  ) {}

  take(event: SessionEvent): void {
    if (event.type === "spend") this.#add(event);
    else if (event.type === "limits")
      this.#limits.push(...event.limits.filter(({ reportedAt }) => this.#now - reportedAt < LIMITS_MATTER_MS));
  }

  #add(spend: Spend): void {
    const { model, tier, usage, usd } = spend;
    let kind = this.#models.findIndex((known) => known[0] === model && known[1] === tier);
    if (kind < 0) kind = this.#models.push([model, tier]) - 1;
    this.#numbers.push(
      hashId(this.agent, spend.id),
      whole(spend.at),
      kind,
      (spend.isCopy ? IS_COPY : 0) | (spend.isExtra ? IS_EXTRA : 0),
      whole(usage.input),
      whole(usage.cacheRead),
      whole(usage.cacheWrite),
      whole(usage.output),
      whole(spend.hourCacheWrite),
      whole(spend.expiredCacheWrite),
      whole(spend.webSearches),
      whole((usd ?? 0) * NANODOLLARS),
    );
  }

  finish(createdAt: number | null): TranscriptUsage {
    return {
      isFromBeginning: this.isFromBeginning,
      createdAt,
      kinds: this.#models.map(([model, tier]) => [label(model), label(tier)]),
      rows: new Float64Array(this.#numbers),
      limits: this.#limits,
    };
  }
}
