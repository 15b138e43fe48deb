// The shapes of usage reports. `usage --json` prints `UsageRow` and `LimitView`: fields may be added, and none removed.
import type { TokenTotals } from "../../model/session";

export const PERIODS = ["day", "week", "month"] as const;
export const DIMENSIONS = ["project", "model", "agent", "session"] as const;
export type Period = (typeof PERIODS)[number];
export type Dimension = (typeof DIMENSIONS)[number];
export type Grouping = Period | Dimension;

export interface UsageTotal {
  replies: number;
  tokens: TokenTotals;
  usd: number | null;
  unpricedTokens: number;
}

export interface UsageRow extends UsageTotal {
  key: string;
  /** For a session that is still listed. The ledger holds no titles. */
  title?: string | null;
  /** For a session. */
  project?: string;
}

export interface CacheEffect {
  /** Against sending every cached token as plain input. It is negative if writes cost more than reads saved. */
  savedUsd: number;
  /** Written again only because the cache had expired, and what that cost over reading them. */
  expiredTokens: number;
  expiredUsd: number;
}

/** Days are written as `2026-10-01`, and both ends are included. */
export interface UsageScope {
  since?: string | undefined;
  until?: string | undefined;
  /** The machine's own, if missing. */
  timezone?: string | undefined;
  only?: Partial<Record<Dimension, string>>;
  /** The agents' folders whose sessions count. All, if missing. */
  homes?: string[] | undefined;
}

export interface UsageReport {
  rows: UsageRow[];
  total: UsageTotal;
  cache: CacheEffect;
  unpricedModels: string[];
}

/** One window of one account's plan. Times are ISO 8601. */
export interface LimitView {
  agent: string;
  agentName: string;
  /** The agent's folder, which stands for the account. */
  home: string;
  name: string;
  usedPercent: number;
  resetsAt: string | null;
  reportedAt: string;
  /** Null on too few reports. `fullAt` is null if the window resets first. */
  pace: { percentPerHour: number; fullAt: string | null } | null;
}

export type SortColumn = "name" | "replies" | "tokens" | "usd";
export interface Sort {
  column: SortColumn;
  isAscending: boolean;
}

/** What the user has chosen on the usage page. */
export interface UsageChoice {
  /** How many days back from today, or null for all history. */
  days: number | null;
  /** One bar of the chart. */
  period: { key: string; since: string; until: string } | null;
  only: Partial<Record<Dimension, string>>;
  stackBy: Exclude<Dimension, "session">;
  sorts: Record<Dimension, Sort>;
}

export interface NamedRow extends UsageRow {
  name: string;
  /** Whether the session can be opened. */
  isListed?: boolean;
}

export interface UsageChart {
  period: Period;
  /** Tokens, if nothing has a price. */
  unit: "usd" | "tokens";
  series: string[];
  bars: { key: string; since: string; until: string; values: number[] }[];
}

export interface UsageView {
  headlines: Record<Period, UsageTotal>;
  chart: UsageChart;
  /** Each table is narrowed by every choice but its own. */
  tables: Record<Dimension, { rows: NamedRow[]; count: number }>;
  total: UsageTotal;
  cache: CacheEffect;
  unpricedModels: string[];
  limits: LimitView[];
  /** Why the figures may be incomplete. */
  caveats: string[];
}

export type UsageMessage = { view: UsageView; choice: UsageChoice } | { failure: string };

export type UsageRequest =
  | { type: "choose"; choice: UsageChoice }
  | { type: "openSession"; key: string }
  | { type: "export"; by: Grouping }
  | { type: "setPrices" };

export const tokenSum = ({ input, cacheRead, cacheWrite, output }: TokenTotals): number =>
  input + cacheRead + cacheWrite + output;

export interface UsageCalls {
  readUsage(choice: UsageChoice): Promise<UsageView>;
  /** As CSV. */
  exportUsage(choice: UsageChoice, by: Grouping): Promise<string>;
  /** Erases the ledger, and counts the transcripts that are still on disk again. */
  forgetUsage(): Promise<void>;
}
