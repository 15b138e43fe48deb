// A text's size, in units of about a token. Only proportions matter: the session's own figures give the scale.
// Counting words, numbers and marks follows a tokenizer across prose, code and JSON far better than counting characters.
import type { TextEvent } from "../../model/text-events";

/** What a message costs beside its text. */
const FRAMING_WEIGHT = 4;
/** Tokens for each unit of weight, across the tokenizers in use. */
export const PLAUSIBLE_SCALE = { least: 0.6, most: 2.2 };
/** Of a longer text, evenly spaced slices that add up to this much are weighed. */
const SAMPLE = { characters: 32_768, slices: 32 };

const [LOWER, UPPER, DIGIT, SPACE, LINE_END, MARK, FOREIGN_LETTER, WIDE] = [0, 1, 2, 3, 4, 5, 6, 7] as const;

/** By class: what the first character of a run costs, how many more it covers, and what each one after that costs. */
const COSTS = [
  { first: 1, covers: 6, next: 0.2 },
  { first: 1, covers: 1, next: 0.3 },
  { first: 1, covers: 1, next: 0.4 },
  { first: 0, covers: 0, next: 0 },
  { first: 0.7, covers: 2, next: 0.1 },
  { first: 0.8, covers: 1, next: 0.35 },
  { first: 0.8, covers: 0, next: 0.3 },
  { first: 1, covers: 0, next: 0.8 },
] as const;

function classOf(code: number) {
  if (code >= 0x61 && code <= 0x7a) return LOWER;
  if (code === 0x20) return SPACE;
  if (code >= 0x41 && code <= 0x5a) return UPPER;
  if (code >= 0x30 && code <= 0x39) return DIGIT;
  if (code < 0x20) return LINE_END;
  if (code < 0x80) return MARK;
  return code < 0x2000 ? FOREIGN_LETTER : WIDE;
}

function weighSlice(text: string, from: number, to: number): number {
  let [weight, run, previous] = [0, 0, -1];
  for (let index = from; index < to; index++) {
    const current = classOf(text.charCodeAt(index));
    // A capital and the small letters after it are one word.
    run = current === previous || (current === LOWER && previous === UPPER) ? run + 1 : 0;
    const { first, covers, next } = COSTS[current];
    // One space goes with the next word. Indentation is a token of its own.
    if (current === SPACE) weight += run === 1 ? 0.8 : 0;
    else weight += run === 0 ? first : run > covers ? next : 0;
    previous = current;
  }
  return weight;
}

function weigh(text: string): number {
  const { characters, slices } = SAMPLE;
  if (text.length <= characters) return weighSlice(text, 0, text.length);
  let weight = 0;
  for (let slice = 0; slice < slices; slice++) {
    const from = Math.floor((slice * text.length) / slices);
    weight += weighSlice(text, from, from + characters / slices);
  }
  return (weight * text.length) / characters;
}

export const inputTextOf = (input: unknown): string =>
  typeof input === "string" ? input : (JSON.stringify(input) ?? "");

/** The breakdown and the conversation both ask for each event's weight. */
const weights = new WeakMap<TextEvent, number>();

export function weighEvent(event: TextEvent): number {
  const weight =
    weights.get(event) ??
    FRAMING_WEIGHT + weigh(event.type === "toolCall" ? `${event.name} ${inputTextOf(event.input)}` : event.text);
  weights.set(event, weight);
  return weight;
}
