// The size of everything that entered a context, for the timeline and the conversation.
import type { Address } from "../../model/text-events";
import { inWholeTokens } from "./parts";
import type { SizedPart, Step } from "./steps";
import type { Place } from "./timeline-types";
import type { ContextWindow } from "./window";

export interface Attribution {
  /** What is in the window, and what has left it in each way. */
  held: SizedPart[];
  compacted: SizedPart[];
  rewound: SizedPart[];
  largestByTurn: ReadonlyMap<number, Place>;
  /** A text that no turn has counted yet, or whose part is no longer remembered, is sized by its weight. */
  tokensAt(address: Address | undefined, weight: number): number;
}

/** Each run of rewound steps is replayed on a copy of the window, which it leaves as it was. */
export function attribute(window: ContextWindow, steps: Step[], isRewound: (step: Step) => boolean): Attribution {
  const rewound: SizedPart[] = [];
  let branch: ContextWindow | undefined;
  for (const step of steps) {
    branch = isRewound(step) ? (branch ?? window.copy()) : undefined;
    if (branch && step.type === "response") {
      const { turn, parentTurn = turn } = step;
      branch.held = branch.held.filter((part) => (part.turn ?? 0) <= parentTurn);
      branch.take(step);
      rewound.push(...inWholeTokens(branch.held.filter((part) => part.turn === turn)));
    } else (branch ?? window).take(step);
  }

  const held = inWholeTokens(window.held);
  const compacted = inWholeTokens(window.compacted);
  const sizes = new Map([...rewound, ...compacted, ...held].map(({ address, tokens }) => [address, tokens]));
  const { largestByTurn, scale } = window;
  const tokensAt: Attribution["tokensAt"] = (address, weight) =>
    (address && sizes.get(address)) ?? Math.round(weight * scale);
  return { held, compacted, rewound, largestByTurn, tokensAt };
}
