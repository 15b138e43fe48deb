import type { TokenTotals } from "../../model/session";

export interface ClaudeMemo {
  isSubagent: boolean;
  /** The latest response ids, newest first. Several, because two processes can interleave their rows. */
  responseIds: string[];
  lastUsage: TokenTotals | null;
  idWithoutUsage: string | null;
  /** The model as the user chose it, with any `[1m]`. The replies' own `model` never has the suffix. */
  chosenModel: string | null;
  /** A model chosen with `/model` that has not replied yet. */
  switchedTo: string | null;
  /** The other models that have replied to this process. */
  earlierModels: string[];
  /** Rows that a fork copies to after the compaction, with their usage from before it. */
  preservedUuids: string[];
  leastTokens: number | null;
  peakTokens: number;
  /** The first request of the session, or since the last compaction. A large one widens the default window. */
  openingTokens: number | null;
  /** The window as the agent last printed it. It holds for that process and model only. */
  stated: { tokens: number; at: number; turnBefore: number | null } | null;
  processEnded: boolean;
  cacheLifetimeMs: number | null;
}

export function blankMemo(isSubagent: boolean): ClaudeMemo {
  return {
    isSubagent,
    responseIds: [],
    lastUsage: null,
    idWithoutUsage: null,
    chosenModel: null,
    switchedTo: null,
    earlierModels: [],
    preservedUuids: [],
    leastTokens: null,
    peakTokens: 0,
    openingTokens: null,
    stated: null,
    processEnded: false,
    cacheLifetimeMs: null,
  };
}
