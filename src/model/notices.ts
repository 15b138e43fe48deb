import { pressureOf } from "./forecast";
import type { Session } from "./session";
import type { Settings } from "./settings";
import { truncate } from "./text";
import { isoTime, MINUTE, parseTime } from "./time";
import { duration, figure, shortCount, titleOf } from "./words";

export interface Notice {
  /** The same in every window, so that only one of them shows it. */
  episode: string;
  setting: "notify.waiting" | "notify.compaction" | "notify.stalled" | "notify.finished";
  text: string;
}

interface Circumstances {
  settings: Settings;
  /** What happened before this is not news. */
  startedAt: number;
  /** When the session last took up work, as far as this window has seen. */
  workingSince: number | null;
  now: number;
}

type Rule = (before: Session | undefined, after: Session, circumstances: Circumstances) => Notice | undefined;

const nameOf = (session: Session) => `${session.agentName} “${truncate(titleOf(session), 60)}”`;
const isAfter = (time: string | null, moment: number) => (parseTime(time) ?? 0) > moment;

const waiting: Rule = (before, after, { startedAt }) => {
  // A dialog is open because the user has just opened it.
  if (after.activity !== "waiting" || after.activityDetail === "dialog open") return undefined;
  const isSameWait = before?.activity === "waiting" && before.activitySince === after.activitySince;
  if (isSameWait || !isAfter(after.activitySince, startedAt)) return undefined;
  const text = `${nameOf(after)} is waiting for you${after.activityDetail ? `: ${after.activityDetail}` : ""}.`;
  return { episode: `${after.key} waiting ${after.activitySince}`, setting: "notify.waiting", text };
};

const nearCompaction: Rule = (before, after, { startedAt }) => {
  if (!after.live || !after.forecast || !pressureOf(after) || !isAfter(after.lastTurnAt, startedAt)) return undefined;
  if (before && pressureOf(before) && before.compactions === after.compactions) return undefined;
  const text = `${nameOf(after)} is at ${figure(after.context)}, ${shortCount(after.forecast.tokensLeft)} tokens from auto-compaction.`;
  return { episode: `${after.key} compaction ${after.compactions}`, setting: "notify.compaction", text };
};

const finished: Rule = (before, after, { settings, startedAt, workingSince }) => {
  if (before?.activity !== "working" || after.activity !== "idle" || !isAfter(after.activitySince, startedAt))
    return undefined;
  const endedAt = parseTime(after.activitySince) ?? 0;
  const tookMs = endedAt - (workingSince ?? endedAt);
  if (tookMs < settings["notify.finishedAfterMinutes"] * MINUTE) return undefined;
  const text = `${nameOf(after)} finished after ${duration(tookMs)}.`;
  return { episode: `${after.key} finished ${after.lastTurnAt}`, setting: "notify.finished", text };
};

/** A stall that began before start-up is still going on, so it is news to whichever window first sees it. */
const stalled: Rule = (before, after) => {
  if (!after.stalled || before?.stalled) return undefined;
  const text = `${nameOf(after)} has made no progress for ${duration(after.stalled.quietMs)}.`;
  return {
    episode: `${after.key} stalled ${after.activitySince} ${after.lastActivityAt}`,
    setting: "notify.stalled",
    text,
  };
};

/** One notice per cause and day, however many sessions the cause hides. */
const unverified: Rule = (before, after, { now }) => {
  if (!after.unverified || before?.unverified) return undefined;
  const text = `For ${duration(after.unverified.forMs)} it has not been possible to tell whether ${after.agentName} still runs. ${after.livenessReason}`;
  return {
    episode: `${after.home} unverified ${after.livenessReason} ${isoTime(now).slice(0, 10)}`,
    setting: "notify.stalled",
    text,
  };
};

export function noticesFor(before: Session | undefined, after: Session, circumstances: Circumstances): Notice[] {
  return [waiting, nearCompaction, finished, stalled, unverified]
    .flatMap((rule) => rule(before, after, circumstances) ?? [])
    .filter(({ setting }) => circumstances.settings[setting]);
}
