// Looks for a word in JSON that has not been decoded: in any case, and with any of its characters as `\u` escapes.

/** No later character has a case. */
const LAST_CASED = 0x1e943;
/** Beyond ASCII only the long s and the Kelvin sign fold to it, which spares most queries the whole table. */
const FOLD_TO_ASCII = "\u017f\u212a";

export const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

let allCharacters: string | undefined;

/** Every character that a pattern which ignores case takes for this one, such as Σ, σ and ς. */
function casesOf(character: string): string[] {
  if (!/\p{Cased}/u.test(character)) return [character];
  const anyCase = new RegExp(escapeRegExp(character), "giu");
  if (character < "\x80")
    return (character.toLowerCase() + character.toUpperCase() + FOLD_TO_ASCII).match(anyCase) ?? [];
  allCharacters ??= Array.from({ length: LAST_CASED + 1 }, (_, code) => String.fromCodePoint(code)).join("");
  return allCharacters.match(anyCase) ?? [character];
}

/** The ways of writing a character, with one letter for each byte. JSON inside JSON doubles the backslash. */
function spellingsOf(character: string): string[] {
  const spellings = casesOf(character).flatMap((form) => {
    const units = form.split("").map((unit) => unit.charCodeAt(0).toString(16).padStart(4, "0"));
    const escapes = ["\\u", "\\\\u"].flatMap((start) =>
      [units, units.map((digits) => digits.toUpperCase())].map((each) => start + each.join(start)),
    );
    return [Buffer.from(form).toString("latin1"), ...escapes];
  });
  return [...new Set(spellings)];
}

/**
 * A match is a run of bytes in which each neighbouring pair comes from some spelling of the word, and it is no shorter
 * than the shortest spelling. So one pair in each such length is looked at, and the pattern only sees the long runs.
 */
export class ByteNeedle {
  readonly #pairs = new Uint8Array(2 ** 16);
  readonly #stride: number;
  readonly #pattern: RegExp;

  /** The word has no character for which JSON has a short escape. */
  constructor(word: string) {
    const characters = [...word].map(spellingsOf);
    this.#pattern = new RegExp(characters.map((all) => `(?:${all.map(escapeRegExp).join("|")})`).join(""));
    this.#stride = characters.reduce((sum, all) => sum + Math.min(...all.map(({ length }) => length)), -1);
    for (const [index, spellings] of characters.entries()) {
      const nextBytes = characters[index + 1]?.map((next) => next.charAt(0)) ?? [""];
      for (const text of spellings.flatMap((spelling) => nextBytes.map((next) => spelling + next)))
        for (let at = 1; at < text.length; at++) this.#pairs[(text.charCodeAt(at - 1) << 8) | text.charCodeAt(at)] = 1;
    }
  }

  isIn(bytes: Buffer): boolean {
    const [pairs, stride, last] = [this.#pairs, this.#stride, bytes.length - 1];
    if (stride === 0) return this.#pattern.test(bytes.toString("latin1"));
    for (let at = stride - 1; at < last; at += stride) {
      if (!isPairAt(pairs, bytes, at)) continue;
      let start = at;
      while (start > 0 && isPairAt(pairs, bytes, start - 1)) start--;
      while (at < last && isPairAt(pairs, bytes, at)) at++;
      if (at - start >= stride && this.#pattern.test(bytes.toString("latin1", start, at + 1))) return true;
    }
    return false;
  }
}

const isPairAt = (pairs: Uint8Array, bytes: Buffer, at: number) =>
  pairs[((bytes[at] as number) << 8) | (bytes[at + 1] as number)] === 1;
