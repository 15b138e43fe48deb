import type { Session } from "./session";

/** A session as one editor window sees it. */
export interface PlacedSession extends Session {
  /** The repository that its folder belongs to, the same for every worktree; else the folder itself. */
  project: string | null;
  inWorkspace: boolean;
}

export function urgency({ live, activity }: Session): number {
  if (!live) return 0;
  return activity === "waiting" ? 3 : activity === "working" ? 2 : 1;
}

export function byRecency(a: Session, b: Session): number {
  const [first, second] = [a.lastActivityAt ?? "", b.lastActivityAt ?? ""];
  if (first !== second) return first < second ? 1 : -1;
  return a.key < b.key ? -1 : 1;
}

/** Waiting, then working, then other live sessions; the most recent first within each. */
export const byRelevance = (a: Session, b: Session): number => urgency(b) - urgency(a) || byRecency(a, b);

/** A subagent's key extends its parent's. */
export const mainKeyOf = (key: string): string => key.split("/")[0] ?? key;

/** Finds subagents too. */
export function findSession(mainSessions: ReadonlyMap<string, Session>, key: string): Session | undefined {
  const within = (session: Session | undefined): Session | undefined =>
    !session || session.key === key ? session : session.subagents.map(within).find(Boolean);
  return within(mainSessions.get(mainKeyOf(key)));
}
