// What a line of a Copilot CLI transcript says was billed.
import type { TokenTotals } from "../../model/session";
import type { Spend } from "../../model/spend";
import { HOUR, SECOND } from "../../model/time";
import { asCount, asFields, asText, type Fields } from "../shared/fields";
import { withCacheApart } from "../shared/usage";
import type { CopilotState } from "./state";

export const usageIn = (counts: Fields): TokenTotals =>
  withCacheApart({
    input: asCount(counts["inputTokens"]),
    cacheRead: asCount(counts["cacheReadTokens"]),
    cacheWrite: asCount(counts["cacheWriteTokens"]),
    output: asCount(counts["outputTokens"]),
  });

export const cacheLifetimeIn = (fields: Fields): number | null => asCount(fields["cacheTtlSeconds"]) * SECOND || null;

export const hourCacheWriteOf = ({ cacheWrite }: TokenTotals, cacheLifetimeMs: number | null): number =>
  cacheLifetimeMs === HOUR ? cacheWrite : 0;

/** A fork begins with a start line of its own, then the original's lines with their ids and times. */
export const isCopied = ({ startedAt }: CopilotState, at: number): boolean => at < (startedAt ?? 0);

export function recordedSpend(
  state: CopilotState,
  id: string,
  at: number,
  counts: Fields,
  model: string | null,
): Spend {
  const isCopy = isCopied(state, at) && asFields(counts["accounting"])?.["sourceSessionId"] !== state.id;
  const usage = usageIn(counts);
  const hourCacheWrite = hourCacheWriteOf(usage, cacheLifetimeIn(counts));
  return { type: "spend", at, id, isCopy, model: asText(counts["model"]) ?? model, usage, hourCacheWrite };
}
