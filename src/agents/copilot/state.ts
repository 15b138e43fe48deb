import type { Turn } from "../../model/events";
import { type ActivityState, type Details, IDLE, WORKING } from "../../model/facts";
import type { Fields } from "../shared/fields";
import type { ModelCalls } from "./numbered-calls";
import type { StoredCall } from "./store";

/**
 * Before this version, usage is kept only in `session-store.db`. No version between 1.0.92 and this one was observed.
 */
export const FIRST_WITH_USAGE = "1.0.102";
/** The type of the record in which the source hands over calls from that store. */
export const STORED_CALLS = "context-ring.stored_calls";

/** The main agent or a subagent: their lines are interleaved in one file. */
export interface Thread {
  /** Null for the main agent. */
  subagentId: string | null;
  /** What it does when it is not waiting for the user. */
  activity: ActivityState;
  /** The model call that is under way, or was last. */
  call: { beganAt: number | null; hasUsage: boolean; hasTools: boolean };
  /** That call's turn, whose text and tool calls come in later lines. A compaction ends it. */
  turn: Turn | null;
  /** The model of its last reply. */
  model: string | null;
  window: number | null;
}

export interface Line {
  id: string | undefined;
  at: number | null;
  /** The line's own time, even if that is in the future. Spend must not depend on our clock. */
  recordedAt: number | null;
  data: Fields;
  thread: Thread;
}

/** An approval or a question that is open. */
export interface Wait {
  /** The id of the approval request, or of the call that asks the question. */
  id: string;
  subagentId: string | null;
  wants: NonNullable<ActivityState["wants"]>;
}

export interface CopilotState {
  id: string | null;
  startedAt: number | null;
  version: string | null;
  /** The model that the user chose. Null if that is `auto`. */
  chosenModel: string | null;
  main: Thread;
  /** The subagents that have not finished. */
  subagents: Thread[];
  /** The calls that start a subagent, and have no result yet. */
  delegations: { callId: string; title: string | null; subagentId?: string }[];
  waits: Wait[];
  /** Whether the activity that was last emitted for the main agent was a wait. */
  mainWaits: boolean;
  /** The time of the last line. */
  lastAt: number;
  /** Once a line has recorded usage, neither the store nor the totals at exit add anything. */
  hasUsageRecords: boolean;
  /** The calls from the store that are newer than the last line, and so have not been counted yet. */
  storedCalls: StoredCall[];
  models: ModelCalls[];
  /** The time of the last exit whose totals were counted in place of calls that the store lacked. */
  billedUntil: number;
}

export const newThread = (subagentId: string | null): Thread => ({
  subagentId,
  activity: subagentId === null ? IDLE : WORKING,
  call: { beganAt: null, hasUsage: false, hasTools: false },
  turn: null,
  model: null,
  window: null,
});

export const initialState = ({ id = null }: Partial<Details>): CopilotState => ({
  id,
  startedAt: null,
  version: null,
  chosenModel: null,
  main: newThread(null),
  subagents: [],
  delegations: [],
  waits: [],
  mainWaits: false,
  lastAt: 0,
  hasUsageRecords: false,
  storedCalls: [],
  models: [],
  billedUntil: 0,
});
