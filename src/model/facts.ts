import type { Activity, Surface, TokenTotals } from "./session";

export interface ActivityState {
  state: Activity;
  detail: string | null;
}

export interface LimitReport {
  name: string;
  usedPercent: number;
  resetsAt: number | null;
  reportedAt: number;
}

/** What a transcript says, as far as it has been read. Plain data: it is saved in the index. Times are epoch ms. */
export interface Facts {
  id: string | null;
  /** Set for a subagent. */
  parentId: string | null;
  userTitle: string | null;
  agentTitle: string | null;
  firstPrompt: string | null;
  cwd: string | null;
  branch: string | null;
  model: string | null;
  version: string | null;
  surface: Surface | null;

  tokens: number | null;
  /** Set when `tokens` is not a measured figure, and says why. */
  estimateReason: string | null;
  /** Output of the last turn that `tokens` leaves out, but that the next request will carry. */
  pendingTokens: number;
  history: number[];
  turns: number;
  turnsAtCompaction: number;
  compactions: number;
  totals: TokenTotals;
  cost: { usd: number; reportedAt: number } | null;
  limits: LimitReport[];
  cacheExpiresAt: number | null;

  lastTurnAt: number | null;
  /** The first row of that turn. Its tools can start before its last. */
  lastTurnBeganAt: number | null;
  lastRecordAt: number | null;
  /** The last turn or tool result. */
  progressAt: number | null;
  activity: ActivityState | null;

  /** Replies since the last turn that carried no usage: the sign that the format has moved. */
  repliesWithoutUsage: number;
  skipped: { lines: number; reason: string; afterLastTurn: boolean } | null;
}

export function blankFacts(id: string | null, parentId: string | null): Facts {
  return {
    id,
    parentId,
    userTitle: null,
    agentTitle: null,
    firstPrompt: null,
    cwd: null,
    branch: null,
    model: null,
    version: null,
    surface: null,
    tokens: null,
    estimateReason: null,
    pendingTokens: 0,
    history: [],
    turns: 0,
    turnsAtCompaction: 0,
    compactions: 0,
    totals: { input: 0, cacheRead: 0, cacheWrite: 0, output: 0 },
    cost: null,
    limits: [],
    cacheExpiresAt: null,
    lastTurnAt: null,
    lastTurnBeganAt: null,
    lastRecordAt: null,
    progressAt: null,
    activity: null,
    repliesWithoutUsage: 0,
    skipped: null,
  };
}

export const IDLE: ActivityState = { state: "idle", detail: null };
export const WORKING: ActivityState = { state: "working", detail: null };
/** No transcript tells a running tool from one that waits for the user's approval. */
export const IN_TOOL: ActivityState = { state: "working", detail: "running or awaiting approval" };
