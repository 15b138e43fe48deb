import type { ActivityState, Facts } from "../model/facts";
import { type Line, parseLine } from "../model/json-line";
import type { TokenTotals } from "../model/session";
import { label } from "../model/text";
import type { Fold, FoldListener } from "./agent";

const HISTORY_TURNS = 24;
export const AFTER_COMPACTION = "Estimated after a compaction, until the next reply.";

export interface Turn {
  at: number;
  tokens: number;
  usage: TokenTotals;
}

/** Writes what happens in any agent's transcript into its facts, so that each decoder only says what a record means. */
export class Recorder {
  constructor(
    readonly facts: Facts,
    readonly listener?: FoldListener,
  ) {}

  /** The record on a line. A line that holds none is counted, and costs nothing else. */
  parse(line: Line): object | undefined {
    this.listener?.onLine?.();
    const parsed = parseLine(line);
    if (parsed === "blank") return undefined;
    if ("record" in parsed) return parsed.record;
    this.facts.skipped = { lines: (this.facts.skipped?.lines ?? 0) + 1, reason: parsed.flaw, afterLastTurn: true };
    return undefined;
  }

  /** The fold that parses every line and hands on its record. */
  eachRecord(apply: (record: object | undefined) => void): Fold {
    return {
      push: (lines) => {
        for (const line of lines) apply(this.parse(line));
      },
      finish: () => {},
    };
  }

  turn(turn: Turn): void {
    const { facts } = this;
    facts.turns++;
    facts.lastTurnBeganAt = turn.at;
    if (facts.history.push(turn.tokens) > HISTORY_TURNS) facts.history.shift();
    this.#measure(turn);
    this.#addUsage(turn.usage, 1);
    this.listener?.onTurn?.(turn.at, turn.tokens);
  }

  /** A later row of the latest turn: its usage replaces what the earlier row gave. */
  reviseTurn(turn: Turn, earlierUsage: TokenTotals): void {
    this.facts.history[this.facts.history.length - 1] = turn.tokens;
    this.#measure(turn);
    this.#addUsage(earlierUsage, -1);
    this.#addUsage(turn.usage, 1);
  }

  /** A figure that comes from no new turn. */
  figure(tokens: number | null, estimateReason: string | null = null): void {
    this.facts.tokens = tokens;
    this.facts.estimateReason = estimateReason;
    this.facts.pendingTokens = 0;
  }

  compaction(): void {
    this.facts.compactions++;
    this.facts.turnsAtCompaction = this.facts.turns;
    this.facts.cacheExpiresAt = null;
    this.listener?.onCompaction?.();
  }

  activity(at: number | null, activity: ActivityState | null): void {
    this.facts.lastRecordAt = at ?? this.facts.lastRecordAt;
    this.facts.activity = activity;
  }

  progress(at: number | null): void {
    this.facts.progressAt = at ?? this.facts.progressAt;
  }

  prompt(text: string): void {
    this.facts.firstPrompt ??= label(text);
    this.listener?.onCause?.(this.facts.turns + 1, "Prompt", label(text));
  }

  /** `turnsAhead` is how many turns on the call's result first counts toward the context. */
  toolCall(name: string, input: unknown, turnsAhead = 1): void {
    this.listener?.onCause?.(this.facts.turns + turnsAhead, label(name) ?? "Tool", targetOf(input));
  }

  #measure({ at, tokens }: Turn): void {
    this.figure(tokens);
    this.facts.lastTurnAt = this.facts.lastRecordAt = this.facts.progressAt = at;
    this.facts.repliesWithoutUsage = 0;
    if (this.facts.skipped) this.facts.skipped.afterLastTurn = false;
  }

  #addUsage(usage: TokenTotals, sign: 1 | -1): void {
    const { totals } = this.facts;
    totals.input += sign * usage.input;
    totals.cacheRead += sign * usage.cacheRead;
    totals.cacheWrite += sign * usage.cacheWrite;
    totals.output += sign * usage.output;
  }
}

const TARGET_KEYS = [
  "file_path",
  "command",
  "cmd",
  "pattern",
  "url",
  "query",
  "path",
  "dir_path",
  "description",
  "prompt",
];

/** The file, command or query that a tool call is about. */
function targetOf(input: unknown): string | null {
  if (typeof input === "string") return label(input);
  const fields = new Map<string, unknown>(Object.entries(input ?? {}));
  const target = [TARGET_KEYS.map((key) => fields.get(key)).find(Boolean)].flat();
  return label(target.filter((part) => typeof part === "string").join(" "));
}
