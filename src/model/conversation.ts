// The events that carry a conversation's text. They are emitted only to a reader that asks, and are never saved.

export interface ToolCall {
  type: "toolCall";
  at: number | null;
  id: string;
  name: string;
  /** The file, command, query or question that it is about. */
  target: string | null;
  input: unknown;
  /** Set if the agent records this response's turn only after its tools have finished. */
  precedesTurn?: boolean;
}

export interface ToolResult {
  type: "toolResult";
  at: number | null;
  callId: string;
  text: string;
  isError: boolean;
  /** As for its call: the next `turn` is the response that made the call, and does not include this result. */
  precedesTurn?: boolean;
}

export type ConversationEvent = { type: "replyText"; at: number | null; text: string } | ToolCall | ToolResult;
