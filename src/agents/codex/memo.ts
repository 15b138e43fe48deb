export interface CodexMemo {
  hasMeta: boolean;
  /** Where a fork or a revert takes up: a rollout's id, and the first of its records that is not inherited. */
  base: { rolloutId: string; endOrdinal: number } | null;
  /** Records from this ordinal on are ignored. Set when a file is folded as another's base. */
  endOrdinal: number | null;
  /** Set while the records are copies of a parent's, stamped with the time of copying. */
  replay: { createdAt: number; lastAt: number; ownOrdinal: number | null } | null;
  ownOrdinal: number | null;
  window: number | null;
  /** Codex repeats a `token_count`; only a changed one is a turn. */
  lastCount: string | null;
  /** Whether the model has answered in the current task, and whether any usage came with that. */
  reply: "uncounted" | "counted" | null;
  /** Tool names by call id. */
  openCalls: [string, string][];
  /** Old versions write no `task_started` or `task_complete`. */
  hasLifecycle: boolean;
}

export function blankMemo(): CodexMemo {
  return {
    hasMeta: false,
    base: null,
    endOrdinal: null,
    replay: null,
    ownOrdinal: null,
    window: null,
    lastCount: null,
    reply: null,
    openCalls: [],
    hasLifecycle: false,
  };
}
