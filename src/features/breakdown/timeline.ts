// The fill at every turn, and what entered with each. The sizes are the breakdown's, so the two views cannot differ.
import type { Position, SessionEvent } from "../../model/events";
import type { Reducer } from "../../transcripts/event-follower";
import { bySize, largestTurns } from "./parts";
import { BreakdownReducer } from "./reducer";
import { type SizedPart, tokensOf } from "./steps";
import type { Cause, Jump, Timeline } from "./timeline-types";

const JUMPS_SHOWN = { inWindow: 25, removed: 10 };
const CAUSES_SHOWN = 20;

function causesAmong(parts: SizedPart[]): Cause[] {
  return parts
    .flatMap(({ subject, name, tokens, line, address }) =>
      line === null ? [] : { ...(subject ?? { name, target: null, isFile: false }), tokens, line, address },
    )
    .sort(bySize)
    .slice(0, CAUSES_SHOWN);
}

export class TimelineReducer implements Reducer {
  readonly breakdown = new BreakdownReducer();
  readonly #fills: number[] = [];
  readonly #lines: number[] = [];
  readonly #compactions: number[] = [];

  add(event: SessionEvent, position: Position): void {
    this.breakdown.add(event, position);
    if (event.type === "turn") {
      this.#fills.push(event.tokens);
      this.#lines.push(position.line);
    } else if (event.type === "revision") this.#fills.splice(-1, 1, event.tokens);
    else if (event.type === "compaction") this.#compactions.push(this.#fills.length);
  }

  timeline(): Timeline {
    const { held, compacted, rewound, largestByTurn } = this.breakdown.attribution();
    const places = this.#lines.map((line, index) => largestByTurn.get(index + 1) ?? { line });
    const jumpsIn = (parts: SizedPart[], removedBy: Jump["removedBy"]) =>
      largestTurns(parts, JUMPS_SHOWN[removedBy ? "removed" : "inWindow"]).map((group): Jump => {
        const turn = group[0].turn ?? 0;
        const growth = tokensOf(group);
        const measured = (this.#fills[turn - 1] ?? 0) - (this.#fills[turn - 2] ?? 0);
        const unexplained = tokensOf(group.filter(({ line }) => line === null));
        // Each part is rounded to whole tokens.
        const isEstimate = Math.abs(growth - measured) > 1;
        return { turn, growth, isEstimate, removedBy, causes: causesAmong(group), unexplained };
      });
    const removed = [...jumpsIn(compacted, "compaction"), ...jumpsIn(rewound, "rewind")];
    return {
      fills: [...this.#fills],
      places,
      compactions: [...this.#compactions],
      jumps: [...jumpsIn(held, null), ...removed.sort((a, b) => b.growth - a.growth).slice(0, JUMPS_SHOWN.removed)],
    };
  }
}
