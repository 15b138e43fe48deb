// The parts of Codex's rollout records that we use.
import * as z from "zod";
import { asCount, asFields, type Fields } from "../shared/fields";
import { lenient, text } from "../shared/schema";

export interface TokenUsage {
  input: number;
  cached: number;
  cacheWrite: number;
  output: number;
  total: number;
}

export interface TokenCount {
  info: { last: TokenUsage; runningTotal: number; window: number } | undefined;
  limits: Fields | undefined;
}

/** Read by hand: there is one for every response. */
export function tokenCountIn(payload: Fields): TokenCount {
  const info = asFields(payload["info"]);
  const usage = asFields(info?.["last_token_usage"]);
  const last = usage && {
    input: asCount(usage["input_tokens"]),
    cached: asCount(usage["cached_input_tokens"]),
    cacheWrite: asCount(usage["cache_write_input_tokens"]),
    output: asCount(usage["output_tokens"]),
    total: asCount(usage["total_tokens"]),
  };
  const runningTotal = asCount(asFields(info?.["total_token_usage"])?.["total_tokens"]);
  return {
    info: last && { last, runningTotal, window: asCount(info?.["model_context_window"]) },
    limits: asFields(payload["rate_limits"]),
  };
}

const ordinal = lenient(z.int().nonnegative());

export const sessionMeta = z.object({
  id: text,
  /** The thread at the top of a chain of subagents. */
  session_id: text,
  cwd: text,
  cli_version: text,
  originator: text,
  history_mode: text,
  model_provider: text,
  source: lenient(
    z.union([
      z.string(),
      z.object({
        subagent: z.union([z.string(), z.object({ thread_spawn: lenient(z.object({ parent_thread_id: text })) })]),
      }),
    ]),
  ),
  git: lenient(z.object({ branch: text })),
  parent_thread_id: text,
  agent_nickname: text,
  agent_path: text,
  subagent_history_start_ordinal: ordinal,
  history_base: lenient(z.object({ thread_id: z.string(), end_ordinal_exclusive: z.int().nonnegative() })),
});
export type SessionMeta = z.output<typeof sessionMeta>;
