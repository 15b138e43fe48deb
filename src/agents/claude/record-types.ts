// Every type of row that is known in Claude Code's transcripts. Any other is reported as unknown.
//
// These are read: assistant, user, system, attachment, queue-operation, custom-title, ai-title, relocated,
// continued-in, api-request-route and cost-state.
// Of a `system` row, the subtypes compact_boundary, turn_duration and local_command are read. The others are the
// terminal's own notes (informational, api_error, stop_hook_summary), or repeat the replies (away_summary).
// Of a reply's blocks, only thinking and redacted_thinking are left out: they are not said to the user.

export const IGNORED_ROW_TYPES: ReadonlySet<unknown> = new Set(
  [
    // The request log, and the progress of tools, hooks and subagents. Other rows hold the outcome.
    "api-request api-request-shape api-request-blob call-started declined-call tools-used progress",
    // Labels for Claude Code's own session list. A summary can belong to another file.
    "summary task-summary last-prompt agent-name agent-color tag pr-link frame-link",
    // What it restores on a resume.
    "mode permission-mode agent-setting worktree-state bridge-session atis-latch isolation-latch",
    // Backups and statistics.
    "file-history-snapshot file-history-delta attribution-snapshot speculation-accept",
    // Changes to what is sent, which show in the usage of the next reply.
    "content-replacement marble-origami-commit marble-origami-snapshot fork-context-ref observer-ref",
  ].flatMap((types) => types.split(" ")),
);
