// Every type in Codex's rollouts, from its schema (`codex app-server generate-internal-json-schema`) and older files.
// Events that Codex never saves are left out. A type that is not listed is reported as unknown.
import { asFields, type Fields } from "../shared/fields";

const types = (...lists: string[]): ReadonlySet<unknown> => new Set(lists.flatMap((list) => list.split(" ")));

const RECORD_TYPES = types(
  // Read.
  "session_meta turn_context token_usage_record compacted event_msg response_item",
  // Codex's own state. What the model sees of it comes as a `response_item`.
  "world_state retained_context dynamic_tools_updated security_risk_score",
  "inter_agent_communication inter_agent_communication_metadata",
  // A voice call, which is held with another model and is not in this window.
  "realtime_item",
);

/** The payload types of an `event_msg`. */
const EVENT_TYPES = types(
  // Read.
  "token_count task_started task_complete turn_aborted error user_message agent_message item_completed",
  "thread_goal_updated thread_settings_applied thread_rolled_back entered_review_mode exited_review_mode",
  "exec_command_end patch_apply_end mcp_tool_call_end",
  // Another record says the same.
  "context_compacted thread_name_updated web_search_end image_generation_end view_image_tool_call sub_agent_activity",
  "dynamic_tool_call_request dynamic_tool_call_response guardian_assessment collab_agent_spawn_end",
  "collab_agent_interaction_end collab_waiting_end collab_close_end collab_resume_end",
  // Reasoning is not said to the user.
  "agent_reasoning agent_reasoning_raw_content",
  // It restores files, and leaves the conversation as it is.
  "undo_completed",
);

/** The item types of an `item_completed` event. */
const COMPLETED_TYPES = types(
  // Read.
  "UserMessage AgentMessage Plan EnteredReviewMode ExitedReviewMode CommandExecution FileChange McpToolCall",
  "DynamicToolCall CollabAgentToolCall",
  // Another record says the same.
  "ContextCompaction FunctionCallOutput HookPrompt SubAgentActivity WebSearch ImageView ImageGeneration Extension",
  // Reasoning is not said to the user.
  "Reasoning",
);

export const CALL_TYPES = types("function_call custom_tool_call local_shell_call tool_search_call");
export const OUTPUT_TYPES = types("function_call_output custom_tool_call_output tool_search_output");
/** The provider runs these within a response, so they are never open and have no output of their own. */
export const HOSTED_CALL_TYPES = types("web_search_call image_generation_call");

/** The payload types of a `response_item`. */
const RESPONSE_TYPES: ReadonlySet<unknown> = new Set([
  ...CALL_TYPES,
  ...OUTPUT_TYPES,
  ...HOSTED_CALL_TYPES,
  ...types(
    // Read for what Codex adds to the context. Events give the prompts and replies.
    "message agent_message additional_tools",
    // Encrypted, or not said to the user.
    "reasoning compaction compaction_summary context_compaction",
    // Markers that hold no conversation.
    "compaction_trigger configuration_update ghost_snapshot other",
  ),
]);

/** The outermost of a record's types that is unknown, if any is. It is boxed since a missing type is unknown too. */
export function unknownTypeIn({ type, payload }: Fields, isUnwrapped = false): { type: unknown } | undefined {
  const unless = (known: ReadonlySet<unknown>, found: unknown) => (known.has(found) ? undefined : { type: found });
  // The oldest rollouts hold bare items, between lines of state that have no type.
  if (isUnwrapped && !payload) return type === undefined ? undefined : unless(RESPONSE_TYPES, type);
  const { type: inner, item } = asFields(payload) ?? {};
  if (type === "response_item") return unless(RESPONSE_TYPES, inner);
  if (type !== "event_msg") return unless(RECORD_TYPES, type);
  return inner === "item_completed" ? unless(COMPLETED_TYPES, asFields(item)?.["type"]) : unless(EVENT_TYPES, inner);
}
