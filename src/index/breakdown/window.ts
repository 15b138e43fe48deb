// Replays what entered and left a context, and shares each measured growth among what entered with it.
import type { PartKind } from "../../model/breakdown";

export interface Item {
  type: "item";
  kind: PartKind;
  name: string;
  line: number | null;
  /** See `weigh`. */
  weight: number;
  /** Its size is not in the transcript, as with an image, so it takes the growth that nothing else explains. */
  isOpaque?: boolean;
  /** For a tool result: the same for every call that asked for the same thing. */
  call?: { key: string; isRead: boolean } | undefined;
}

export interface Response {
  type: "response";
  line: number;
  /** The agent's figure. */
  tokens: number;
  /** What the request held. Less than `tokens` for an agent whose figure includes the response. */
  input: number;
  output: number;
  /** Its text and tool calls. */
  items: Item[];
}

export interface Compaction {
  type: "compaction";
  line: number;
  /** First and last lines of what stays in the context. */
  kept: [number, number][];
}

export type Step = Item | Response | Compaction;

export interface Held extends Omit<Item, "type"> {
  tokens: number;
  estimate: boolean;
}

/** The line of what came from another transcript. */
export const ELSEWHERE = 0;

const REASONING = "Reasoning";
const NOT_ATTRIBUTED = "Not attributed";
const NOT_RECORDED = "Not in the transcript: system prompt, tools or earlier history";

/** Growth beyond this multiple of what the text would explain has some other cause. */
const MOST_GROWTH = 1.8;
/** A reply's framing and a few tokens of thought are not worth a part of their own. */
const LEAST_REASONING = 100;
/** In a smaller step, the framing of the messages drowns the text. */
const LEAST_CALIBRATING_WEIGHT = 200;
const PLAUSIBLE_SCALE = { least: 0.6, most: 2.2 };

const sum = <Each>(list: Each[], of: (each: Each) => number) => list.reduce((total, each) => total + of(each), 0);
export const tokensOf = (parts: { tokens: number }[]): number => sum(parts, ({ tokens }) => tokens);
const weightOf = (items: Item[]) => sum(items, ({ weight }) => weight);

export const isWithin = (ranges: [number, number][], line: number | null): boolean =>
  line !== null && ranges.some(([first, last]) => line >= first && line <= last);

/** Every request carries these once, in their newest form, and no compaction removes them. */
export const isFixed = ({ kind }: { kind: PartKind }): boolean => kind === "system" || kind === "tools";

export const unattributed = (tokens: number, name = NOT_ATTRIBUTED): Held => ({
  kind: "other",
  name,
  line: null,
  weight: 0,
  tokens,
  estimate: true,
});

/** Tokens for each unit of weight: the median over the session's growths, in which each counts by its size. */
export function scaleOf(steps: Step[]): number | undefined {
  const samples: { scale: number; weight: number }[] = [];
  let previous: Response | undefined;
  let entered: Item[] = [];
  for (const step of steps) {
    if (step.type === "item") {
      entered.push(step);
      continue;
    }
    if (step.type === "response") {
      const weight = weightOf(entered);
      const growth = step.input - (previous ? previous.input + previous.output : 0);
      const isWhole = previous !== undefined || recordsFixedPrompt(entered);
      const scale = growth / weight;
      const isPlausible = scale >= PLAUSIBLE_SCALE.least && scale <= PLAUSIBLE_SCALE.most;
      if (isWhole && isPlausible && weight >= LEAST_CALIBRATING_WEIGHT && !entered.some(({ isOpaque }) => isOpaque))
        samples.push({ scale, weight });
    }
    previous = step.type === "response" ? step : undefined;
    entered = [];
  }
  let rest = sum(samples, ({ weight }) => weight) / 2;
  for (const { scale, weight } of samples.sort((a, b) => a.scale - b.scale)) {
    rest -= weight;
    if (rest <= 0) return scale;
  }
  return undefined;
}

const recordsFixedPrompt = (items: Item[]) => ["system", "tools"].every((kind) => items.some((i) => i.kind === kind));

export class ContextWindow {
  /** What the newest figure counted. */
  held: Held[] = [];
  /** The newest response, if the figure leaves it out. */
  #output: Held[] = [];
  #entered: Item[] = [];

  constructor(public scale: number) {}

  copy(): ContextWindow {
    const copy = new ContextWindow(this.scale);
    copy.held = this.held.map((part) => ({ ...part }));
    copy.#output = this.#output.map((part) => ({ ...part }));
    copy.#entered = [...this.#entered];
    return copy;
  }

