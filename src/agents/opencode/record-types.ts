// Every type of row in OpenCode's schemas. One that is not here is an unknown record.

/** Version 1: the `type` of a part. Its messages have the roles `user` and `assistant`. */
export const PART_TYPES = new Set<unknown>([
  ...["text", "tool", "file", "subtask", "compaction"], // Read.
  ...["reasoning"], // The model's thinking, which is not shown for any agent.
  ...["agent"], // An @mention, which is in the prompt's text too.
  ...["step-start", "step-finish", "retry"], // The message has the usage and the outcome.
  ...["snapshot", "patch"], // What `/undo` needs to restore files.
]);

/** Version 2: the `type` of a message. */
export const MESSAGE_TYPES = new Set<unknown>([
  ...["user", "assistant", "shell", "compaction", "idle", "synthetic", "system", "skill"], // Read.
  ...["model-switched", "agent-switched"], // The figure stays that of the last reply, and the next names its model.
  ...["location-switched"], // The session's own row has the new folder.
]);

/** Version 2: the `type` of an item in a reply. */
export const CONTENT_TYPES = new Set<unknown>([
  ...["text", "tool"], // Read.
  ...["reasoning"], // As above.
]);

/** The tables whose names suggest conversation. */
export const TABLES = new Set([
  ...["session", "message", "part", "session_v2", "session_message", "session_part"], // Read.
  ...["session_inbox", "session_input", "session_pending"], // Queued prompts, which become messages when delivered.
  ...["session_entry", "session_context_epoch"], // Version 1 kept these beside its messages.
  ...["session_share"], // Secrets.
]);
