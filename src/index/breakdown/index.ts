// The reducer behind the window's breakdown. It keeps sizes and names, and no text.
import { type Breakdown, mcpServerIn, type PartKind } from "../../model/breakdown";
import { inputTokens } from "../../model/context";
import type { Injected, Rewind, ToolCall, ToolResult } from "../../model/conversation";
import type { Position, SessionEvent, Turn } from "../../model/events";
import { label } from "../../model/text";
import type { Reducer } from "../event-follower";
import { adviceOn, asPart, condensed, inWholeTokens } from "./parts";
import { weigh } from "./weight";
import {
  ContextWindow,
  ELSEWHERE,
  type Item,
  isFixed,
  isWithin,
  type Response,
  type Step,
  scaleOf,
  tokensOf,
  unattributed,
} from "./window";

/** Past this many steps, the older half is settled for good: a rewind can still drop from it, but not restore. */
const MAX_STEPS = 6000;
const MAX_PARTS = 1000;
const MAX_OPEN_CALLS = 1000;
const MAX_CALL_KEY = 1000;
/** What a message costs beside its text. */
const FRAMING_WEIGHT = 4;

/** A copy, since a slice of a text keeps all of it in memory. */
const nameFrom = (text: string | null) => Buffer.from(label(text) ?? "").toString();

export class BreakdownReducer implements Reducer {
  readonly #settled = new ContextWindow(1);
  readonly #steps: Step[] = [];
  readonly #rewound = new WeakSet<Step>();
  readonly #openCalls = new Map<string, Pick<Item, "name" | "call">>();
  readonly #calledServers = new Set<string>();
  /** Where the system prompt and the tools were first recorded. */
  readonly #firstLines = new Map<PartKind, number>();
  #response: Response | undefined;
  /** The line of the newest response's last record. What that record says is that response's. */
  #responseLine = 0;
  /** The newest steps, if they may belong to a response whose turn is still to come. */
  #ahead = 0;

