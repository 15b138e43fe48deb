// The parts of Codex's rollout records that we use.
import * as z from "zod";
import { count, epochSeconds, lenient, listOf, positive, text, timestamp } from "../schema";

const usage = z.object({
  input_tokens: count,
  cached_input_tokens: count,
  cache_write_input_tokens: count,
  output_tokens: count,
  total_tokens: count,
});
const limit = lenient(
  z.object({ used_percent: z.number().nonnegative(), window_minutes: positive, resets_at: epochSeconds }),
);
const ordinal = lenient(z.int().nonnegative());

const tokenCount = z.object({
  type: z.literal("token_count"),
  info: lenient(
    z.object({ last_token_usage: usage, total_token_usage: lenient(usage), model_context_window: positive }),
  ),
  rate_limits: lenient(z.object({ primary: limit, secondary: limit })),
});
export type TokenCount = z.output<typeof tokenCount>;

const event = z.discriminatedUnion("type", [
  tokenCount,
  z.object({ type: z.literal("task_started"), started_at: epochSeconds }),
  z.object({ type: z.literal("task_complete"), error: lenient(z.object({ codex_error_info: text })) }),
  z.object({ type: z.literal("error"), codex_error_info: text }),
  z.object({ type: z.literal("turn_aborted") }),
  z.object({ type: z.literal("user_message"), message: text }),
  z.object({ type: z.literal("agent_message") }),
  z.object({
    type: z.literal("item_completed"),
    item: z.object({ type: z.string(), content: listOf(z.object({ text })) }),
  }),
  z.object({ type: z.literal("thread_settings_applied"), thread_settings: z.object({ model: text }) }),
]);
export type Event = z.output<typeof event>;

const responseItem = z.discriminatedUnion("type", [
  z.object({
    type: z.enum(["function_call", "custom_tool_call"]),
    call_id: z.string(),
    name: z.string(),
    arguments: text,
    input: text,
  }),
  z.object({ type: z.enum(["function_call_output", "custom_tool_call_output"]), call_id: z.string() }),
]);
export type ResponseItem = z.output<typeof responseItem>;

const sessionMeta = z.object({
  id: text,
  cwd: text,
  cli_version: text,
  originator: text,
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

const envelope = z.object({ timestamp, ordinal });

export const record = z.discriminatedUnion("type", [
  envelope.extend({ type: z.literal("session_meta"), payload: sessionMeta }),
  envelope.extend({ type: z.literal("turn_context"), payload: z.object({ model: text }) }),
  envelope.extend({ type: z.literal("event_msg"), payload: event }),
  envelope.extend({ type: z.literal("response_item"), payload: responseItem }),
  envelope.extend({ type: z.literal("compacted") }),
]);
export type RolloutRecord = z.output<typeof record>;
