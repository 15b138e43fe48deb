import { SECOND } from "./time";

/** What happened to one root. */
export type RootOutcome =
  | { outcome: "scanned"; files: number; changed: number }
  | { outcome: "throttled"; lastRunAt: string; retryInMs: number }
  | { outcome: "locked" }
  | { outcome: "failed"; error: string };

export interface RescanResult {
  outcome: RootOutcome["outcome"];
  roots: (RootOutcome & { root: string })[];
}

export interface ScanProgress {
  done: number;
  total: number;
}

/** `force` skips the throttle, and `rebuild` also forgets what was read. Neither skips the lock. */
export type RescanMode = "throttled" | "force" | "rebuild";

/** How long until the next rescan may run. A last run in the future means the clock stepped back, and holds nothing up. */
export function throttleWaitMs(lastRunAt: number, now: number, minIntervalSeconds: number): number {
  return lastRunAt > now ? 0 : Math.max(0, lastRunAt + minIntervalSeconds * SECOND - now);
}

export function combineOutcomes(roots: RescanResult["roots"]): RescanResult {
  const byImportance = ["failed", "locked", "scanned", "throttled"] as const;
  const outcome = byImportance.find((candidate) => roots.some((root) => root.outcome === candidate));
  return { outcome: outcome ?? "scanned", roots };
}

export const wasThrottled = ({ roots }: RescanResult): boolean => roots.some(({ outcome }) => outcome === "throttled");
