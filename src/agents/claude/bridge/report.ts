// What Claude Code hands to its status line command.
import * as z from "zod";
import type { Facts } from "../../../model/facts";
import { json } from "../../shared/json-text";
import { epochSeconds, lenient, positive, text } from "../../shared/schema";
import { contextTokens, tokenCountsIn } from "../records";

const percent = lenient(z.number().min(0).max(100));
const limit = lenient(z.object({ used_percentage: z.number().nonnegative(), resets_at: epochSeconds }));

const parsePayload = json(
  z.object({
    version: text,
    model: lenient(z.object({ id: text })),
    percentUsed: percent,
    context_window: lenient(
      z.object({
        used_percentage: percent,
        percentUsed: percent,
        context_window_size: positive,
        current_usage: lenient(z.looseObject({}).transform(tokenCountsIn)),
      }),
    ),
    cost: lenient(z.object({ total_cost_usd: z.number().nonnegative() })),
    prompt_cache: lenient(z.object({ expires_at: epochSeconds })),
    rate_limits: lenient(z.object({ five_hour: limit, seven_day: limit })),
  }),
);

export function parseReport(payloadText: string, modifiedAt: number) {
  const {
    version,
    model,
    context_window: window,
    cost,
    prompt_cache,
    rate_limits,
    percentUsed,
  } = parsePayload(payloadText);
  const savedAt = Math.round(modifiedAt);
  const limits = Object.entries({ "5-hour": rate_limits?.five_hour, "7-day": rate_limits?.seven_day });
  return {
    savedAt,
    version,
    model: model?.id,
    percent: window?.used_percentage ?? window?.percentUsed ?? percentUsed,
    tokens: window?.current_usage && contextTokens(window.current_usage),
    size: window?.context_window_size,
    costUsd: cost?.total_cost_usd,
    cacheExpiresAt: prompt_cache?.expires_at,
    limits: limits.flatMap(([name, used]) =>
      used ? { name, usedPercent: used.used_percentage, resetsAt: used.resets_at ?? null, reportedAt: savedAt } : [],
    ),
  };
}
export type Report = ReturnType<typeof parseReport>;

/** The report is written as the reply ends, which can be a little before the reply's last row is stamped. */
const STAMPING_DELAY_MS = 5000;

/** Whether the report describes the figure on show. One that carries no usage can only be placed by its time. */
export function belongsToLastTurn({ tokens, savedAt }: Report, facts: Facts): boolean {
  if (facts.lastTurnAt === null || facts.estimateReason !== null) return false;
  if (tokens === undefined) return savedAt >= facts.lastTurnAt;
  return tokens === facts.tokens && savedAt >= facts.lastTurnAt - STAMPING_DELAY_MS;
}

/** `/rewind` writes nothing to the transcript, but the next report carries the usage of the turn that it went back to. */
function rewoundTokens({ tokens, savedAt }: Report, facts: Facts): number | undefined {
  if (!tokens || tokens === facts.tokens || savedAt <= (facts.figureAt ?? savedAt)) return undefined;
  const { history, turns, turnsAtCompaction } = facts;
  // The usage from before a compaction is also reported just after it, by some versions.
  if (turns === turnsAtCompaction && tokens === history.at(-1)) return undefined;
  const mayBeForgotten = turns > history.length && tokens < (facts.tokens ?? 0);
  return history.includes(tokens) || mayBeForgotten ? tokens : undefined;
}

/** Adds what only the status line tells: a rewind, the running cost, plan limits and the cache's own expiry. */
export function withReport(facts: Facts, report: Report | undefined): Facts {
  if (!report) return facts;
  const { costUsd, savedAt, limits, cacheExpiresAt } = report;
  const hasNewerCost = costUsd !== undefined && savedAt >= (facts.cost?.reportedAt ?? 0);
  const tokens = rewoundTokens(report, facts);
  return {
    ...facts,
    ...(tokens && { tokens, estimateReason: null, pendingTokens: 0, turnsAtCompaction: facts.turns }),
    limits: { plan: limits },
    cost: hasNewerCost ? { usd: costUsd, reportedAt: savedAt } : facts.cost,
    cacheExpiresAt: cacheExpiresAt && belongsToLastTurn(report, facts) ? cacheExpiresAt : facts.cacheExpiresAt,
  };
}
