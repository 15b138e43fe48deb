// Looks for a word in JSON that has not been decoded: in any case, with any of its characters as `\u` escapes, and
// with Markdown's marks inside it. A regular expression alone takes several times as long.
import { escapeRegExp, MARKS_IN_WORD } from "./types";

/** No later character has a case. */
const LAST_CASED = 0x1e943;
/** Beyond ASCII only the long s and the Kelvin sign fold to it, which spares most queries the whole table. */
const FOLD_TO_ASCII = "\u017f\u212a";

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

const MARKS = [...MARKS_IN_WORD].flatMap(spellingsOf);
const anyOf = (spellings: string[]) => `(?:${spellings.map(escapeRegExp).join("|")})`;

/** A gram is up to four neighbouring bytes, read as one little-endian number. */
const READ_BYTES = 4;
const GOLDEN_RATIO = 0x9e3779b1;

/** A hash of 16 bits. */
const slotOf = (gram: number, multiplier: number) => Math.imul(gram, multiplier) >>> 16;

/** Every run of `size` bytes in any spelling of a word, given the spellings of each character. */
function gramsIn(characters: string[][], size: number): Set<string> {
  const grams = new Set<string>();
  /** Adds the grams of a text, and returns as much of its end as can begin another. */
  const take = (text: string) => {
    for (let at = 0; at + size <= text.length; at++) grams.add(text.slice(at, at + size));
    return text.slice(Math.max(0, text.length - size + 1));
  };
  let endings = new Set([""]);
  for (const [index, spellings] of characters.entries()) {
    // The loop also visits what it adds, and so covers any number of marks.
    if (index > 0) for (const ending of endings) for (const mark of MARKS) endings.add(take(ending + mark));
    endings = new Set([...endings].flatMap((ending) => spellings.map((spelling) => take(ending + spelling))));
  }
  return grams;
}

/**
 * A match is a run of grams that all come from the word, and it is no shorter than the word's shortest spelling.
 * So only one gram in each such length is looked up, and the pattern sees only the runs that are long enough.
 */
export class ByteNeedle {
  readonly #table = new Uint8Array(2 ** 16);
  readonly #gramBytes: number;
  /** Shifted so that the bytes after a short gram fall out of the product. */
  readonly #multiplier: number;
  /** How many grams the shortest spelling has. */
  readonly #stride: number;
  readonly #pattern: RegExp;

  /** The word has no character for which JSON has a short escape. */
  constructor(word: string) {
    const characters = [...word].map(spellingsOf);
    this.#pattern = new RegExp(characters.map(anyOf).join(`${anyOf(MARKS)}*`));
    const shortest = characters.reduce((sum, all) => sum + Math.min(...all.map(({ length }) => length)), 0);
    // Longer grams are rarer, and shorter ones allow longer strides.
    this.#gramBytes = Math.min(shortest, shortest > 8 ? 4 : shortest > 4 ? 3 : 2);
    this.#multiplier = GOLDEN_RATIO << (8 * (READ_BYTES - this.#gramBytes));
    this.#stride = shortest - this.#gramBytes + 1;
    for (const gram of gramsIn(characters, this.#gramBytes))
      this.#table[slotOf(Buffer.from(gram, "latin1").readUIntLE(0, gram.length), this.#multiplier)] = 1;
  }

  isIn(bytes: Buffer): boolean {
    const [table, multiplier, stride, last] = [this.#table, this.#multiplier, this.#stride, bytes.length - READ_BYTES];
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    for (let at = stride - 1; ; at += stride) {
      at = nextGram(view, table, multiplier, stride, at);
      let start = Math.max(0, Math.min(at, last + 1));
      while (start > 0 && lookUp(view, table, multiplier, start - 1)) start--;
      while (at <= last && lookUp(view, table, multiplier, at)) at++;
      // The last bytes are too few to be read as a gram.
      if (at > last) return this.#pattern.test(bytes.toString("latin1", start));
      if (at - start >= stride && this.#pattern.test(bytes.toString("latin1", start, at - 1 + this.#gramBytes)))
        return true;
    }
  }
}

const lookUp = (view: DataView, table: Uint8Array, multiplier: number, at: number) =>
  table[slotOf(view.getInt32(at | 0, true), multiplier)] as number;

/** Nearly all of a search's time is spent here. Giving four lookups one branch saves a third of it. */
function nextGram(view: DataView, table: Uint8Array, multiplier: number, stride: number, from: number): number {
  const last = view.byteLength - READ_BYTES;
  let at = from;
  for (const end = last - 3 * stride; at <= end; at += 4 * stride) {
    const isAny =
      lookUp(view, table, multiplier, at) |
      lookUp(view, table, multiplier, at + stride) |
      lookUp(view, table, multiplier, at + 2 * stride) |
      lookUp(view, table, multiplier, at + 3 * stride);
    if (isAny) break;
  }
  while (at <= last && !lookUp(view, table, multiplier, at)) at += stride;
  return at;
}
