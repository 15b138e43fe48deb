import { pressureOf } from "./forecast";
import type { Session } from "./session";
import { parseTime } from "./time";

/** The least urgent first. */
const URGENCY = [
  "ended",
  "idle",
  "working",
  "finished",
  "near compaction",
  "stalled",
  "stopped",
  "dialog",
  "waiting",
] as const;

function standingOf(session: Session): (typeof URGENCY)[number] {
  const { live, activity, attention } = session;
  if (!live) return session.unverified ? "stalled" : "ended";
  if (activity === "waiting") return attention?.kind === "dialog" ? "dialog" : "waiting";
  if (attention && attention.kind !== "finished") return "stopped";
  if (session.stalled) return "stalled";
  if (pressureOf(session)) return "near compaction";
  if (attention) return "finished";
  return activity === "working" ? "working" : "idle";
}

/** The same for the ring, the tree and the CLI. Higher is more urgent. */
export const urgency = (session: Session): number => URGENCY.indexOf(standingOf(session));

export const needsUser = ({ attention }: Session): boolean => attention !== null;

export function byRecency(a: Session, b: Session): number {
  const [first, second] = [a.lastActivityAt ?? "", b.lastActivityAt ?? ""];
  if (first !== second) return first < second ? 1 : -1;
  return a.key < b.key ? -1 : 1;
}

/** Zero unless both wait. */
export function byLongestWait(a: Session, b: Session): number {
  const [first, second] = [a, b].map(({ activity, activitySince }) =>
    activity === "waiting" ? parseTime(activitySince) : null,
  );
  return first && second ? first - second : 0;
}

/** The most urgent first. Among equals the longest wait comes first, and otherwise the most recent. */
export const byRelevance = (a: Session, b: Session): number =>
  urgency(b) - urgency(a) || (a.activity === "waiting" && byLongestWait(a, b)) || byRecency(a, b);
