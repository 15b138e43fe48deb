// What a query matches: exactly, in decoded text, and roughly, in a record's bytes.

import { oneLine, withoutTerminalCodes } from "../../model/text";
import { ByteNeedle } from "./bytes";
import { type Hit, isInWord, patternFor } from "./types";

/** Short before the match, so that a narrow list still shows it. */
const SNIPPET = { before: 30, after: 130 };
/** The byte test needs only enough of the query to be selective. */
const NEEDLES = { count: 4, characters: 32 };

/** A terminal's code, as JSON writes it. JSON inside JSON doubles the backslash. */
const CODE_IN_JSON = /\\{1,2}u001b\[[\d;:?]*[a-z]/gi;
const CODE_START = Buffer.from("u001");

const withoutCodes = (bytes: Buffer) => Buffer.from(bytes.toString("latin1").replace(CODE_IN_JSON, ""), "latin1");

/**
 * The longest words of a query. A record that matches holds them all. What lies between them may be escaped, have
 * Markdown's marks around it, or come from a decoder that puts a command such as `/skill:name` together.
 */
function needlesOf(text: string): ByteNeedle[] {
  const words = Array.from(text, (character) => (isInWord(character) ? character : " "))
    .join("")
    .split(" ")
    .filter(Boolean);
  return words
    .sort((a, b) => b.length - a.length)
    .slice(0, NEEDLES.count)
    .map((word) => new ByteNeedle([...word].slice(0, NEEDLES.characters).join("")));
}

export class SearchPattern {
  readonly #inText: RegExp;
  /** For each form of the query. */
  readonly #needles: ByteNeedle[][];

  /** `expectsCodes` costs a second pass over the bytes, and finds a word that has a terminal's code inside it. */
  constructor(
    query: string,
    private readonly expectsCodes = false,
  ) {
    // An accent or a voicing mark may be a character of its own, as in names from macOS.
    const text = query.trim();
    const forms = [...new Set([text, text.normalize("NFC"), text.normalize("NFD")])];
    this.#inText = patternFor(forms);
    this.#needles = forms.map(needlesOf);
  }

  /** False only if no text in this JSON record can match. */
  readonly mayMatch = (bytes: Buffer): boolean =>
    this.#hasNeedles(bytes) ||
    (this.expectsCodes && bytes.includes(CODE_START) && this.#hasNeedles(withoutCodes(bytes)));

  find(whole: string): Pick<Hit, "snippet" | "match"> | undefined {
    const text = withoutTerminalCodes(whole);
    const found = this.#inText.exec(text);
    if (!found) return undefined;
    const [start, end] = [found.index, found.index + found[0].length];
    const [from, to] = [Math.max(0, start - SNIPPET.before), end + SNIPPET.after];
    // A cut can part a surrogate pair. The dots keep the spaces beside the match from being trimmed.
    const plain = (part: string) => oneLine(`.${part.replace(/\p{Cs}/gu, "")}.`).slice(1, -1);
    const before = (from > 0 ? "…" : "") + plain(text.slice(from, start)).trimStart();
    const upToEnd = before + plain(found[0]);
    const snippet = upToEnd + plain(text.slice(end, to)).trimEnd() + (to < text.length ? "…" : "");
    return { snippet, match: [before.length, upToEnd.length] };
  }

  #hasNeedles(bytes: Buffer): boolean {
    return this.#needles.some((needles) => needles.every((needle) => needle.isIn(bytes)));
  }
}
