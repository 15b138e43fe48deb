// What the usage page shows, and the calls that bring it from the worker, through the editor, to the webview.

import type { Period, Span } from "../../model/periods";
import type { CacheEffect, Dimension, Grouping, LimitView, UsageRow, UsageTotal, UserPrice } from "./types";

export type SortColumn = "name" | "lastDay" | "replies" | "tokens" | "usd";
export interface Sort {
  column: SortColumn;
  isAscending: boolean;
}

export const BY_COST: Sort = { column: "usd", isAscending: false };

/** What the user has chosen on the page. The editor saves it across releases, so its fields keep their meaning. */
export interface UsageChoice {
  /** So many days up to today, a week or month, two dates, or null for all history. */
  days: number | `${"this" | "last"} ${"week" | "month"}` | Span | null;
  /** One bar of the chart. */
  period: Span | null;
  only: Partial<Record<Dimension, string>>;
  /** What a bar covers. If null, the length of the range decides. */
  barsBy: Period | null;
  /** If null, dollars, unless nothing has a price. */
  unit: "usd" | "tokens" | null;
  stackBy: Exclude<Dimension, "session">;
  /** A table that is not named is sorted `BY_COST`. */
  sorts: Partial<Record<Dimension, Sort>>;
}

export interface NamedRow extends UsageRow {
  name: string;
  /** For a session: whether it can be opened, and the first and last day of the range on which it spent. */
  isListed?: boolean;
  firstDay?: string;
  lastDay?: string;
}

export interface Series {
  /** Null for all the smaller ones together. */
  key: string | null;
  name: string;
  /** Its place in order of first use, over all history, so that no choice on the page changes its colour. */
  colour: number | null;
  total: UsageTotal;
}

export interface Bar extends Span {
  total: UsageTotal;
  /** One for each series. */
  parts: UsageTotal[];
}

export interface UsageChart {
  period: Period;
  unit: "usd" | "tokens";
  series: Series[];
  bars: Bar[];
}

export interface Headline extends Span, UsageTotal {
  sessions: number;
}

export interface UsageView {
  today: string;
  range: Span;
  /** The totals of the chosen bar, else of the range. */
  headline: Headline;
  /** Null for all history. */
  before: Headline | null;
  chart: UsageChart;
  /** Whether any of the history is of another host. */
  hasHosts: boolean;
  /** Each table is narrowed by every choice but its own. */
  tables: Record<Dimension, { rows: NamedRow[]; count: number }>;
  /** The names of what `only` chooses. */
  chosenNames: Partial<Record<Dimension, string>>;
  cache: CacheEffect;
  unpricedModels: string[];
  limits: LimitView[];
  /** Why the figures may be incomplete. */
  caveats: string[];
}

/** The worker's part. */
export interface UsageCalls {
  readUsage(choice: UsageChoice): Promise<UsageView>;
  /** As CSV. */
  exportUsage(choice: UsageChoice, by: Grouping): Promise<string>;
  /** Erases the ledger, and counts the transcripts that are still on disk again. */
  forgetUsage(): Promise<void>;
}

/** What the webview asks of the editor. */
export interface EditorCalls extends Pick<UsageCalls, "readUsage"> {
  exportCsv(choice: UsageChoice, by: Grouping): Promise<void>;
  openSession(key: string): Promise<void>;
  /** By model. */
  addPrices(prices: Record<string, UserPrice>): Promise<void>;
}

/** What the editor tells the webview. */
export interface WebviewEvents {
  onChange(): void;
}
