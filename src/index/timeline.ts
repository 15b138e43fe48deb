import type { Injected } from "../model/conversation";
import type { Position, SessionEvent, Turn } from "../model/events";
import type { Cause, Jump, Timeline } from "../model/timeline";
import type { Reducer } from "./event-follower";
import { describeCall, describeInjected, keptLabel } from "./labels";
import { isWithin, Rewinds } from "./rewinds";
import { PLAUSIBLE_SCALE, weighEvent } from "./weight";

const JUMPS_SHOWN = { inWindow: 25, removed: 10 };
/** Only so many of the largest jumps keep their causes, on each side of the last compaction. */
const JUMPS_KEPT = 1000;
const CAUSES_SHOWN = 20;
/** Less than this is within the error of guessing a reply's tokens from its text. */
const LEAST_REASONING_TOKENS = 200;

type Sized = Omit<Cause, "tokens"> & { weight: number };

interface Step {
  turn: number;
  tokens: number;
  /** The fill that it grew from. */
  base: number;
  isEstimate: boolean;
  line: number;
  causes: Sized[];
  /** What the response before it wrote beyond its text, by the agent's count. */
  reasoning: Pick<Cause, "tokens" | "line">;
}

const growthOf = ({ tokens, base }: Step) => tokens - base;
const largestFirst = (steps: Step[]) =>
  steps.filter((step) => growthOf(step) > 0).sort((a, b) => growthOf(b) - growthOf(a) || a.turn - b.turn);

/** Shares a turn's growth among its causes by size, as far as their size can explain it. */
function share({ tokens, base, causes, reasoning }: Step): Pick<Jump, "causes" | "unexplained"> {
  const thought = {
    name: "Reasoning",
    target: null,
    isFile: false,
    ...reasoning,
    tokens: Math.min(reasoning.tokens, tokens - base),
  };
  const growth = tokens - base - thought.tokens;
  const total = causes.reduce((sum, { weight }) => sum + weight, 0);
  // The first turn also brings the agent's fixed prompt, so its growth says nothing about the density of the text.
  const explained = Math.min(growth, total * (base === 0 ? 1 : PLAUSIBLE_SCALE.most));
  const shared = causes.map(({ weight, ...cause }) => ({
    ...cause,
    tokens: Math.round((explained * weight) / (total || 1)),
  }));
  return {
    causes: [...shared, ...(thought.tokens > 0 ? [thought] : [])]
      .sort((a, b) => b.tokens - a.tokens)
      .slice(0, CAUSES_SHOWN),
    unexplained: Math.round(growth - explained),
  };
}

/** The fill at every turn, and what came before each. The index does not keep this. */
export class TimelineReducer implements Reducer {
  readonly #fills: number[] = [];
  readonly #lines: number[] = [];
  /** The turns that may yet be listed as jumps, and always the newest. */
  #steps: Step[] = [];
  readonly #compactions: { afterTurn: number; line: number; kept: [number, number][] }[] = [];
  /** By kind: the line that first recorded the system prompt or the tools, and the size of each part now. */
  readonly #fixed = new Map<string, { firstLine: number; sizes: Map<string | null, number> }>();
  readonly #rewinds = new Rewinds();
  readonly #openCalls = new Map<string, Sized>();
  /** What the next turn will show, and what only the one after it will. */
  #next: Sized[] = [];
  #afterNext: Sized[] = [];
  /** Set between a compaction and the next turn. */
  #compacted: { tokens: number } | undefined;
  /** Set if the next turn's response has begun: some agents record a turn after its response. */
  #responseLine: number | undefined;
  #hasInput = false;
  /** What the last response wrote, by the agent's count, and how much of that was seen as text. */
  #output = { tokens: 0, weight: 0 };

