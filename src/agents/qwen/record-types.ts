// Every type of row that is known in Qwen Code's transcripts. Any other is reported as unknown.
// Of a message's parts only thoughts are left out: they are not said to the user.
import { asFields, type Fields } from "../shared/fields";

const setOf = (...lists: string[]): ReadonlySet<unknown> => new Set(lists.flatMap((list) => list.split(" ")));

/** These are read whatever their subtype. */
const MESSAGE_TYPES = setOf("user assistant tool_result");

const SYSTEM_SUBTYPES = setOf(
  // Read.
  "chat_compression custom_title slash_command session_model turn_result rewind",
  // The message that follows has the same text.
  "at_command user_text_elements agent_launch_prompt background_task_completed notification cron goal_runtime",
  // Where a session came from, and what it restores on a resume.
  "parent_session session_source session_sources_snapshot branch_checkpoint goal_state goal_turn_end omni_recall",
  "agent_bootstrap agent_retry agent_session_ready",
  "managed_session_header_v1 managed_session_event_v1 managed_session_commit_v1",
  // Backups, statistics and files kept beside the conversation.
  "file_history_snapshot attribution_snapshot session_artifact_event session_artifact_snapshot",
);

/** The first two are read. A tool's outcome is in its own row. */
const TELEMETRY_EVENTS = setOf(
  "qwen-code.api_response qwen-code.api_error qwen-code.tool_call qwen-code.user_feedback",
);

export function isKnown({ type, subtype, systemPayload }: Fields): boolean {
  if (type !== "system") return MESSAGE_TYPES.has(type);
  if (subtype !== "ui_telemetry") return SYSTEM_SUBTYPES.has(subtype);
  return TELEMETRY_EVENTS.has(asFields(asFields(systemPayload)?.["uiEvent"])?.["event.name"]);
}
