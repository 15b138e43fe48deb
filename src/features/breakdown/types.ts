// What a session's context holds now.
import { truncate } from "../../model/text";

const NAME_LENGTH = 80;

export type PartKind =
  "system" | "tools" | "instructions" | "skills" | "prompt" | "reply" | "toolResult" | "summary" | "other";

export interface PartName {
  /** The file, command, MCP server or skill; for a prompt or reply, how it begins. */
  name: string;
  /** Set if the name is that of a file, or of a tool and the file that it was called on. */
  path?: string | undefined;
  tool?: string | undefined;
}

export interface Part extends PartName {
  kind: PartKind;
  tokens: number;
  /** True unless it entered the context by itself, and so was measured. */
  estimate: boolean;
  /** Where it is in the transcript. Null for what cannot be attributed. */
  line: number | null;
}

/** Something that the user can act on. */
export interface Advice {
  text: string;
  /** Set if the text is a part's name and then what was found, so that the page can set the name apart. */
  about?: { subject: PartName; finding: string };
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

export interface BreakdownCalls {
  breakdownOf(key: string): Promise<Breakdown>;
}

export const KIND_TITLES: Record<PartKind, string> = {
  system: "System prompt",
  tools: "Tools",
  instructions: "Memory files",
  skills: "Skills",
  prompt: "Prompts",
  reply: "Replies",
  toolResult: "Tool results",
  summary: "Summary",
  other: "Other",
};

/** A path is told by its end, and anything else by its beginning. */
export function shortName({ name, path, tool }: PartName): string {
  if (path === undefined) return truncate(name, NAME_LENGTH);
  const end = path.length > NAME_LENGTH ? `…${[...path].slice(1 - NAME_LENGTH).join("")}` : path;
  return tool ? `${tool} ${end}` : end;
}
