// The reducer behind the window's breakdown. It keeps sizes and names, and no text.

import { inputTokens } from "../../model/context";
import type { Injected, Rewind } from "../../model/conversation";
import type { Position, SessionEvent, Turn } from "../../model/events";
import { Addresser, hasText, type TextEvent } from "../../model/text-events";
import type { Reducer } from "../../transcripts/event-follower";
import { adviceOn } from "./advice";
import { type Attribution, attribute } from "./attribution";
import { injectedItem, messageItem, ToolUses } from "./items";
import { McpServers } from "./mcp-servers";
import { asPart, condensed, inWholeTokens, largestTurns } from "./parts";
import { isWithin } from "./rewinds";
import { type Item, isFixed, type Response, type Step, scaleOf } from "./steps";
import type { Breakdown, PartKind } from "./types";
import { ContextWindow } from "./window";

/** Past this many steps, the older half is archived for good: a rewind can still drop from it, but not restore. */
const MAX_STEPS = 6000;
const MAX_PARTS = 1000;
/** The archive keeps every part of so many of its largest turns, for the timeline. */
const WHOLE_TURNS = 50;

export class BreakdownReducer implements Reducer {
  readonly servers = new McpServers();
  readonly #archived = new ContextWindow(1);
  readonly #steps: Step[] = [];
  readonly #rewound = new WeakSet<Step>();
  /** A rewind is applied at the next turn or figure. Until then the agent's figure still counts what it drops. */
  readonly #pendingRewinds: Rewind[] = [];
  readonly #tools = new ToolUses();
  /** Where the system prompt and the tools were first recorded. */
  readonly #firstLines = new Map<PartKind, number>();
  /** The kinds and names of what was recorded together with a system prompt. */
  readonly #sections = new Set<string>();
  readonly #addresser = new Addresser();
  /** Until the next event. */
  #attribution: Attribution | undefined;
  #turns = 0;
  #systemLine: number | undefined;
  #response: Response | undefined;
  /** Where the newest turn was last recorded. Text and calls that follow it on the same line are its output. */
  #responseLine = 0;
  /** Some agents record a response's text, calls and results first, and its turn after. This counts such steps. */
  #stepsBeforeTurn = 0;
  /** The figure, if it is of the context from before the newest compaction. */
  #oldFill: number | null = null;

  add(event: SessionEvent, { line }: Position): void {
    this.servers.add(event);
    this.#tools.see(event);
    this.#attribution = undefined;
    if (hasText(event)) this.#addText(event, line);
    switch (event.type) {
      case "turn":
        this.#applyRewinds();
        this.#turn(event, line);
        break;
      case "revision":
        if (this.#response) Object.assign(this.#response, sizesOf(event));
        this.#responseLine = line;
        break;
      case "figure":
        this.#applyRewinds();
        this.#oldFill = event.isOldFill ? event.tokens : null;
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
        this.#stepsBeforeTurn = 0;
        if (this.#pendingRewinds.push(event) > MAX_STEPS) this.#applyRewinds();
    }
  }

  /** An earlier transcript has ended: its parts stay, and nothing more is added to its last response. */
  endBase(): void {
    this.#response = undefined;
    this.#stepsBeforeTurn = 0;
  }

  /** `tokens` is the session's figure, which may be older than what was read, or an estimate. */
  breakdown(tokens: number | null, unusedServers = this.servers.uncalled): Breakdown {
    if (tokens === null) return { tokens, parts: [], advice: [] };
    const steps = this.#activeSteps();
    const newest = steps.findLastIndex(({ type }) => type !== "item");
    const isCompacted = steps[newest]?.type === "compaction";
    const isOldFill = isCompacted && tokens === this.#oldFill;
    const measured = isOldFill ? -1 : steps.findLastIndex((step) => step.type === "response" && step.tokens === tokens);
    // What has entered since a measured figure is not in it. After a compaction, the figure is of what that put in.
    let end = steps.length;
    if (measured >= 0) end = measured + 1;
    else if (isOldFill) end = newest;
    else if (isCompacted) end = endOfCompaction(steps, newest);

    const window = this.#replay(steps, end);
    if (measured < 0) window.distributeGrowth(tokens, false);
    if (measured < 0 && isCompacted) for (const part of window.held) part.estimate = true;
    const held = condensed(inWholeTokens(window.held), MAX_PARTS);
    return { tokens, parts: held.map(asPart), advice: adviceOn(held, unusedServers) };
  }

  attribution(): Attribution {
    this.#attribution ??= attribute(this.#replay(this.#activeSteps(), 0), this.#steps, (step) =>
      this.#rewound.has(step),
    );
    return this.#attribution;
  }

  #addText(event: TextEvent, line: number): void {
    const address = this.#addresser.next(event, line);
    const placed = (item: Item) => Object.assign(item, { address });
    if (event.type === "prompt") this.#push(placed(messageItem("prompt", event.title ?? event.text, event, line)));
    else if (event.type === "replyText") this.#output(placed(messageItem("reply", event.text, event, line)));
    else if (event.type === "toolResult") this.#push(placed(this.#tools.result(event, line)), event.precedesTurn);
    else if (event.type === "injected") this.#injected(event, placed(injectedItem(event, line)), line);
    else {
      const { item, earlyResult } = this.#tools.call(event, line);
      this.#output(placed(item));
      if (earlyResult) this.#moveToEnd(earlyResult);
    }
  }

