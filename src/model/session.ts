// The public shape of a session: `sessions --json` prints it and the extension API returns it.
// Fields may be added here, but none is removed or changes meaning. Times are ISO 8601.

export type Liveness = "alive" | "dead" | "unknown";
export type Activity = "working" | "waiting" | "idle";
/** Where the user meets the session. A job has no user. */
export type Surface = "terminal" | "editor" | "background" | "job";
export type WindowSource = "setting" | "agent" | "agent-settings" | "model" | "guess";

export interface Context {
  tokens: number | null;
  window: number | null;
  percent: number | null;
  /** True when `tokens` is not a measured figure. */
  estimate: boolean;
  /** Present while `tokens` is still the fill from before a compaction. It then has no forecast, colour or notice. */
  oldFill?: true;
  windowSource: WindowSource | null;
  /** The fill at which the agent compacts by itself; null if it does not, or that is not known. */
  compactsAt: number | null;
  /** Why the figure is missing, or may differ from the agent's own. */
  caveats: string[];
}

export interface Forecast {
  tokensLeft: number;
  /** Null until there is enough history to claim a pace. */
  turnsLeft: number | null;
}

export interface TokenTotals {
  input: number;
  cacheRead: number;
  cacheWrite: number;
  output: number;
}

export interface PlanLimit {
  name: string;
  usedPercent: number;
  resetsAt: string | null;
  reportedAt: string;
}

/**
 * Why a session needs the user, whether or not it is live.
 * Its text, like all text from a transcript here, is one line of at most 160 characters.
 */
export interface Attention {
  kind: "approval" | "question" | "plan" | "dialog" | "failed" | "limit" | "finished" | "died";
  /** The command, file, question, error or last words; null if that is not on disk. */
  text: string | null;
  since: string;
  /** When a limit resets, if that is known. */
  until: string | null;
}

/** How a live session is in another's way, or works from a text that has changed. */
export interface Overlap {
  kind: "bothChanged" | "oldCopy" | "oldInstructions" | "checkout";
  /** The file, with links resolved. For a checkout, the newest that the session had changed and not committed. */
  path: string;
  /** The other session's key. Null for instructions that no live session changed. */
  with: string | null;
  withAgentName: string | null;
  withTitle: string | null;
  since: string;
}

/** Lines and files, net. */
export interface ChangeTotal {
  added: number;
  removed: number;
  files: number;
  /** How many of the files are not exact. */
  inexact: number;
}

/** An open tool call. */
export interface Doing {
  tool: string;
  target: string | null;
  since: string;
}

/** A program and its arguments, never shell text. A null variable is to be unset. */
export interface Launch {
  program: string;
  args: string[];
  env: Record<string, string | null>;
}

export interface Session {
  /** Unique across agents, and among subagents. */
  key: string;
  agent: string;
  agentName: string;
  id: string;
  title: string | null;
  /** The agent's own short name for the running session. */
  name: string | null;
  /** Its name in the `hosts` setting, or null on this machine. The paths of a session are those of its host. */
  host: string | null;
  /** Only on another host, which alone can tell its repositories. On this machine they are looked up when needed. */
  project?: string | null;
  inWorktree?: boolean;
  cwd: string | null;
  branch: string | null;
  model: string | null;
  /** The agent's folder that holds this session. */
  home: string;
  transcript: string | null;
  context: Context;
  liveness: Liveness;
  livenessReason: string | null;
  /** Alive, or unknown with a record in the last ten minutes or a process of its agent that may hold it. */
  live: boolean;
  /** Some process has it open, or says so from where it cannot be verified. Resuming it would start a second. */
  held: boolean;
  /** Null once it has ended. A wait that nothing has ended stays `waiting`, even if the session is no longer live. */
  activity: Activity | null;
  activityDetail: string | null;
  activitySince: string | null;
  attention: Attention | null;
  doing: Doing | null;
  /** How the last reply ends, as plain text. Null for an ended session that does not need the user. */
  lastWords: string | null;
  /** When an agent that has put itself to sleep will wake. */
  sleepsUntil: string | null;
  /**
   * Set for a week if it ended with other sessions or just before a boot, so that its user did not leave it.
   * It is the time of its end, or of the boot.
   */
  cutOffAt: string | null;
  overlaps: Overlap[];
  /** What its edits changed. Set only while it reads as finished, and only by the editor and `watch`. */
  changes: ChangeTotal | null;
  surface: Surface | null;
  /** On this machine, so empty for a session on another host. */
  pids: number[];
  stale: { behindMs: number } | null;
  stalled: { quietMs: number } | null;
  /** Was alive, and has not been verifiable for half an hour or more. */
  unverified: { forMs: number } | null;
  /** When its host last answered, if it no longer does. The other fields are as of then. */
  unheardSince: string | null;
  protected: boolean;
  forecast: Forecast | null;
  turns: number;
  compactions: number;
  lastTurnAt: string | null;
  lastActivityAt: string | null;
  /** Tokens in context at each recent turn, oldest first. */
  history: number[];
  totals: TokenTotals;
  cost: { usd: number; reportedAt: string } | null;
  /** From the usage ledger, with its subagents. Null for a subagent, and if it has spent nothing. */
  computedCost: ComputedCost | null;
  /** Only limits that have not reset since they were reported. */
  limits: PlanLimit[];
  cacheExpiresAt: string | null;
  resume: Launch | null;
  /** How to bring a running background job into a terminal. */
  attach: Launch | null;
  /** The link, less the editor's scheme, that opens the session in its agent's own extension. */
  tab: { extension: string; path: string; query: string } | null;
  subagents: Session[];
}

export interface SessionChange {
  event: "added" | "changed" | "removed";
  session: Session;
}

/** API-equivalent dollars. `usd` is null where nothing was priced. */
export interface ComputedCost {
  usd: number | null;
  unpricedModels: string[];
}
