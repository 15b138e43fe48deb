// Every type of line that is known in Copilot CLI's transcripts, from its event schema. Any other is reported as unknown.
import { asText, type Fields } from "../shared/fields";
import { STORED_CALLS } from "./state";

/** By the part of a type before its first dot, the rest of it. A `*` stands for anything. */
type Types = Record<string, string>;

const READ: Types = {
  session: `start resume shutdown context_changed model_change usage_record usage_checkpoint compaction_complete
    context_cleared truncation task_complete error mode_notice_delivered`,
  user: "message",
  assistant: "turn_start message turn_end",
  tool: "execution_start execution_complete user_requested",
  permission: "requested completed",
  human_response: "recorded",
  subagent: "started completed failed",
  skill: "invoked invoked_ref",
  system: "message notification",
};

const IGNORED: Types[] = [
  // Not said to the user: thoughts, and the drafts of several models that one reply is made from.
  { assistant: "reasoning fusion_*", session: "fusion_*" },
  // Another line has the outcome: the reply names its model, and a scheduled prompt is a message when it runs.
  {
    session: "compaction_start auto_mode_resolved model_deselected schedule_* completion_receipt handoff",
    skill: "context_delivered*",
    external_tool: "*",
    model: "*",
  },
  // Notes in the terminal, and settings that change neither the fill nor the price.
  {
    session: `info warning mode_changed permissions_changed permission_recovery session_limits_changed
      remote_steerable_changed request_body_compression_disabled`,
    permission: "assentDetected carriedForward contextualAuthorization messageAuthorization*",
    subagent: "configured selected deselected",
    tool_search: "activated",
    hook: "*",
    mcp: "*",
  },
  // What it keeps beside the conversation.
  { session: "plan_changed autopilot_objective_changed workspace_file_changed binary_asset canvas.*" },
];

const alternatives = [READ, ...IGNORED]
  .flatMap((types) => Object.entries(types))
  .flatMap(([family, names]) => names.split(/\s+/).map((name) => `${family}.${name}`))
  .concat("abort", STORED_CALLS)
  .map((type) => type.replaceAll(".", "\\.").replace("*", ".*"));
const KNOWN = new RegExp(`^(?:${alternatives.join("|")})$`);

/** An ephemeral event only serves a live display, and is not meant to be saved. */
export const isKnown = (row: Fields): boolean => KNOWN.test(asText(row["type"]) ?? "") || row["ephemeral"] === true;