  take(step: Step): void {
    if (step.type === "item") this.#enter(step);
    else if (step.type === "response") this.#respond(step);
    else this.keepOnly((part) => isFixed(part) || part.name === NOT_RECORDED || isWithin(step.kept, part.line));
  }

  keepOnly(stays: (part: Omit<Item, "type">) => boolean): void {
    this.held = this.held.filter(stays);
    this.#output = this.#output.filter(stays);
    this.#entered = this.#entered.filter(stays);
  }

  forgetLines(): void {
    for (const part of [...this.held, ...this.#output, ...this.#entered]) part.line &&= ELSEWHERE;
  }

  /** Gives what has entered its share, so that all that is held comes to `input`. */
  settle(input: number): void {
    const isOpening = this.held.length === 0;
    const entered = this.#entered.splice(0);
    const expected = this.scale * weightOf(entered);
    this.held.push(...this.#output.splice(0));
    let growth = input - tokensOf(this.held);
    // Some models are not sent their earlier reasoning again.
    if (growth < expected / MOST_GROWTH)
      growth += this.#shrink(expected - growth, ({ kind, name }) => kind === "reply" && name === REASONING);
    const hasShrunk = growth <= 0;
    if (hasShrunk) growth += this.#makeRoom(Math.min(expected, input) - growth);

    const opaque = entered.filter(({ isOpaque }) => isOpaque);
    const isExplained = growth <= MOST_GROWTH * expected && (!isOpening || recordsFixedPrompt(entered));
    const surplus = isExplained && opaque.length === 0 ? 0 : Math.max(0, growth - expected);
    const hasTakers = opaque.length > 0 && !isOpening;
    const isMeasured = entered.length === 1 && !hasShrunk && (surplus === 0 || hasTakers);
    const parts = share(entered, growth - surplus, !isMeasured);
    const takers = hasTakers ? parts.filter(({ isOpaque }) => isOpaque) : [];
    for (const part of takers) part.tokens += surplus / takers.length;
    for (const part of parts) this.held.push(part);
    if (surplus > 0 && takers.length === 0) this.held.push(unattributed(surplus, isOpening ? NOT_RECORDED : undefined));
  }

  #enter(item: Item): void {
    if (isFixed(item)) {
      const isOlder = (other: Omit<Item, "type">) => other.kind === item.kind && other.name === item.name;
      this.#entered = this.#entered.filter((other) => !isOlder(other));
      const older = this.held.find(isOlder);
      if (item.weight === 0) {
        this.held = this.held.filter((part) => part !== older);
        return;
      }
      if (older) {
        Object.assign(older, item, { tokens: (older.tokens * item.weight) / older.weight, estimate: true });
        return;
      }
    }
    this.#entered.push(item);
  }

  #respond({ line, tokens, input, output, items }: Response): void {
    this.settle(input);
    const isCounted = tokens > input;
    const [size, expected] = [isCounted ? tokens - input : output, this.scale * weightOf(items)];
    // A stream that was cut short leaves a count of next to nothing.
    if (!isCounted && size < expected / MOST_GROWTH) {
      this.#entered.push(...items);
      return;
    }
    const hasReasoning = items.length === 0 || size > MOST_GROWTH * expected + LEAST_REASONING;
    const parts = share(items, hasReasoning ? expected : size, hasReasoning || items.length > 1);
    if (hasReasoning)
      parts.push({ kind: "reply", name: REASONING, line, weight: 0, tokens: size - expected, estimate: true });
    (isCounted ? this.held : this.#output).push(...parts);
  }

  /** The context shrank, and the transcript does not say how. Agents clear old tool results without a record. */
  #makeRoom(tokens: number): number {
    let freed = this.#shrink(tokens, ({ name, line }) => name === NOT_ATTRIBUTED && line === null);
    freed += this.#shrink(tokens - freed, ({ kind }) => kind === "toolResult");
    return freed + this.#shrink(tokens - freed, () => true);
  }

  /** Takes up to `tokens` from the parts that match, in proportion. Returns what it took. */
  #shrink(tokens: number, matches: (part: Held) => boolean): number {
    if (tokens <= 0) return 0;
    const parts = this.held.filter(matches);
    const total = tokensOf(parts);
    if (total === 0) return 0;
    const left = Math.max(0, 1 - tokens / total);
    for (const part of parts) {
      part.tokens *= left;
      part.estimate = true;
    }
    if (left === 0) this.held = this.held.filter((part) => part.tokens > 0);
    return Math.min(tokens, total);
  }
}

function share(items: Item[], tokens: number, estimate: boolean): Held[] {
  const weight = weightOf(items);
  return items.map((item) => ({ ...item, tokens: (tokens * item.weight) / weight, estimate }));
}
