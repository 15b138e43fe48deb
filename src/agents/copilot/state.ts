import type { ActivityState, Details } from "../../model/facts";

/** Before it, usage is kept only in `session-store.db`. Versions between 1.0.92 and this one were not seen. */
export const FIRST_WITH_USAGE = "1.0.102";

/** The main agent or a subagent: their lines are interleaved in one file. */
export interface Thread {
  /** Null for the main agent. */
  subagentId: string | null;
  /** What it does when it is not waiting for the user. */
  isWorking: boolean;
  /** The model call that is under way, or was last. */
  call: { hasUsage: boolean; hasTools: boolean };
  /** As of its last reply. */
  model: string | null;
  window: number | null;
}

/** An approval or a question that is open. */
export interface Wait {
  /** Of the request, or of the call that asks. */
  id: string;
  subagentId: string | null;
  wants: NonNullable<ActivityState["wants"]>;
}

export interface CopilotState {
  id: string | null;
  startedAt: number | null;
  version: string | null;
  main: Thread;
  /** Those that have not finished. */
  subagents: Thread[];
  /** The calls that have started a subagent, and have no result yet. */
  delegations: { callId: string; subagentId: string }[];
  waits: Wait[];
  /** As last emitted. */
  mainWaits: boolean;
}

export const newThread = (subagentId: string | null): Thread => ({
  subagentId,
  isWorking: subagentId !== null,
  call: { hasUsage: false, hasTools: false },
  model: null,
  window: null,
});

export const initialState = ({ id = null }: Partial<Details>): CopilotState => ({
  id,
  startedAt: null,
  version: null,
  main: newThread(null),
  subagents: [],
  delegations: [],
  waits: [],
  mainWaits: false,
});
