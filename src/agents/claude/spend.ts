// What each of Claude Code's replies was billed for.
import type { Spend } from "../../model/spend";
import { HOUR, MINUTE } from "../../model/time";
import type { DecoderOutput } from "../../transcripts/format";
import { asCount, asFields, asList, asText, type Fields } from "../shared/fields";
import { contextTokens, type Reply } from "./records";
import { type IdState, idsOf } from "./spend-ids";

interface Request {
  at: number;
  model: string | undefined;
  tokens: number;
  lifetimeMs: number;
}

export interface SpendState extends IdState {
  last?: Request & { id: string; output: number };
  /** The request before the last, whose prompt the last could have read from the cache. */
  previous?: Request | undefined;
}

/** A prompt that has shrunk, or goes to another model, would have missed the cache at any time. */
function expiredTokens(previous: Request | undefined, { model, lastRequest }: Reply, at: number): number {
  if (!previous || at - previous.at <= previous.lifetimeMs) return 0;
  if (model !== previous.model || contextTokens(lastRequest) < previous.tokens) return 0;
  const missed = previous.tokens - lastRequest.cache_read_input_tokens;
  return Math.max(0, Math.min(lastRequest.cache_creation_input_tokens, missed));
}

function spendOf(counts: Fields, id: string, at: number, model: string | undefined): Spend {
  const cacheWrite = asCount(counts["cache_creation_input_tokens"]);
  const forAnHour = asCount(asFields(counts["cache_creation"])?.["ephemeral_1h_input_tokens"]);
  return {
    type: "spend",
    at,
    id,
    model: model ?? null,
    usage: {
      input: asCount(counts["input_tokens"]),
      cacheRead: asCount(counts["cache_read_input_tokens"]),
      cacheWrite,
      output: asCount(counts["output_tokens"]),
    },
    hourCacheWrite: Math.min(cacheWrite, forAnHour),
    formerId: undefined,
    isCopy: false,
    isExtra: false,
    tier: undefined,
    expiredCacheWrite: 0,
    webSearches: 0,
  };
}

/** A fork names the session that made each reply. Before that was recorded, the ledger goes by which file is older. */
function isFromAnotherSession(row: Fields, { envelope }: Reply): boolean {
  const maker = asText(row["requestSessionId"]) ?? asText(asFields(row["forkedFrom"])?.["sessionId"]);
  return maker !== undefined && maker !== envelope.sessionId;
}

/**
 * The requests behind one reply, the first of which stands for it. The top level sums those that served it, but a
 * long prompt has its own rates, so they are kept apart. As in Claude Code's own cost, a compaction is left out.
 */
function requestsIn(recorded: Fields): Fields[] {
  const iterations = asList(recorded["iterations"]);
  if (iterations.length < 2) return [recorded];
  const ofType = (wanted: string) => iterations.filter(({ type }) => type === wanted);
  const [messages, fallbacks] = [ofType("message"), ofType("fallback_message")];
  const serving = fallbacks.length > 0 ? fallbacks : messages;
  const declined = fallbacks.length > 0 ? messages.filter((counts) => asCount(counts["output_tokens"]) > 0) : [];
  return [...(serving.length > 1 ? serving : [recorded]), ...declined, ...ofType("advisor_message")];
}

/** An advisor runs at its usual speed. */
function tierOf(recorded: Fields, isReplyModel: boolean): string | undefined {
  const speed = isReplyModel && recorded["speed"] === "fast" ? "fast" : undefined;
  if (recorded["inference_geo"] !== "us") return speed;
  return speed ? `${speed}, us` : "us";
}

/** `memory` is the decoder's state. */
export function emitSpend(memory: { spend?: SpendState }, reply: Reply, row: Fields, output: DecoderOutput): void {
  const { usage, model } = reply;
  const at = reply.envelope.timestamp;
  if (at === null || contextTokens(usage) + usage.output_tokens === 0) return;
  memory.spend ??= {};
  const state = memory.spend;
  const { last } = state;
  const { id, formerId } = idsOf(state, reply, asText(row["requestId"]));
  const tokens = contextTokens(reply.lastRequest);
  // Most replies are several rows with the same usage.
  if (id === last?.id && tokens === last.tokens && usage.output_tokens === last.output) return;
  if (id !== last?.id) state.previous = last;
  const lifetime = reply.cacheLifetime;
  const lifetimeMs = lifetime === undefined ? (last?.lifetimeMs ?? 5 * MINUTE) : lifetime === "1h" ? HOUR : 5 * MINUTE;
  state.last = { at, model, tokens, lifetimeMs, id, output: usage.output_tokens };

  const recorded = asFields(asFields(row["message"])?.["usage"]) ?? {};
  const requests = requestsIn(recorded);
  for (let index = 0; index < requests.length; index++) {
    const counts = requests[index] as Fields;
    const suffix = index === 0 ? "" : ` ${index}`;
    const spend = spendOf(counts, id + suffix, at, asText(counts["model"]) ?? model);
    spend.formerId = formerId && formerId + suffix;
    spend.isCopy = isFromAnotherSession(row, reply);
    spend.isExtra = index > 0;
    spend.tier = tierOf(recorded, (counts["model"] ?? model) === model);
    if (index === 0) {
      spend.expiredCacheWrite = Math.min(spend.usage.cacheWrite, expiredTokens(state.previous, reply, at));
      spend.webSearches = asCount(asFields(recorded["server_tool_use"])?.["web_search_requests"]);
    }
    output.emit(spend);
  }
}
