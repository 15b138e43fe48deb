import type { Problem } from "./problem";
import type { Address } from "./text-events";

export const MAX_QUERY_LENGTH = 500;

export interface SearchQuery {
  text: string;
  /** Whether to look in tool calls and their results too. */
  tools: boolean;
  limit: number;
  /** The main sessions to look in, with their subagents. All, if not given. */
  keys?: string[] | undefined;
}

export interface Hit {
  /** The session's, or the subagent's. */
  key: string;
  role: "user" | "assistant" | "tool";
  at: string | null;
  /** One line around the message's first match. */
  snippet: string;
  /** Where the match starts and ends in the snippet. */
  match: [number, number];
  /** The file that holds it. */
  transcript: string;
  /** See `Position`. */
  line: number;
  /** Which of that line's texts it is in. */
  address: Address;
  /** It is in one of the session's older transcripts, which its conversation does not show. */
  isEarlier: boolean;
}

export interface SearchResult {
  /** The session that was last active comes first, and within it the last message. */
  hits: Hit[];
  /** Whether there are more than the limit. */
  truncated: boolean;
  problems: Problem[];
  isDone: boolean;
}

/** Why this cannot be searched for, if it cannot. */
export function queryError(text: string): string | undefined {
  if (text.trim() === "") return "There is no text to search for.";
  return text.length > MAX_QUERY_LENGTH
    ? `The text to search for is longer than ${MAX_QUERY_LENGTH} characters.`
    : undefined;
}

export const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

/** Matches any of the texts, in any case and with any white space between its words. */
export const patternFor = (texts: string[]): RegExp =>
  new RegExp(texts.map((text) => text.split(/\s+/).map(escapeRegExp).join("\\s+")).join("|"), "iu");
