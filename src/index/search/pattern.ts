// What a query matches: exactly, in decoded text, and roughly, in a record's bytes.
import type { Hit } from "../../model/search";
import { oneLine, withoutTerminalCodes } from "../../model/text";
import { ByteNeedle, escapeRegExp } from "./bytes";

/** Short before the match, so that a narrow list still shows it. */
const SNIPPET = { before: 30, after: 130 };
/** The byte test needs only enough of the query to be selective. */
const NEEDLES = { count: 4, characters: 32 };

/**
 * The longest runs of a query that JSON has no short escape in. A record that matches holds them all.
 * A colon parts them too, since a decoder may put a command such as `/skill:name` together from two fields.
 */
function needlesOf(text: string): ByteNeedle[] {
  const words = text.split(/[\s"\\/:\p{Cc}]+/u).filter(Boolean);
  return words
    .sort((a, b) => b.length - a.length)
    .slice(0, NEEDLES.count)
    .map((word) => new ByteNeedle([...word].slice(0, NEEDLES.characters).join("")));
}

export class SearchPattern {
  readonly #inText: RegExp;
  /** For each form of the query. */
  readonly #needles: ByteNeedle[][];

  constructor(query: string) {
    // An accent or a voicing mark may be a character of its own, as in names from macOS.
    const text = query.trim();
    const forms = [...new Set([text, text.normalize("NFC"), text.normalize("NFD")])];
    this.#inText = new RegExp(forms.map((form) => form.split(/\s+/).map(escapeRegExp).join("\\s+")).join("|"), "iu");
    this.#needles = forms.map(needlesOf);
  }

  /** False only if no text in this JSON record can match. */
  readonly mayMatch = (bytes: Buffer): boolean =>
    this.#needles.some((needles) => needles.every((needle) => needle.isIn(bytes)));

  find(text: string): Pick<Hit, "snippet" | "match"> | undefined {
    const found = this.#inText.exec(text);
    if (!found) return undefined;
    const [start, end] = [found.index, found.index + found[0].length];
    const [from, to] = [Math.max(0, start - SNIPPET.before), end + SNIPPET.after];
    // A cut can part a surrogate pair. The dots keep the spaces beside the match from being trimmed.
    const plain = (part: string) => oneLine(`.${withoutTerminalCodes(part).replace(/\p{Cs}/gu, "")}.`).slice(1, -1);
    const before = (from > 0 ? "…" : "") + plain(text.slice(from, start)).trimStart();
    const upToEnd = before + plain(found[0]);
    const snippet = upToEnd + plain(text.slice(end, to)).trimEnd() + (to < text.length ? "…" : "");
    return { snippet, match: [before.length, upToEnd.length] };
  }
}
