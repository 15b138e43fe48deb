// What was billed. It is in the transcript's usage records or, for older versions, in the store or the totals at exit.
import type { TokenTotals } from "../../model/session";
import type { Spend } from "../../model/spend";
import { asCount, asFields, asText, type Fields } from "../fields";
import { totalOf, withCacheApart } from "../usage";
import type { Billed, CopilotState } from "./state";

const KINDS = ["input", "cacheRead", "cacheWrite", "output"] as const;
/** A damaged count must not become that many events. */
const MAX_CALLS_AT_EXIT = 10_000;

export const usageIn = (counts: Fields): TokenTotals =>
  withCacheApart({
    input: asCount(counts["inputTokens"]),
    cacheRead: asCount(counts["cacheReadTokens"]),
    cacheWrite: asCount(counts["cacheWriteTokens"]),
    output: asCount(counts["outputTokens"]),
  });

/** A fork begins with a start line of its own, then the original's lines with their ids and times. */
export function recordedSpend(
  state: CopilotState,
  id: string,
  at: number,
  counts: Fields,
  model: string | null,
): Spend {
  const isCopy = at < (state.startedAt ?? 0) && asFields(counts["accounting"])?.["sourceSessionId"] !== state.id;
  return { type: "spend", at, id, isCopy, model: asText(counts["model"]) ?? model, usage: usageIn(counts) };
}

function billedFor({ billed }: CopilotState, model: string): Billed {
  const known = billed.find((candidate) => candidate.model === model);
  const found = known ?? { model, calls: 0, input: 0, cacheRead: 0, cacheWrite: 0, output: 0 };
  if (!known) billed.push(found);
  return found;
}

/** A call is named by its place among the model's, so that it counts once whether the store or the totals gave it. */
export function numberedSpend(state: CopilotState, at: number, model: string, usage: TokenTotals): Spend {
  const billed = billedFor(state, model);
  for (const kind of KINDS) billed[kind] += usage[kind];
  return { type: "spend", at, id: `${state.id} ${model} ${++billed.calls}`, model, usage };
}

/**
 * The calls that the totals at exit hold beyond those already counted. Only their sum is known, so they share it
 * evenly: as one request they would be priced as a long one.
 */
export function spendAtExit(state: CopilotState, at: number, modelMetrics: unknown): Spend[] {
  return Object.entries(asFields(modelMetrics) ?? {}).flatMap(([model, metrics]) => {
    const { requests, usage: counts } = asFields(metrics) ?? {};
    const [billed, total] = [billedFor(state, model), usageIn(asFields(counts) ?? {})];
    const spends: Spend[] = [];
    const calls = Math.min(asCount(asFields(requests)?.["count"]) - billed.calls, MAX_CALLS_AT_EXIT);
    for (let left = calls; left > 0; left--) {
      const share = { ...total };
      for (const kind of KINDS) share[kind] = Math.max(0, Math.round((total[kind] - billed[kind]) / left));
      if (totalOf(share) > 0) spends.push(numberedSpend(state, at, model, share));
    }
    return spends;
  });
}
