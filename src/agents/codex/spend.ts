// What each of Codex's requests was billed for. New versions write a `token_usage_record` for every request, and then a
// `token_count` for all but a server-side compaction. Old versions write only the count.
import type { DecoderOutput } from "../../transcripts/format";
import { asCount, asFields, asText, type Fields } from "../shared/fields";
import { type TokenUsage, tokenCountIn } from "./records";
import type { CodexState } from "./state";

/** The count of a response follows its tools, and a compaction's record can come between the two. */
const REMEMBERED_RECORDS = 4;
const STANDARD_TIERS = ["default", "auto", "standard"];

export interface SpendState {
  tier?: string | undefined;
  hasBase?: boolean;
  /** The usage records whose `token_count` has not come. */
  awaitingTokenCount: string[];
}

const usageKey = ({ input, cached, output }: TokenUsage) => `${input} ${cached} ${output}`;

function spendState(state: CodexState): SpendState {
  state.spend ??= { awaitingTokenCount: [] };
  return state.spend;
}

interface Request {
  at: number;
  usage: TokenUsage;
  runningTotal: number;
  model?: string | undefined;
}

/** A copy in another thread is skipped rather than matched, because siblings can have equal counts by chance. */
function emit(state: CodexState, { at, usage, runningTotal, model }: Request, output: DecoderOutput): void {
  const { cached, cacheWrite } = usage;
  output.emit({
    type: "spend",
    at,
    id: `${state.threadId} ${at} ${runningTotal} ${usageKey(usage)}`,
    model: model ?? state.model,
    usage: {
      input: Math.max(0, usage.input - cached - cacheWrite),
      cacheRead: cached,
      cacheWrite,
      output: usage.output,
    },
    tier: state.spend?.tier,
    hadClockId: true,
  });
}

function noteTier(state: CodexState, settings: Fields | undefined): void {
  const tier = asText(settings?.["service_tier"]);
  spendState(state).tier = tier === undefined || STANDARD_TIERS.includes(tier) ? undefined : tier;
}

/** Takes every record. `at` is its own time, or null if it was copied from a parent. */
export function noteSpend(state: CodexState, record: Fields, at: number | null, output: DecoderOutput): void {
  const payload = asFields(record["payload"]);
  if (!payload) return;
  const { type } = record;
  if (type === "session_meta" && payload["history_base"]) spendState(state).hasBase = true;
  else if (type === "turn_context" && payload["service_tier"] !== undefined) noteTier(state, payload);
  else if (payload["type"] === "thread_settings_applied") noteTier(state, asFields(payload["thread_settings"]));
  else if (type === "token_usage_record" && at !== null) {
    const usage = tokenCountIn({ info: { last_token_usage: payload["usage"] } }).info?.last;
    if (!usage || usage.input + usage.output === 0) return;
    const spend = spendState(state);
    spend.awaitingTokenCount = [...spend.awaitingTokenCount.slice(1 - REMEMBERED_RECORDS), usageKey(usage)];
    const runningTotal = asCount(asFields(payload["thread_token_usage"])?.["total_tokens"]);
    emit(state, { at, usage, runningTotal, model: asText(payload["model"]) }, output);
  }
}

/** Takes a `token_count` that differs from the one before, ahead of the decoder. */
export function emitCounted(state: CodexState, request: Request, output: DecoderOutput): void {
  const { awaitingTokenCount, hasBase } = spendState(state);
  const recordedAt = awaitingTokenCount.indexOf(usageKey(request.usage));
  // Until a fork has had a response, a count can only repeat the last of its base.
  const isInherited = hasBase && !state.hasTurn && state.reply === null && !state.awaitsCount;
  if (recordedAt >= 0) awaitingTokenCount.splice(recordedAt, 1);
  else if (!isInherited) emit(state, request, output);
}
