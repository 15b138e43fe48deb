import type { Problem } from "../../model/problem";
import type { Address } from "../../model/text-events";

const MAX_QUERY_LENGTH = 500;

export interface SearchQuery {
  text: string;
  /** Whether to look in tool calls and their results too. */
  tools: boolean;
  limit: number;
  /** The main sessions to look in, with their subagents. All, if not given. */
  keys?: string[] | undefined;
}

export interface Hit {
  /** The key of the session or subagent. */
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

/** Each holds the shapes of one quote. */
const QUOTES = ["'‘’ʼ", '"“”„'];
/** What Markdown may put inside a word, as in "`Promise`s". An underscore there is a letter. */
export const MARKS_IN_WORD = "*`";
const MARK = /[*`~_\\[\]]/;
/** What the page does not draw between two characters: emphasis, code, an escape, and the rest of a link. */
const HIDDEN = String.raw`\]\([^\s()]{0,2000}\)|[*${"`"}~_\\[]`;
/** A quotation's, a heading's or a list's mark, at the start of a line. */
const BLOCK_MARK = String.raw`(?<=\n[ >#]{0,20})[>#-]`;

/** A character that is no quote, white space or ASCII punctuation. */
export const isInWord = (character: string): boolean =>
  /[^\s\p{Cc}!-/:-@[-`{-~]/u.test(character) && !QUOTES.join("").includes(character);

/** A gap never takes the character that follows it, so a long run of marks can be matched in only one way. */
function gapBetween(before: string, after: string): string {
  if (before === " ") {
    if (MARK.test(after)) return after === "`" ? "\\s*" : "\\s*`?";
    return /[>#-]/.test(after) ? `(?:\\s|${HIDDEN})*` : `(?:\\s|${HIDDEN}|${BLOCK_MARK})*`;
  }
  if (/[_*]/.test(after) && before !== "\\") return "\\\\?";
  if (MARK.test(before + after) || /\d\d/.test(before + after)) return "";
  return isInWord(before) && isInWord(after) ? `[${MARKS_IN_WORD}]*` : `(?:${HIDDEN})*`;
}

function sourceFor(text: string): string {
  const characters = [...text.replace(/\s+/g, " ")];
  const shapes = (character: string) => {
    const quotes = QUOTES.find((all) => all.includes(character));
    return character === " " ? "\\s" : quotes ? `[${quotes}]` : escapeRegExp(character);
  };
  return characters
    .map((each, at) => (at > 0 ? gapBetween(characters[at - 1] ?? "", each) : "") + shapes(each))
    .join("");
}

/** Matches any of the texts in any case, with any white space and shape of quote, and across Markdown's marks. */
export const patternFor = (texts: string[]): RegExp => new RegExp(texts.map(sourceFor).join("|"), "iu");

/** Roughly as the page draws it. */
export const withoutMarks = (text: string): string => text.replace(new RegExp(HIDDEN, "g"), "");

/** Where a page is to highlight a hit. */
export type Mark = Pick<Hit, "address" | "snippet" | "match">;

export interface SearchCalls {
  /** Begins a search, in place of any other. */
  startSearch(id: number, query: SearchQuery): void;
  /** Resolves when there is news of that search. Undefined once it has been stopped. */
  searchProgress(id: number): Promise<SearchResult | undefined>;
  stopSearch(id: number): void;
}