  add(event: SessionEvent, { line }: Position): void {
    const last = this.#steps.at(-1);
    switch (event.type) {
      case "turn":
        this.#turn(event, line);
        break;
      case "revision":
        if (last) last.tokens = event.tokens;
        if (last) this.#fills[last.turn - 1] = event.tokens;
        this.#output.tokens = event.pendingTokens ?? 0;
        break;
      case "compaction":
        this.#compactions.push({ afterTurn: this.#fills.length, line, kept: [] });
        this.#compacted = { tokens: this.#fills[0] ?? 0 };
        this.#forgetPending();
        break;
      case "kept":
        this.#compactions.at(-1)?.kept.push(...event.lines);
        break;
      case "figure":
        if (this.#compacted && event.estimateReason && event.tokens) this.#compacted.tokens = event.tokens;
        break;
      case "rewind":
        this.#rewinds.add(event);
        this.#output.tokens = 0;
        if (this.#rewinds.hasDropped(this.#compactions.at(-1)?.line ?? line)) this.#compacted = undefined;
        break;
      case "prompt":
        this.#addInput({
          name: "Prompt",
          target: keptLabel(event.text),
          isFile: false,
          line,
          weight: weighEvent(event),
        });
        break;
      case "injected": {
        const weight = this.#weightAdded(event, line);
        // The estimate after a compaction already holds the summary and the fixed prompt.
        if (weight !== undefined && (!this.#compacted || event.kind === "other"))
          this.#next.push({ ...describeInjected(event), line, weight });
        break;
      }
      case "replyText":
        if (this.#hasInput) this.#responseLine ??= line;
        this.#output.weight += weighEvent(event);
        this.#next.push({
          name: "Reply",
          target: keptLabel(event.text),
          isFile: false,
          line,
          weight: weighEvent(event),
        });
        break;
      case "toolCall": {
        const cause = { ...describeCall(event), line, weight: weighEvent(event) };
        this.#openCalls.set(event.id, cause);
        this.#output.weight += cause.weight;
        if (event.precedesTurn) this.#responseLine ??= line;
        (event.precedesTurn ? this.#afterNext : this.#next).push(cause);
        break;
      }
      case "toolResult": {
        const call = this.#openCalls.get(event.callId);
        this.#openCalls.delete(event.callId);
        const pending = event.precedesTurn ? this.#afterNext : this.#next;
        const weight = weighEvent(event);
        if (call && pending.includes(call)) call.weight += weight;
        else pending.push({ name: "Tool", target: null, isFile: false, ...call, line, weight });
        this.#hasInput = true;
      }
    }
  }

  timeline(): Timeline {
    const compaction = this.#compactions.findLast(({ line }) => !this.#rewinds.hasDropped(line));
    const [inWindow, removed]: [Jump[], Jump[]] = [[], []];
    for (const step of largestFirst(this.#steps)) {
      const { turn, line, isEstimate } = step;
      const isCompacted =
        compaction &&
        turn <= compaction.afterTurn &&
        !step.causes.some((cause) => isWithin(compaction.kept, cause.line));
      const removedBy = this.#rewinds.hasDropped(line) ? "rewind" : isCompacted ? "compaction" : null;
      const [list, limit] = removedBy ? [removed, JUMPS_SHOWN.removed] : [inWindow, JUMPS_SHOWN.inWindow];
      if (list.length < limit) list.push({ turn, growth: growthOf(step), isEstimate, removedBy, line, ...share(step) });
    }
    return {
      fills: [...this.#fills],
      lines: [...this.#lines],
      compactions: this.#compactions.map(({ afterTurn }) => afterTurn),
      jumps: [...inWindow, ...removed],
    };
  }

  /** Undefined for the fixed prompt, which the first request carried wherever it is recorded, unless it has grown. */
  #weightAdded(event: Injected, line: number): number | undefined {
    const { kind, name } = event;
    const weight = weighEvent(event);
    if (kind !== "system" && kind !== "tools") return weight;
    const fixed = this.#fixed.get(kind) ?? { firstLine: line, sizes: new Map() };
    const added = weight - (fixed.sizes.get(name) ?? 0);
    this.#fixed.set(kind, fixed);
    fixed.sizes.set(name, weight);
    return line !== fixed.firstLine && added > 0 ? added : undefined;
  }

  #addInput(cause: Sized): void {
    this.#next.push(cause);
    this.#hasInput = true;
  }

  #turn({ tokens, pendingTokens = 0 }: Turn, line: number): void {
    const isKept = (at: number) => !this.#rewinds.hasDropped(at);
    const previous = this.#lines.findLastIndex(isKept);
    const unwritten = Math.round(this.#output.tokens - this.#output.weight);
    const step: Step = {
      turn: this.#fills.length + 1,
      tokens,
      base: this.#compacted?.tokens ?? this.#fills[previous] ?? 0,
      isEstimate: this.#compacted !== undefined,
      line: this.#responseLine ?? line,
      causes: this.#next.filter((cause) => isKept(cause.line)),
      reasoning: { tokens: unwritten < LEAST_REASONING_TOKENS ? 0 : unwritten, line: this.#lines[previous] ?? line },
    };
    if (this.#steps.length >= 4 * JUMPS_KEPT) this.#forgetSmallJumps();
    this.#steps.push(step);
    this.#fills.push(tokens);
    this.#lines.push(step.line);
    const carried = this.#afterNext;
    this.#forgetPending();
    this.#next = carried;
    this.#hasInput = carried.length > 0;
    this.#compacted = undefined;
    this.#output.tokens = pendingTokens;
  }

  #forgetSmallJumps(): void {
    const compactedAfter = this.#compactions.at(-1)?.afterTurn ?? 0;
    const steps = largestFirst(this.#steps);
    const sides = [
      steps.filter(({ turn }) => turn <= compactedAfter),
      steps.filter(({ turn }) => turn > compactedAfter),
    ];
    this.#steps = sides.flatMap((side) => side.slice(0, JUMPS_KEPT));
  }

  #forgetPending(): void {
    this.#next = [];
    this.#afterNext = [];
    this.#responseLine = undefined;
    this.#output = { tokens: 0, weight: 0 };
  }
}