  /** A result enters the context after the response that made its call, wherever it is recorded. */
  #moveToEnd(result: Item): void {
    const index = this.#steps.lastIndexOf(result);
    if (index < 0 || index >= this.#steps.length - this.#stepsBeforeTurn) return;
    this.#steps.splice(index, 1);
    this.#push(result, this.#stepsBeforeTurn > 0);
  }

  #activeSteps(): Step[] {
    return this.#steps.filter((step) => !this.#rewound.has(step));
  }

  #replay(steps: Step[], end = steps.length): ContextWindow {
    const window = this.#archived.copy();
    window.scale = scaleOf(steps) ?? window.scale;
    for (const step of steps.slice(0, end)) window.take(step);
    return window;
  }

  #push(step: Step, mayPrecedeTurn = false): void {
    this.#stepsBeforeTurn = mayPrecedeTurn ? this.#stepsBeforeTurn + 1 : 0;
    if (this.#steps.push(step) <= MAX_STEPS) return;
    const older = this.#steps.splice(0, MAX_STEPS / 2).filter((each) => !this.#rewound.has(each));
    this.#stepsBeforeTurn = Math.min(this.#stepsBeforeTurn, this.#steps.length);
    this.#archived.scale = scaleOf(older) ?? this.#archived.scale;
    for (const each of older) this.#archived.take(each);
    const { held } = this.#archived;
    const whole = new Set(largestTurns(held, WHOLE_TURNS).flat());
    const rest = held.filter((part) => !whole.has(part));
    this.#archived.held = [...whole, ...condensed(rest, MAX_PARTS)];
  }

  #output(item: Item): void {
    if (this.#response && item.line === this.#responseLine) this.#response.items.push(item);
    else this.#push(item, true);
  }

  #turn(turn: Turn, line: number): void {
    const early = this.#steps.splice(this.#steps.length - this.#stepsBeforeTurn);
    const isOutput = (step: Step): step is Item => step.type === "item" && step.kind === "reply";
    const parent = this.#steps.findLast(
      (step): step is Response => step.type === "response" && !this.#rewound.has(step),
    );
    this.#response = {
      type: "response",
      turn: ++this.#turns,
      parentTurn: parent?.turn,
      line,
      ...sizesOf(turn),
      items: early.filter(isOutput),
    };
    this.#responseLine = line;
    for (const step of [this.#response, ...early.filter((each) => !isOutput(each))]) this.#push(step);
  }

  #injected({ kind, text }: Injected, item: Item, line: number): void {
    if (kind === "system") this.#systemLine = line;
    else if (kind === "instructions" || kind === "skills") {
      if (line === this.#systemLine) this.#sections.add(`${kind} ${item.name}`);
      item.isSection = this.#sections.has(`${kind} ${item.name}`);
    }
    if (text === "") Object.assign(item, isFixed(item) ? { weight: 0 } : { isOpaque: true });
    const last = this.#steps.at(-1);
    if (item.isOpaque && last?.type === "item" && last.kind === "toolResult" && last.line === line) {
      last.isOpaque = true;
      return;
    }
    if ((kind === "system" || kind === "tools") && !this.#firstLines.has(kind)) this.#firstLines.set(kind, line);
    // For the order prompt, turn, system prompt and tools: the first request carried these, so they go first.
    if (this.#firstLines.get(kind) === line) this.#steps.unshift(item);
    // For the order call, result, addition, turn: the addition entered with the result, after that turn's request.
    else this.#push(item, this.#stepsBeforeTurn > 0 && last?.type === "item" && last.kind !== "reply");
  }

  #applyRewinds(): void {
    for (const { dropped, restored = [] } of this.#pendingRewinds.splice(0)) {
      for (const step of this.#steps) {
        if (step.type === "item" && isFixed(step)) continue;
        if (isWithin(dropped, step.line)) this.#rewound.add(step);
        else if (isWithin(restored, step.line)) this.#rewound.delete(step);
      }
      this.#archived.keepOnly((part) => isFixed(part) || !isWithin(dropped, part.line));
    }
  }
}

function endOfCompaction(steps: Step[], compaction: number): number {
  const nextPrompt = steps.findIndex((step, at) => at > compaction && step.type === "item" && step.kind === "prompt");
  return nextPrompt < 0 ? steps.length : nextPrompt;
}

/** Some agents' figures include the response itself. */
function sizesOf({ tokens, usage, pendingTokens }: Turn): Pick<Response, "tokens" | "input" | "output"> {
  const counted = Math.max(0, Math.min(usage.output, tokens - inputTokens(usage)));
  return { tokens, input: tokens - counted, output: pendingTokens ?? usage.output };
}
