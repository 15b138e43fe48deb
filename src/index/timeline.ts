import type { Position, SessionEvent } from "../model/events";
import { label } from "../model/text";
import type { Cause, Timeline } from "../model/timeline";
import type { Reducer } from "./event-follower";

const JUMPS_SHOWN = 25;
const CAUSES_PER_TURN = 20;

/** The fill at every turn, and what came before each. The index does not keep this. */
export class TimelineReducer implements Reducer {
  readonly #turns: { tokens: number; line: number }[] = [];
  readonly #compactions: number[] = [];
  /** By the turn in which they show, from 1. */
  readonly #causes = new Map<number, Cause[]>();

  add(event: SessionEvent, { line }: Position): void {
    const last = this.#turns.at(-1);
    if (event.type === "turn") this.#turns.push({ tokens: event.tokens, line });
    else if (event.type === "revision" && last) last.tokens = event.tokens;
    else if (event.type === "compaction") this.#compactions.push(this.#turns.length);
    else if (event.type === "prompt") this.#addCause(1, { name: "Prompt", target: label(event.text), line });
    else if (event.type === "toolCall") {
      const cause = { name: label(event.name) ?? "Tool", target: label(event.target), line };
      this.#addCause(event.precedesTurn ? 2 : 1, cause);
    }
  }

  timeline(): Timeline {
    const jumps = this.#turns.map(({ tokens, line }, index) => ({
      turn: index + 1,
      growth: tokens - (this.#turns[index - 1]?.tokens ?? 0),
      line,
      causes: this.#causes.get(index + 1) ?? [],
    }));
    return {
      fills: this.#turns.map(({ tokens }) => tokens),
      compactions: this.#compactions,
      jumps: jumps
        .filter(({ growth }) => growth > 0)
        .sort((a, b) => b.growth - a.growth)
        .slice(0, JUMPS_SHOWN),
    };
  }

  #addCause(turnsAhead: number, cause: Cause): void {
    const turn = this.#turns.length + turnsAhead;
    this.#causes.set(turn, [...(this.#causes.get(turn) ?? []), cause].slice(0, CAUSES_PER_TURN));
  }
}
