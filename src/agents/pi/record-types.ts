// Every type of entry, and role of a message, that is known in Pi's transcripts. Any other is reported as unknown.
// Of a reply's blocks only `thinking` is left out: it is not said to the user.
import { asFields, type Fields } from "../shared/fields";

const TYPES: ReadonlySet<unknown> = new Set([
  // Read.
  ..."session custom_message compaction branch_summary context_edit model_change session_info usage".split(" "),
  // Ignored, since they are neither in the context nor billed: a setting, a bookmark, and an extension's own state.
  ..."thinking_level_change label custom".split(" "),
]);

/** All are read. `hookMessage` is what format 2 calls `custom`. */
const ROLES: ReadonlySet<unknown> = new Set(
  "user assistant toolResult system bashExecution custom hookMessage branchSummary compactionSummary".split(" "),
);

export const isKnown = ({ type, message }: Fields): boolean =>
  type === "message" ? ROLES.has(asFields(message)?.["role"]) : TYPES.has(type);
