// Replays what entered and left a context, and shares each measured growth among what entered with it.

import { largestTurns } from "./parts";
import { isWithin } from "./rewinds";
import {
  type Item,
  isFixed,
  type Response,
  recordsFixedPrompt,
  type SizedPart,
  type Step,
  sizedPart,
  tokensOf,
  weightOf,
} from "./steps";
import type { Place } from "./timeline-types";

const REASONING = "Reasoning";
const NOT_ATTRIBUTED = "Not attributed";
const NOT_RECORDED = "Not in the transcript";

/** Growth beyond this multiple of what the text would explain has some other cause. */
const MOST_GROWTH = 1.8;
/** What a provider may put around one tool call or result. */
const MOST_FRAMING = 40;
/** A few tokens of thought are not worth a part of their own. */
const LEAST_REASONING = 60;

/** Of what compactions removed, only the parts of so many turns are remembered. */
const REMOVED_TURNS_KEPT = 100;

const unattributed = (tokens: number, name: string) =>
  sizedPart({ kind: "other", name, line: null, weight: 0 }, tokens, true);

const copyOf = (part: SizedPart) => sizedPart(part, part.tokens, part.estimate, part.turn);

const isNotRecorded = ({ name, line }: Omit<Item, "type">) => line === null && name.startsWith(NOT_RECORDED);

/** What a first request may have held beside these. */
function notRecordedBeside(items: Item[]): string {
  const lacks = (kind: Item["kind"]) => !items.some((item) => item.kind === kind);
  const missing = [lacks("system") && "system prompt", lacks("tools") && "tools"].filter(Boolean).join(", ");
  return `${NOT_RECORDED}: ${missing && `${missing} or `}earlier history`;
}

export class ContextWindow {
  /** What the newest figure counted. */
  held: SizedPart[] = [];
  /** The largest of what compactions have removed. */
  compacted: SizedPart[] = [];
  /** The newest response, if the figure leaves it out. */
  #output: SizedPart[] = [];
  #entered: Item[] = [];
  /** Since the last request. */
  #wasCompacted = false;

  /** `largestByTurn` is shared with every copy, and so holds what the latest replay of each turn found. */
  constructor(
    public scale: number,
    readonly largestByTurn = new Map<number, Place>(),
  ) {}

  copy(): ContextWindow {
    const copy = new ContextWindow(this.scale, this.largestByTurn);
    copy.compacted = this.compacted;
    copy.held = this.held.map(copyOf);
    copy.#output = this.#output.map(copyOf);
    copy.#entered = [...this.#entered];
    copy.#wasCompacted = this.#wasCompacted;
    return copy;
  }

  take(step: Step): void {
    if (step.type === "item") this.#enter(step);
    else if (step.type === "response") this.#respond(step);
    else {
      const stays = (part: Omit<Item, "type">) =>
        isFixed(part) || isNotRecorded(part) || isWithin(step.kept, part.line);
      const removed = this.held.filter((part) => !stays(part));
      this.compacted = largestTurns([...this.compacted, ...removed], REMOVED_TURNS_KEPT).flat();
      this.keepOnly(stays);
      this.#wasCompacted = true;
    }
  }

  keepOnly(stays: (part: Omit<Item, "type">) => boolean): void {
    this.held = this.held.filter(stays);
    this.#output = this.#output.filter(stays);
    this.#entered = this.#entered.filter(stays);
  }

  /** Gives what has entered its share, so that all that is held comes to `input`. */
  distributeGrowth(input: number, isMeasurement = true): void {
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
    this.#wasCompacted = false;

    const opaque = entered.filter(({ isOpaque }) => isOpaque);
    const isExplained = growth <= mostFor(entered, expected) && (!isOpening || recordsFixedPrompt(entered));
    const surplus = isExplained && opaque.length === 0 ? 0 : Math.max(0, growth - expected);
    const hasUnsizedParts = opaque.length > 0 && !isOpening;
    const isMeasured = isMeasurement && entered.length === 1 && !hasShrunk && (surplus === 0 || hasUnsizedParts);
    const parts = share(entered, growth - surplus, !isMeasured);
    const unsizedParts = hasUnsizedParts ? parts.filter(({ isOpaque }) => isOpaque) : [];
    for (const part of unsizedParts) part.tokens += surplus / unsizedParts.length;
    for (const part of parts) this.held.push(part);
    if (surplus > 0 && unsizedParts.length === 0)
      this.held.push(unattributed(surplus, isOpening ? notRecordedBeside(entered) : NOT_ATTRIBUTED));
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
        Object.assign(older, sizedPart(item, (older.tokens * item.weight) / older.weight, true, older.turn));
        return;
      }
    }
    this.#entered.push(item);
  }

  #respond({ turn, line, tokens, input, output, items }: Response): void {
    this.distributeGrowth(input);
    const isCounted = tokens > input;
    const [size, expected] = [isCounted ? tokens - input : output, this.scale * weightOf(items)];
    // A stream that was cut short leaves a count of next to nothing.
    if (!isCounted && size < expected / MOST_GROWTH) {
      this.#entered.push(...items);
      this.#markEntered(turn);
      return;
    }
    const hasReasoning = items.length === 0 || size > mostFor(items, expected) + LEAST_REASONING;
    const parts = share(items, hasReasoning ? expected : size, hasReasoning || items.length > 1);
    if (hasReasoning) parts.push(sizedPart({ kind: "reply", name: REASONING, line, weight: 0 }, size - expected, true));
    (isCounted ? this.held : this.#output).push(...parts);
    this.#markEntered(turn);
  }

  /** What has no turn yet is at the end of `held`. */
  #markEntered(turn: number): void {
    let largest = 0;
    for (const part of this.held.slice(this.held.findLastIndex((each) => each.turn !== undefined) + 1)) {
      part.turn = turn;
      if (part.line === null || part.tokens <= largest) continue;
      largest = part.tokens;
      this.largestByTurn.set(turn, { line: part.line, address: part.address });
    }
  }

  /** The context shrank, and the transcript does not say how. Agents clear old tool results without a record. */
  #makeRoom(tokens: number): number {
    let freed = this.#shrink(tokens, ({ name, line }) => name === NOT_ATTRIBUTED && line === null);
    // A compaction has dropped whatever part of this was earlier history.
    if (this.#wasCompacted) freed += this.#shrink(tokens - freed, isNotRecorded);
    freed += this.#shrink(tokens - freed, ({ kind }) => kind === "toolResult");
    return freed + this.#shrink(tokens - freed, () => true);
  }

  /** Takes up to `tokens` from the parts that match, in proportion. Returns what it took. */
  #shrink(tokens: number, matches: (part: SizedPart) => boolean): number {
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

const mostFor = (items: Item[], expected: number) => MOST_GROWTH * expected + MOST_FRAMING * items.length;

function share(items: Item[], tokens: number, estimate: boolean): SizedPart[] {
  const weight = weightOf(items);
  return items.map((item) => sizedPart(item, (tokens * item.weight) / weight, estimate));
}
