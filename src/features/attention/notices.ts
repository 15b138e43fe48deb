import { collisionsOf, fileNameOf, otherFileCount, otherOf } from "../../model/change-words";
import { pressureOf } from "../../model/forecast";
import { groupsOf } from "../../model/groups";
import { accountOf } from "../../model/hosts";
import { mayStillBeWaiting } from "../../model/relevance";
import type { Attention, Overlap, PlanLimit, Session } from "../../model/session";
import type { Settings } from "../../model/settings";
import { plural, truncate } from "../../model/text";
import { isoTime, MINUTE, parseTime } from "../../model/time";
import { agentText, duration, figure, hedged, shortCount, timeLeft, titleOf, wantText } from "../../model/words";

const PLAN_WARNING_PERCENT = 90;

export interface Notice {
  /** The same in every window, so that only one of them shows it. It holds no text from a transcript. */
  episode: string;
  setting: Exclude<Extract<keyof Settings, `notify.${string}`>, "notify.finishedAfterMinutes">;
  /** From the session as it is when the notice is shown. Undefined once what it tells of is over. */
  textFor(session: Session, now?: number): string | undefined;
}

interface NoticeInput {
  settings: Settings;
  /** What happened before this is not news. */
  startedAt: number;
  /** When the session last took up work, as far as this window has seen. */
  workingSince: number | null;
  now: number;
}

type Rule = (before: Session | undefined, after: Session, input: NoticeInput) => Notice | Notice[] | undefined;

const nameOf = (session: Session) => `${agentText(session)} “${truncate(titleOf(session), 60)}”`;
const isAfter = (time: string | null, moment: number) => (parseTime(time) ?? 0) > moment;

const WANTS = {
  approval: { setting: "notify.waiting", says: "is waiting for you" },
  question: { setting: "notify.waiting", says: "is waiting for you" },
  plan: { setting: "notify.waiting", says: "is waiting for you" },
  failed: { setting: "notify.failed", says: "failed" },
  limit: { setting: "notify.limit", says: "has hit a limit" },
  died: { setting: "notify.failed", says: "has stopped" },
} as const;

/** A dialog is open because the user has just opened it, and a finish has a rule of its own. */
const wantOf = (attention: Attention | null | undefined) =>
  !attention || attention.kind === "dialog" || attention.kind === "finished" ? undefined : WANTS[attention.kind];

const attentionNotice: Rule = (before, { key, attention }, { startedAt, now }) => {
  const want = wantOf(attention);
  if (!attention || !want) return undefined;
  const { since } = attention;
  const isSame = (other: Attention | null | undefined): other is Attention =>
    other?.since === since && wantOf(other)?.setting === want.setting;
  // A death is dated by the last record, which can be long before it.
  const isNews = isAfter(since, startedAt) || (attention.kind === "died" && before?.live);
  if (isSame(before?.attention) || !isNews) return undefined;
  return {
    episode: `${key} ${want.setting} ${since}`,
    setting: want.setting,
    textFor(session, at = now) {
      if (!isSame(session.attention)) return undefined;
      const says = mayStillBeWaiting(session) ? "may still be waiting for you" : want.says;
      return `${nameOf(session)} ${says}. ${wantText(session.attention, at)}`;
    },
  };
};

const nearCompaction: Rule = (before, after, { startedAt }) => {
  const isNear = (session: Session) => pressureOf(session) && session.compactions === after.compactions;
  if (!after.live || !after.forecast || !isNear(after) || !isAfter(after.lastTurnAt, startedAt)) return undefined;
  if (before?.live && isNear(before)) return undefined;
  const distance = hedged(after.context, `${shortCount(after.forecast.tokensLeft)} tokens from auto-compaction`);
  const text = `${nameOf(after)} is at ${figure(after.context)}, ${distance}.`;
  return {
    episode: `${after.key} compaction ${after.compactions}`,
    setting: "notify.compaction",
    textFor: (session) => (session.live && isNear(session) ? text : undefined),
  };
};

