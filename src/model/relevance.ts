import { hasCheckout } from "./change-words";
import { pressureOf } from "./forecast";
import type { Session } from "./session";
import { MINUTE, parseTime } from "./time";

/** The least urgent first. */
const URGENCY = [
  "ended",
  "idle",
  "working",
  "finished",
  "near compaction",
  "unheard",
  "stalled",
  "stopped",
  "dialog",
  "waiting",
] as const;

export type Standing = (typeof URGENCY)[number];

/** It waits for the user, who has not dismissed that. */
export const isWaiting = ({ activity, attention }: Session): boolean => activity === "waiting" && attention !== null;

/** Nothing has ended its wait, but nothing shows any longer that its process runs. */
export const mayStillBeWaiting = (session: Session): boolean =>
  isWaiting(session) && (!session.live || session.unheardSince !== null);

/** `stopped` is failed, limited or died. A dismissed wait is `idle`. */
export function standingOf(session: Session): Standing {
  const { live, activity, attention } = session;
  if (isWaiting(session)) return attention?.kind === "dialog" ? "dialog" : "waiting";
  if (attention && attention.kind !== "finished") return "stopped";
  if (session.unheardSince && !attention && (live || session.unverified)) return "unheard";
  if (live ? session.stalled : session.unverified) return "stalled";
  if (live && pressureOf(session)) return "near compaction";
  if (attention) return "finished";
  if (!live) return "ended";
  return activity === "working" ? "working" : "idle";
}

/** The same for the ring, the tree and the CLI. Higher is more urgent. */
export const urgency = (session: Session): number => URGENCY.indexOf(standingOf(session));

/** Whether "Mark as seen" would clear anything. */
export const hasUnseen = (session: Session): boolean => needsUser(session) || hasCheckout(session);

export const needsUser = ({ attention }: Session): boolean => attention !== null;

/** Of the sessions that can be resumed, those that were cut off most recently, as by a reboot. */
export function cutOffTogether<Found extends Session>(sessions: Found[]): Found[] {
  const cutOff = sessions.filter(({ cutOffAt, resume, live, held }) => cutOffAt !== null && resume && !live && !held);
  const newest = Math.max(...cutOff.map(({ cutOffAt }) => parseTime(cutOffAt) ?? 0));
  return cutOff.filter(({ cutOffAt }) => newest - (parseTime(cutOffAt) ?? 0) <= MINUTE);
}

export function byRecency(a: Session, b: Session): number {
  const [first, second] = [a.lastActivityAt ?? "", b.lastActivityAt ?? ""];
  if (first !== second) return first < second ? 1 : -1;
  return a.key < b.key ? -1 : 1;
}

/** Zero unless both wait. */
export function byLongestWait(a: Session, b: Session): number {
  const [first, second] = [a, b].map((session) => (isWaiting(session) ? parseTime(session.activitySince) : null));
  return first && second ? first - second : 0;
}

/** The most urgent first. Among equals the longest wait comes first, and otherwise the most recent. */
export const byRelevance = (a: Session, b: Session): number =>
  urgency(b) - urgency(a) || byLongestWait(a, b) || byRecency(a, b);

/** For a list that is redrawn: by recency, working sessions would swap places at every turn. */
export const bySteadyRecency = (a: Session, b: Session): number =>
  a.activity === "working" && b.activity === "working" ? a.key.localeCompare(b.key) : byRecency(a, b);

/** Live, in need of the user, or reported as unverified. */
export const isCurrent = (session: Session): boolean =>
  session.live || needsUser(session) || session.unverified !== null;

/** Looking at a session clears its finish, failure, limit or death. A wait is still there after a look. */
export const isClearedByLooking = (session: Session): boolean => needsUser(session) && !isWaiting(session);
