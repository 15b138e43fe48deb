import { type ActivityState, type Details, IDLE } from "../../model/facts";
import type { SpendState } from "./spend";

export const MAX_OPEN_CALLS = 64;

/** What the decoder remembers between records. */
export interface CodexState {
  threadId: string | null;
  hasMeta: boolean;
  /** The oldest rollouts have no envelope around their records, no times and no usage. */
  isUnwrapped: boolean;
  /** Records from this ordinal on are ignored. Set when a rollout is read as another's base. */
  endOrdinal: number | null;
  /** Set while the records are copies of a parent's, stamped with the time of copying. */
  copying: { createdAt: number; lastAt: number } | null;
  /** The first record of a subagent that is its own. */
  ownOrdinal: number | null;
  model: string | null;
  window: number | null;
  activity: ActivityState;
  hasTurn: boolean;
  /** Codex repeats a `token_count`; only a changed one is a turn. */
  lastCount: string | null;
  /** Since the last turn: whether Codex has compacted, and whether it has given its own estimate. */
  compaction: "awaitsEstimate" | "estimated" | null;
  /** Whether the model has answered in the current task, and whether any usage came with that. */
  reply: "uncounted" | "counted" | null;
  /** Tool names by call id. */
  openCalls: [string, string][];
  /** A response has called a tool, and its `token_count` is still to come. */
  awaitsCount: boolean;
  /** Old versions write no `task_started` or `task_complete`. */
  hasLifecycle: boolean;
  /** Set if each command and patch has an item of its own, also when a script ran it. */
  recordsRuns?: true;
  /** The current task has proposed a plan, about which Codex will ask when the task ends. */
  hasPlan?: true;
  /** Set during a `/review`. */
  review?: "entered" | "requested";
  /** Tells a new goal from the last one, without keeping its text. */
  goalDigest?: string;
  spend?: SpendState;
}

export const initialState = ({ id }: Partial<Details>, end?: number): CodexState => ({
  threadId: id ?? null,
  hasMeta: false,
  isUnwrapped: false,
  endOrdinal: end ?? null,
  copying: null,
  ownOrdinal: null,
  model: null,
  window: null,
  activity: IDLE,
  hasTurn: false,
  lastCount: null,
  compaction: null,
  reply: null,
  openCalls: [],
  awaitsCount: false,
  hasLifecycle: false,
});