/** A limit belongs to an account, so all the sessions of an agent's folder share the episode. */
const nearPlanLimit: Rule = (before, after, { startedAt, now }) => {
  // To the hour, since the reported reset moves by seconds.
  const windowOf = ({ name, resetsAt }: PlanLimit) => `${name} ${resetsAt?.slice(0, 13) ?? isoTime(now).slice(0, 10)}`;
  const isHighIn = (session: Session | undefined, limit: PlanLimit) =>
    session?.limits.some((other) => windowOf(other) === windowOf(limit) && other.usedPercent >= PLAN_WARNING_PERCENT);
  return after.limits
    .filter((limit) => isHighIn(after, limit) && !isHighIn(before, limit) && isAfter(limit.reportedAt, startedAt))
    .map((limit) => {
      const { name, usedPercent, resetsAt } = limit;
      const reset = resetsAt ? ` It resets in ${timeLeft(Date.parse(resetsAt) - now)}.` : "";
      const text = `${agentText(after)} has used ${Math.round(usedPercent)}% of its ${name} limit.${reset}`;
      return {
        episode: `${accountOf(after)} plan ${windowOf(limit)}`,
        setting: "notify.planUsage",
        textFor: (session) => (isHighIn(session, limit) ? text : undefined),
      };
    });
};

const finished: Rule = (before, after, { settings, startedAt, workingSince }) => {
  // A job ends with its turn, so it may never be seen idle.
  const hasFinished = after.activity === "idle" || after.attention?.kind === "finished";
  const since = after.attention?.since ?? after.activitySince;
  if (before?.activity !== "working" || !hasFinished || !isAfter(since, startedAt)) return undefined;
  const endedAt = parseTime(since) ?? 0;
  const tookMs = endedAt - (workingSince ?? endedAt);
  if (tookMs < settings["notify.finishedAfterMinutes"] * MINUTE) return undefined;
  return {
    episode: `${after.key} finished ${since}`,
    setting: "notify.finished",
    textFor: ({ attention }) =>
      attention?.kind === "finished"
        ? `${nameOf(after)} finished after ${duration(tookMs)}. ${attention.text ?? ""}`.trim()
        : undefined,
  };
};

/** A stall that began before start-up is still going on, so it is news to whichever window first sees it. */
const stalled: Rule = (before, after) => {
  if (!after.stalled || before?.stalled) return undefined;
  const text = `${nameOf(after)} has made no progress for ${duration(after.stalled.quietMs)}.`;
  const episode = `${after.key} stalled ${after.activitySince} ${after.lastActivityAt}`;
  return { episode, setting: "notify.stalled", textFor: (session) => (session.stalled ? text : undefined) };
};

/** One notice per cause and day, however many sessions the cause hides. */
const unverified: Rule = (before, after, { now }) => {
  if (!after.unverified || before?.unverified) return undefined;
  const text = `For ${duration(after.unverified.forMs)} it has not been possible to tell whether ${agentText(after)} still runs. ${after.livenessReason}`;
  const episode = `${accountOf(after)} unverified ${after.livenessReason} ${isoTime(now).slice(0, 10)}`;
  return { episode, setting: "notify.stalled", textFor: (session) => (session.unverified ? text : undefined) };
};

/** One notice for a pair of sessions, however many files they share. */
const overlapping: Rule = (before, after, { startedAt }) => {
  const pairOf = (overlap: Overlap) => `${[after.key, overlap.with].sort()} ${overlap.kind}`;
  return groupsOf(collisionsOf(after), pairOf).flatMap((shared): Notice | never[] => {
    const [newest] = shared;
    const isSame = (other: Overlap) =>
      pairOf(other) === pairOf(newest) && (other.kind !== "checkout" || other.since === newest.since);
    if (before?.overlaps.some(isSame) || !isAfter(newest.since, startedAt)) return [];
    const more = otherFileCount(shared.filter(isSame));
    const files = `${fileNameOf(newest)}${more > 0 ? ` and ${plural(more, "other file")}` : ""}`;
    const text =
      newest.kind === "checkout"
        ? `${otherOf(newest)} ran a git command that may have moved or discarded what ${nameOf(after)} changed in ${files}.`
        : `${nameOf(after)} and ${otherOf(newest)} have both changed ${files}.`;
    return {
      episode: `${pairOf(newest)} ${newest.since}`,
      setting: "notify.overlap",
      textFor: ({ overlaps }) => (overlaps.some(isSame) ? text : undefined),
    };
  });
};

export function noticesFor(before: Session | undefined, after: Session, input: NoticeInput): Notice[] {
  return [attentionNotice, nearCompaction, nearPlanLimit, finished, stalled, unverified, overlapping]
    .flatMap((rule) => rule(before, after, input) ?? [])
    .filter(({ setting }) => input.settings[setting]);
}

/** Every window sees the same event. The one that the user is most likely to look at is the first to claim its notice. */
export function claimDelayMs(window: { isFocused: boolean; hasTerminal: boolean; hasWorkspace: boolean }): number {
  if (window.isFocused) return window.hasTerminal ? 100 : 600;
  if (window.hasTerminal) return 1100;
  return window.hasWorkspace ? 1600 : 2100;
}
