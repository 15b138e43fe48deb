// The events that carry a conversation's text. They are emitted only to a reader that asks, and are never saved.

/** A passage of a file, and what took its place. */
export interface Edit {
  before: string;
  after: string;
  /** Set if every occurrence was replaced. */
  isEverywhere?: boolean;
}

/** What a tool call asks to do to a file. Only its result tells whether that was done. */
export interface FileUse {
  /** As the call gave it, so it may be relative to the session's folder. */
  path: string;
  action: "read" | "edit" | "write" | "delete";
  edits: Edit[];
  /** Set for the new path of a file that was moved. The deletion of the old one comes just before. */
  movedFrom?: string;
}

/** What an agent recorded of a change that it made to a file. Any of it may be missing. */
export interface RecordedChange {
  /** Needed only if the call changed several files. */
  path?: string | undefined;
  /** The whole file as it was, or null if there was none. */
  before?: string | null | undefined;
  after?: string | undefined;
  /** A unified diff. */
  diff?: string | undefined;
  /** Set if the indentation that all lines of the diff share was taken out of it. */
  lacksIndentation?: boolean;
}

/** An item of the agent's to-do list. One with a `number`, from 1, changes the item in that place. */
export interface Todo {
  text?: string;
  isDone?: boolean;
  number?: number;
}

export interface ToolCall {
  type: "toolCall";
  at: number | null;
  id: string;
  name: string;
  /** The file, command, query or question that it is about. */
  target: string | null;
  input: unknown;
  /** Set if its input names files that it reads or changes. */
  files?: FileUse[];
  /** The folders in which it runs a git command that moves or discards uncommitted work. */
  checkouts?: string[];
  todos?: { todos: Todo[]; isWholeList: boolean } | undefined;
  /** Set if the call is itself a question or a plan for the user, or asks to run outside the sandbox. */
  asks?: "question" | "plan" | "escalation" | undefined;
  /** Set if it only runs a subagent, which makes its own calls. */
  runsSubagent?: boolean;
  /** Set if the agent records this response's turn only after its tools have finished. */
  precedesTurn?: boolean;
}

export interface ToolResult {
  type: "toolResult";
  at: number | null;
  callId: string;
  text: string;
  isError: boolean;
  /** What the call really did to files, if the agent records that. A script that fails may have changed some. */
  files?: FileUse[] | undefined;
  recorded?: RecordedChange[] | undefined;
  /** The subagent that the call ran. */
  subagentId?: string | undefined;
  /** Set if the call has put the agent to sleep until then. */
  wakesAt?: number | undefined;
  /** Set if the next `turn` is the response that made the call, and so does not include this result. */
  precedesTurn?: boolean;
}

/**
 * What the agent itself put into the context. Of `system` and `tools`, a later one replaces the one of its name, and
 * removes it if it has no text. Any other that has no text is of unknown size, as an image is.
 */
export interface Injected {
  type: "injected";
  at: number | null;
  kind: "system" | "tools" | "instructions" | "skills" | "summary" | "other";
  /** The file, MCP server, skill, command or reminder. */
  name: string | null;
  text: string;
  /** For a memory file whose name is not its path. */
  path?: string | undefined;
}

/** A turn ended on an error. */
export interface Failure {
  type: "failure";
  at: number | null;
  text: string | null;
  /** Set for a plan's limit, with its reset if that is known. */
  limit?: { resetsAt: number | null } | undefined;
}

/** The conversation went back, or over to another branch. Each range is a first and a last `Position.line`. */
export interface Rewind {
  type: "rewind";
  at: number | null;
  dropped: [number, number][];
  /** What an earlier rewind dropped, and this one brings back. */
  restored?: [number, number][];
}

/** Follows a compaction: the lines from before it that stay in the context, as ranges like those of a `Rewind`. */
export interface Kept {
  type: "kept";
  lines: [number, number][];
}

export interface ReplyText {
  type: "replyText";
  at: number | null;
  text: string;
  /** Set if it is a plan that the user is then asked to approve. */
  isPlan?: boolean;
}

export type ConversationEvent = ReplyText | ToolCall | ToolResult | Injected | Failure | Rewind | Kept;
