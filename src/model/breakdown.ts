// What a session's context holds now.

export type PartKind =
  "system" | "tools" | "instructions" | "skills" | "prompt" | "reply" | "toolResult" | "summary" | "other";

export interface Part {
  kind: PartKind;
  /** The file, command, MCP server or skill; for a prompt or reply, how it begins. */
  name: string;
  tokens: number;
  /** True unless it entered the context by itself, and so was measured. */
  estimate: boolean;
  /** Where it is in the transcript. Null for what cannot be attributed. */
  line: number | null;
}

/** Something that the user can act on. */
export interface Advice {
  text: string;
  /** What it costs. */
  tokens: number;
  line: number | null;
}

export interface Breakdown {
  /** The session's figure, to which the parts sum. Null if it has none. */
  tokens: number | null;
  parts: Part[];
  advice: Advice[];
}
