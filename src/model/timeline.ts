/** Something that added to the context: a prompt, a reply, a tool call with its result, or the agent's own text. */
export interface Cause {
  name: string;
  target: string | null;
  /** Whether the target is the path of a file. */
  isFile: boolean;
  /** Its share of the jump, by size. */
  tokens: number;
  /** In the transcript, from 1. */
  line: number;
}

export interface Jump {
  turn: number;
  growth: number;
  /** The growth is counted from the estimate that followed a compaction. */
  isEstimate: boolean;
  /** What has since taken it out of the window. */
  removedBy: "compaction" | "rewind" | null;
  line: number;
  /** The largest first. */
  causes: Cause[];
  /** The growth that the causes are too small to explain, such as an image or the agent's fixed prompt. */
  unexplained: number;
}

export interface Timeline {
  /** Tokens in context at each turn; turn 1 is at index 0. */
  fills: number[];
  /** Where each turn's response begins. */
  lines: number[];
  /** The turns that a compaction followed. */
  compactions: number[];
  /** Those still in the window, then the others; the largest first within each. */
  jumps: Jump[];
}