  add(event: SessionEvent, { line }: Position): void {
    switch (event.type) {
      case "prompt":
        this.#push(itemOf("prompt", nameFrom(event.title ?? event.text), event.text, line));
        break;
      case "replyText":
        this.#output(itemOf("reply", nameFrom(event.text), event.text, line));
        break;
      case "toolCall":
        this.#call(event, line);
        break;
      case "toolResult":
        this.#result(event, line);
        break;
      case "injected":
        this.#injected(event, line);
        break;
      case "turn":
        this.#turn(event, line);
        break;
      case "revision":
        if (this.#response) Object.assign(this.#response, sizesOf(event));
        this.#responseLine = line;
        break;
      case "compaction":
        this.#push({ type: "compaction", line, kept: [] });
        break;
      case "kept": {
        const compaction = this.#steps.findLast((step) => step.type === "compaction");
        if (compaction) compaction.kept = event.lines;
        break;
      }
      case "rewind":
        this.#rewind(event);
    }
  }

  /** Ends a transcript that the next one takes up from. What it holds stays, without its lines. */
  endBase(): void {
    this.#settle(this.#steps.length);
    this.#settled.forgetLines();
    this.#response = undefined;
    for (const kind of this.#firstLines.keys()) this.#firstLines.set(kind, ELSEWHERE);
  }

  /** `tokens` is the session's figure, which may be older than what was read, or an estimate. */
  breakdown(tokens: number | null): Breakdown {
    if (tokens === null) return { tokens, parts: [], advice: [] };
    const steps = this.#steps.filter((step) => !this.#rewound.has(step));
    const measured = steps.findLastIndex((step) => step.type === "response" && step.tokens === tokens);
    const newest = steps.findLastIndex(({ type }) => type !== "item");
    const isCompacted = measured < 0 && steps[newest]?.type === "compaction";
    // What has entered since the figure is not in it. After a compaction, the figure is of what that put in.
    const nextPrompt = steps.findIndex((step, at) => at > newest && step.type === "item" && step.kind === "prompt");
    const end = isCompacted ? (nextPrompt < 0 ? steps.length : nextPrompt) : (measured < 0 ? newest : measured) + 1;

    const window = this.#settled.copy();
    window.scale = scaleOf(steps) ?? window.scale;
    for (const step of steps.slice(0, end)) window.take(step);
    const missing = tokens - tokensOf(window.held);
    if (isCompacted || missing <= -0.5) window.settle(tokens);
    else window.held.push(unattributed(missing));
    if (isCompacted) for (const part of window.held) part.estimate = true;

    const held = inWholeTokens(condensed(window.held, MAX_PARTS));
    return { tokens, parts: held.map(asPart), advice: adviceOn(held, this.#calledServers) };
  }

  #push(step: Step, isAhead = false): void {
    this.#ahead = isAhead ? this.#ahead + 1 : 0;
    if (this.#steps.push(step) > MAX_STEPS) this.#settle(MAX_STEPS / 2);
  }

  #settle(count: number): void {
    const older = this.#steps.splice(0, count).filter((each) => !this.#rewound.has(each));
    this.#ahead = Math.min(this.#ahead, this.#steps.length);
    this.#settled.scale = scaleOf(older) ?? this.#settled.scale;
    for (const each of older) this.#settled.take(each);
    this.#settled.held = condensed(this.#settled.held, MAX_PARTS);
  }

  #output(item: Item): void {
    if (this.#response && item.line === this.#responseLine) this.#response.items.push(item);
    else this.#push(item, true);
  }

  #turn(turn: Turn, line: number): void {
    const ahead = this.#steps.splice(this.#steps.length - this.#ahead);
    const isOutput = (step: Step): step is Item => step.type === "item" && step.kind === "reply";
    this.#response = { type: "response", line, ...sizesOf(turn), items: ahead.filter(isOutput) };
    this.#responseLine = line;
    for (const step of [this.#response, ...ahead.filter((each) => !isOutput(each))]) this.#push(step);
  }

  #call({ id, name, target, input }: ToolCall, line: number): void {
    const text = typeof input === "string" ? input : (JSON.stringify(input) ?? "");
    const server = mcpServerIn(name) ?? (typeof input === "string" ? mcpServerIn(input) : undefined);
    if (server) this.#calledServers.add(nameFrom(server));
    // A command's description is worded anew each time.
    const request = text.replace(/,?"description":"(?:[^"\\]|\\.){0,200}"/, "");
    const key = request.length <= MAX_CALL_KEY ? `${name} ${request}` : `${line} ${id}`;
    const call = { key, isRead: /read|view/i.test(name) };
    this.#openCalls.set(id, { name: nameFrom(server ? `${name} ${target ?? ""}` : target || name), call });
    const [oldest] = this.#openCalls.keys();
    if (this.#openCalls.size > MAX_OPEN_CALLS && oldest !== undefined) this.#openCalls.delete(oldest);
    this.#output(itemOf("reply", nameFrom(`${name} ${target?.slice(0, MAX_CALL_KEY) ?? ""}`), `${name} ${text}`, line));
  }

  #result({ callId, text, precedesTurn }: ToolResult, line: number): void {
    const item = { ...itemOf("toolResult", "Tool result", text, line), ...this.#openCalls.get(callId) };
    this.#openCalls.delete(callId);
    this.#push(item, precedesTurn);
  }

  #injected({ kind, name, text }: Injected, line: number): void {
    const item = itemOf(kind, nameFrom(name ?? text), text, line);
    if (text === "") Object.assign(item, isFixed(item) ? { weight: 0 } : { isOpaque: true });
    const last = this.#steps.at(-1);
    if (item.isOpaque && last?.type === "item" && last.kind === "toolResult" && last.line === line) {
      last.isOpaque = true;
      return;
    }
    if (isFixed(item) && !this.#firstLines.has(kind)) this.#firstLines.set(kind, line);
    // The first request carried these, though an agent may record them only after its reply.
    if (this.#firstLines.get(kind) === line) this.#steps.unshift(item);
    else this.#push(item, this.#ahead > 0 && this.#followsEarlyResult());
  }

  /** Whether the newest step is a tool's result that came before its response's turn, as what follows it does too. */
  #followsEarlyResult(): boolean {
    const last = this.#steps.at(-1);
    return last?.type === "item" && last.kind !== "reply";
  }

  #rewind({ dropped, restored = [] }: Rewind): void {
    for (const step of this.#steps) {
      if (step.type === "item" && isFixed(step)) continue;
      if (isWithin(dropped, step.line)) this.#rewound.add(step);
      else if (isWithin(restored, step.line)) this.#rewound.delete(step);
    }
    this.#settled.keepOnly((part) => isFixed(part) || !isWithin(dropped, part.line));
    this.#ahead = 0;
  }
}

function itemOf(kind: PartKind, name: string, text: string, line: number): Item {
  return { type: "item", kind, name, line, weight: weigh(text) + FRAMING_WEIGHT };
}

/** Some agents' figures include the response itself. */
function sizesOf({ tokens, usage, pendingTokens }: Turn): Pick<Response, "tokens" | "input" | "output"> {
  const counted = Math.max(0, Math.min(usage.output, tokens - inputTokens(usage)));
  return { tokens, input: tokens - counted, output: pendingTokens ?? usage.output };
}
