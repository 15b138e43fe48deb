import type { Observation } from "./observations";
import type { Activity, Surface, TokenTotals } from "./session";

export interface ActivityState {
  state: Activity;
  detail: string | null;
  /** What a waiting agent waits for, where that is known. */
  wants?: "approval" | "question" | "plan" | "dialog";
  /** A tool call has no result yet, and only that is known. */
  hasOpenCall?: true;
  /** The user stopped the turn, so it did not finish. */
  wasInterrupted?: true;
  /** The turn ended on an error, whose message may never be recorded. */
  hasFailed?: true;
}

export interface LimitReport {
  name: string;
  usedPercent: number;
  resetsAt: number | null;
  reportedAt: number;
}

/** What a session is, as opposed to what has happened in it. */
export interface Details {
  id: string | null;
  /** Set for a subagent. */
  parentId: string | null;
  /** The name by which other transcripts refer to this one as their `base`. */
  fileId: string | null;
  /** The transcript that this one takes up from without copying it, and where, in the agent's own numbering. */
  base: { fileId: string; end: number } | null;
  /** Null for a main session. A `helper` is housekeeping, and is not listed. A `teammate` is a process of its own. */
  role: "subagent" | "helper" | "teammate" | null;
  /** The id under which the conversation went on, if it moved to a new one. */
  continuedIn: string | null;
  userTitle: string | null;
  agentTitle: string | null;
  cwd: string | null;
  branch: string | null;
  model: string | null;
  /** Who serves the model, in the agent's own terms. */
  provider: string | null;
  version: string | null;
  surface: Surface | null;
}

/** What a transcript reveals about its context window. The window is derived from this each time that it is shown. */
export interface WindowEvidence {
  chosenModel: string | null;
  isChoicePending: boolean;
  /** The models that have replied to the current process. */
  modelsUsed: string[];
  /** As the agent last stated it. It holds for that process and model choice only. */
  stated: { tokens: number; at: number; turnBefore: number | null } | null;
  peakTokens: number;
  /** The input of the first request of the session, or since the last compaction. */
  openingTokens: number | null;
  /** The last process has left, and no other has had a reply yet. */
  hasExited: boolean;
  /** What it shows to other sessions, by `observationKey`. */
  observed?: Record<string, Observation[]>;
}

/** What a transcript says, as far as it has been read. Plain data: it is saved in the index. Times are epoch ms. */
export interface Facts extends Details {
  firstPrompt: string | null;
  window: WindowEvidence;

  tokens: number | null;
  /** Set when `tokens` is not a measured figure, and says why. */
  estimateReason: string | null;
  /** Set while `tokens` is still the fill from before the last compaction. */
  isOldFill?: true;
  /** Output of the last turn that `tokens` leaves out, but that the next request will carry. */
  pendingTokens: number;
  history: number[];
  turns: number;
  turnsAtCompaction: number;
  compactions: number;
  totals: TokenTotals;
  cost: { usd: number; reportedAt: number } | null;
  /** By bucket. */
  limits: Record<string, LimitReport[]>;
  cacheExpiresAt: number | null;

  lastTurnAt: number | null;
  /** The first row of that turn. Its tools can start before its last. */
  lastTurnBeganAt: number | null;
  /** The last turn or compaction. */
  figureAt: number | null;
  lastRecordAt: number | null;
  /** The last turn or tool result. */
  progressAt: number | null;
  activity: ActivityState | null;

  /** Since the last turn. */
  repliesWithoutUsage: number;
  /** Those of them whose usage could not be read: the sign that the format has moved. */
  malformedReplies: number;
  /** Records of unknown types: those since the last turn that may be conversation, and all since the last known one. */
  unknown?: { conversation: number; inARow: number };
  damaged: { lines: number; reason: string; afterLastTurn: boolean } | null;

  /** The subagents whose records are in this transcript. */
  embedded?: Facts[];
}

export function blankFacts(details: Partial<Details>): Facts {
  return {
    id: null,
    parentId: null,
    fileId: null,
    base: null,
    role: null,
    continuedIn: null,
    userTitle: null,
    agentTitle: null,
    cwd: null,
    branch: null,
    model: null,
    provider: null,
    version: null,
    surface: null,
    firstPrompt: null,
    window: {
      chosenModel: null,
      isChoicePending: false,
      modelsUsed: [],
      stated: null,
      peakTokens: 0,
      openingTokens: null,
      hasExited: false,
    },
    tokens: null,
    estimateReason: null,
    pendingTokens: 0,
    history: [],
    turns: 0,
    turnsAtCompaction: 0,
    compactions: 0,
    totals: { input: 0, cacheRead: 0, cacheWrite: 0, output: 0 },
    cost: null,
    limits: {},
    cacheExpiresAt: null,
    lastTurnAt: null,
    lastTurnBeganAt: null,
    figureAt: null,
    lastRecordAt: null,
    progressAt: null,
    activity: null,
    repliesWithoutUsage: 0,
    malformedReplies: 0,
    damaged: null,
    ...details,
  };
}

/** A fork or revert that has had no reply yet, and so has its base's figure. */
export const needsBase = ({ base, tokens, estimateReason }: Facts): boolean =>
  base !== null && tokens === null && estimateReason === null;

/** One record can be a broken stream, and a release can add a few kinds of bookkeeping. */
export const hasUnknownFormat = ({ unknown }: Facts): boolean =>
  unknown !== undefined && (unknown.conversation >= 2 || unknown.inARow >= 6);

export const IDLE: ActivityState = { state: "idle", detail: null };
export const INTERRUPTED: ActivityState = { ...IDLE, wasInterrupted: true };
export const WORKING: ActivityState = { state: "working", detail: null };
/** No transcript tells a running tool from one that waits for the user's approval. */
export const IN_TOOL: ActivityState = { state: "working", detail: "running or awaiting approval", hasOpenCall: true };

export const PROBABLY_WAITING: ActivityState = { state: "working", detail: "probably awaiting approval" };
