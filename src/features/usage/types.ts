// The shapes of usage reports. `usage --json` prints `UsageRow` and `LimitView`: fields may be added, and none removed.
import type { Period } from "../../model/periods";
import type { TokenTotals } from "../../model/session";

export const DIMENSIONS = ["project", "model", "agent", "host", "session"] as const;
/** The key of the usage that is of no other host. No host can have this name. */
export const THIS_MACHINE = "this machine";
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

/** One entry of the `prices` setting. */
export interface UserPrice {
  input: number;
  output: number;
  cacheRead?: number | undefined;
  cacheWrite?: number | undefined;
}

/** Its days are written as in a `Span`. */
export interface UsageScope {
  since?: string | undefined;
  until?: string | undefined;
  /** The machine's own, if missing. */
  timezone?: string | undefined;
  only?: Partial<Record<Dimension, string>>;
  /** Whether the sessions of an agent's folder count. All do, if this is missing. */
  countsHome?: ((home: string) => boolean) | undefined;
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

export const tokenSum = ({ input, cacheRead, cacheWrite, output }: TokenTotals): number =>
  input + cacheRead + cacheWrite + output;
