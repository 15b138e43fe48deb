// The parts of Claude Code's transcript rows that the figures need.
import { parseTime } from "../../model/time";
import { asCount, asFields, asList, asText, type Fields } from "../shared/fields";

export interface TokenCounts {
  input_tokens: number;
  cache_creation_input_tokens: number;
  cache_read_input_tokens: number;
  output_tokens: number;
}

export const tokenCountsIn = (usage: Fields): TokenCounts => ({
  input_tokens: asCount(usage["input_tokens"]),
  cache_creation_input_tokens: asCount(usage["cache_creation_input_tokens"]),
  cache_read_input_tokens: asCount(usage["cache_read_input_tokens"]),
  output_tokens: asCount(usage["output_tokens"]),
});

export const contextTokens = (counts: TokenCounts): number =>
  counts.input_tokens + counts.cache_creation_input_tokens + counts.cache_read_input_tokens;

/** What every row of the conversation carries. */
export interface Envelope {
  uuid: string | undefined;
  timestamp: number | null;
  sessionId: string | undefined;
  cwd: string | undefined;
  gitBranch: string | undefined;
  version: string | undefined;
  entrypoint: string | undefined;
  /** Set in a teammate's transcript. */
  agentName: string | undefined;
}

export const envelopeOf = (row: Fields): Envelope => ({
  uuid: asText(row["uuid"]),
  timestamp: parseTime(asText(row["timestamp"])),
  sessionId: asText(row["sessionId"]),
  cwd: asText(row["cwd"]),
  gitBranch: asText(row["gitBranch"]),
  version: asText(row["version"]),
  entrypoint: asText(row["entrypoint"]),
  agentName: row["teamName"] ? asText(row["agentName"]) : undefined,
});

export interface Reply {
  envelope: Envelope;
  id: string | undefined;
  model: string | undefined;
  requestedModel: string | undefined;
  stopReason: string | undefined;
  /** Summed over the response's iterations. */
  usage: TokenCounts;
  /** The request that served the reply, which is what the context holds. */
  lastRequest: TokenCounts;
  hasUsage: boolean;
  cacheLifetime: string | undefined;
}

const SERVING_ITERATIONS: unknown[] = ["message", "fallback_message"];

export function replyIn(row: Fields): Reply {
  const message = asFields(row["message"]) ?? {};
  const recorded = asFields(message["usage"]) ?? {};
  const usage = tokenCountsIn(recorded);
  const iteration = asList(recorded["iterations"]).findLast(({ type }) => SERVING_ITERATIONS.includes(type));
  const written = asFields(recorded["cache_creation"]);
  // The shorter lifetime covers the end of the prompt, so it decides when the whole stops being warm.
  const lifetime = asCount(written?.["ephemeral_5m_input_tokens"])
    ? "5m"
    : asCount(written?.["ephemeral_1h_input_tokens"]) && "1h";
  return {
    envelope: envelopeOf(row),
    id: asText(message["id"]) ?? asText(row["requestId"]),
    model: asText(message["model"]),
    requestedModel: asText(row["requestedModel"]),
    stopReason: asText(message["stop_reason"]),
    usage,
    lastRequest: iteration ? tokenCountsIn(iteration) : usage,
    hasUsage: recorded["input_tokens"] === 0 || usage.input_tokens > 0,
    cacheLifetime: lifetime || asText(row["promptCacheRequested"]),
  };
}
