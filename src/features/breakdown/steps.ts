// What enters and leaves a context, and the scale that its measured growths give.

import type { Address } from "../../model/text-events";
import type { Subject } from "./timeline-types";
import type { PartKind, PartName } from "./types";
import { PLAUSIBLE_SCALE } from "./weight";

export interface Item extends PartName {
  type: "item";
  kind: PartKind;
  line: number | null;
  address?: Address | undefined;
  /** How the timeline names it, which is as its row in the conversation is named. */
  subject?: Subject | undefined;
  /** See `weighEvent`. */
  weight: number;
  /** Its size is not in the transcript, as with an image, so it takes the growth that nothing else explains. */
  isOpaque?: boolean;
  /** Memory files or skills that the agent sends as a section of its system prompt. */
  isSection?: boolean;
  /** For a tool result. It is the same for every call that asked for the same thing. */
  callKey?: string | undefined;
}

export interface Response {
  type: "response";
  /** From 1. */
  turn: number;
  /** The turn that it grew from, which after a rewind is not the one before it. Undefined if that is not known. */
  parentTurn: number | undefined;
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

export interface SizedPart extends Omit<Item, "type"> {
  tokens: number;
  estimate: boolean;
  /** The first turn whose figure counted it. Undefined until there is one, and null for a part made of several. */
  turn: number | null | undefined;
}

/** Each turn passes over all that is held, which is several times quicker if every part has the same fields. */
export function sizedPart(
  item: Omit<Item, "type">,
  tokens: number,
  estimate: boolean,
  turn?: number | null,
): SizedPart {
  const { kind, name, path, tool, line, address, subject, weight, isOpaque = false, isSection = false, callKey } = item;
  return {
    kind,
    name,
    path,
    tool,
    line,
    address,
    subject,
    weight,
    isOpaque,
    isSection,
    callKey,
    tokens,
    estimate,
    turn,
  };
}

/** In a smaller step, the framing of the messages drowns the text. */
const LEAST_CALIBRATING_WEIGHT = 200;

const sum = <Each>(list: Each[], of: (each: Each) => number) => list.reduce((total, each) => total + of(each), 0);
export const tokensOf = (parts: { tokens: number }[]): number => parts.reduce((total, part) => total + part.tokens, 0);
export const weightOf = (items: Item[]) => sum(items, ({ weight }) => weight);

/** Every request carries these once, in their newest form, and no compaction removes them. */
export const isFixed = ({ kind, isSection = false }: Pick<Item, "kind" | "isSection">): boolean =>
  kind === "system" || kind === "tools" || isSection;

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

export const recordsFixedPrompt = (items: Item[]) =>
  ["system", "tools"].every((kind) => items.some((i) => i.kind === kind));
