import type { Address } from "../../model/text-events";

/** How a row or a cause is named: a tool and its file, or a kind of text and how it begins. */
export interface Subject {
  name: string;
  target: string | null;
  /** Whether the target is the path of a file. */
  isFile: boolean;
}

export interface Place {
  /** In the transcript, from 1. */
  line: number;
  /** Which of that line's texts. */
  address?: Address | undefined;
}

/** Something that added to the context: a prompt, a reply, a tool call, its result, or the agent's own text. */
export interface Cause extends Subject, Place {
  tokens: number;
}

/** What entered with one turn and is still in the window, or what entered with it and has left. */
export interface Jump {
  turn: number;
  growth: number;
  /** The growth is not the difference between two turns' figures, as after a compaction. */
  isEstimate: boolean;
  /** What has since taken it out of the window. */
  removedBy: "compaction" | "rewind" | null;
  /** The largest first. */
  causes: Cause[];
  /** The growth that the causes are too small to explain, such as an image or the agent's fixed prompt. */
  unexplained: number;
}

export interface Timeline {
  /** Tokens in context at each turn; turn 1 is at index 0. */
  fills: number[];
  /** For each turn, the largest thing that entered with it. */
  places: Place[];
  /** The turns that a compaction followed. */
  compactions: number[];
  /** Those still in the window, then the others; the largest first within each. */
  jumps: Jump[];
}
