// The reducer behind the ledger. It runs in the pass that indexes, on whichever thread reads.
import type { SessionEvent } from "../../model/events";
import type { LimitReport } from "../../model/facts";
import type { Collector } from "../../model/sink";
import type { Spend } from "../../model/spend";
import { label } from "../../model/text";
import { DAY } from "../../model/time";
import { HAD_CLOCK_ID, IS_COPY, IS_ESTIMATE, IS_EXTRA, NANODOLLARS, type PackedRows, RowPacker } from "./ledger/batch";
import { hashId } from "./ledger/hash-id";

/** A history has reports with every reply, and copying those of closed windows between threads would slow a scan. */
const mayBeOpen = ({ resetsAt, reportedAt }: LimitReport, now: number) => (resetsAt ?? reportedAt + 32 * DAY) > now;

/** What one read of a transcript found. */
export interface Spent {
  rows: PackedRows;
  limits: LimitReport[];
}

/** Far above any real count, and low enough that one absurd record leaves the sums of the others exact. */
const MOST = 2 ** 43;
const whole = (count = 0) => (count > 0 ? Math.min(Math.round(count), MOST) : 0);

const flagsOf = ({ isCopy, isExtra, isEstimate, hadClockId }: Spend) =>
  (isCopy ? IS_COPY : 0) | (isExtra ? IS_EXTRA : 0) | (isEstimate ? IS_ESTIMATE : 0) | (hadClockId ? HAD_CLOCK_ID : 0);

export class SpendCollector implements Collector<Spent> {
  readonly #packer = new RowPacker();
  readonly #limits: LimitReport[] = [];
  readonly #now = Date.now();

  constructor(private readonly agent: string) {}

  take(event: SessionEvent): void {
    if (event.type === "spend") this.#add(event);
    else if (event.type === "limits")
      for (const report of event.limits) if (mayBeOpen(report, this.#now)) this.#limits.push(report);
  }

  finish(): Spent {
    const rows = this.#packer.finish();
    rows.kinds = rows.kinds.map(([model, tier]) => [label(model), label(tier)]);
    return { rows, limits: this.#limits };
  }

  #add(spend: Spend): void {
    const { usage, formerId } = spend;
    this.#packer.add({
      id: hashId(this.agent, spend.id),
      at: whole(spend.at),
      kind: [spend.model, spend.tier ?? null],
      flags: flagsOf(spend),
      input: whole(usage.input),
      cacheRead: whole(usage.cacheRead),
      cacheWrite: whole(usage.cacheWrite),
      output: whole(usage.output),
      hourCacheWrite: whole(spend.hourCacheWrite),
      expiredCacheWrite: whole(spend.expiredCacheWrite),
      webSearches: whole(spend.webSearches),
      ownCost: whole((spend.usd ?? 0) * NANODOLLARS),
      formerId: formerId === undefined ? 0 : hashId(this.agent, formerId),
    });
  }
}
