import type { Details } from "../../model/facts";
import type { Node } from "./tree";

export interface PiState {
  nodes: Node[];
  /** Set in a fork, whose earlier entries are copies. */
  forkedAt: number | null;
  /** Set in a subagent until its task is read. One that is a fork begins with its parent's prompts. */
  awaitsTask: boolean;
  /**
   * Entries of format 1 have no ids, and Pi adds them when it opens the file, without a trace. Only a system message,
   * which that format did not have, shows that the entries from there on were written with theirs.
   */
  mayHaveBeenFormat1: boolean;
  /** The cost over every branch, as Pi's footer counts it. */
  usd: number;
  systemTokens: number;
  /** The model that was last emitted. */
  model?: string;
  provider?: string | null;
}

export const initialState = ({ role }: Partial<Details>): PiState => ({
  nodes: [],
  forkedAt: null,
  awaitsTask: role === "subagent",
  mayHaveBeenFormat1: true,
  usd: 0,
  systemTokens: 0,
});
