// What a live session is doing, and whether it needs the user. The text here is held in memory only.
import type { ToolCall } from "./conversation";
import { type ActivityState, type Facts, IN_TOOL } from "./facts";
import type { Presence } from "./liveness";
import type { Attention, Session } from "./session";
import { isoTime, isoTimeOrNull, parseTime, SECOND } from "./time";

export interface OpenCall extends Pick<ToolCall, "name" | "target" | "asks"> {
  since: number | null;
}

/** What the end of a transcript says. All text is one line, and cut short. */
export interface Recent {
  /** The oldest first, which is the one that an agent runs or asks about first. */
  openCalls: OpenCall[];
  lastWords: string | null;
  /** How the last turn ended, unless it still runs or was interrupted. */
  ending:
    | { kind: "finished"; at: number | null }
    | { kind: "failed"; at: number | null; text: string | null }
    | { kind: "limit"; at: number | null; text: string | null; resetsAt: number | null }
    | null;
  wakesAt: number | null;
}

export interface Circumstances {
  presence: Presence;
  facts: Facts;
  recent: Recent;
  /** Those that still work or wait. */
  runningSubagents: Session[];
  isSeen(finishedAt: number): boolean;
  now: number;
}

export type AttentionState = Pick<
  Session,
  "activity" | "activityDetail" | "activitySince" | "attention" | "doing" | "lastWords" | "sleepsUntil"
>;

const PROBABLY_WAITING: ActivityState = { state: "working", detail: "probably awaiting approval" };
/** A subagent's call is what a prompt is about only if it was made just before the prompt opened. */
const PROMPT_DELAY_MS = 5 * SECOND;

/** An open call can say more than the transcript's summary did. The agent's own word outranks both. */
function activityOf(
  { presence, facts, runningSubagents }: Circumstances,
  call: OpenCall | undefined,
): ActivityState | null {
  const activity = presence.activity ?? facts.activity;
  const asking = runningSubagents.find(({ attention }) => attention?.kind === "approval");
  if (activity?.state === "working" && asking)
    return { state: "waiting", detail: "a subagent's approval", wants: "approval" };
  if (presence.activity || activity?.detail !== IN_TOOL.detail || !call?.asks) return activity;
  return call.asks === "escalation" ? PROBABLY_WAITING : { state: "waiting", detail: call.asks, wants: call.asks };
}

function waitOf(
  activity: ActivityState,
  since: number,
  call: OpenCall | undefined,
  circumstances: Circumstances,
): Attention {
  const asks = call?.asks === "escalation" ? undefined : call?.asks;
  const kind = activity.wants === "dialog" ? "dialog" : (asks ?? activity.wants ?? "question");
  const fromSubagent = circumstances.runningSubagents.find(
    ({ attention, doing }) =>
      attention?.kind === "approval" || (doing && Math.abs(since - (parseTime(doing.since) ?? 0)) < PROMPT_DELAY_MS),
  )?.doing;
  // An ordinary call is no question, and no call is a dialog.
  const subject =
    kind === "approval" ? (fromSubagent ?? (call && { tool: call.name, target: call.target })) : undefined;
  const text = kind === asks ? call?.target : subject && (subject.target ?? subject.tool);
  return { kind, text: text ?? circumstances.presence.waitText ?? null, since: isoTime(since), until: null };
}

function endingOf(
  activity: ActivityState,
  { recent, facts, runningSubagents, isSeen, now }: Circumstances,
): Attention | null {
  const { ending, lastWords } = recent;
  if (!ending) return null;
  const at = ending.at ?? facts.lastRecordAt ?? now;
  const since = isoTime(at);
  if (ending.kind === "failed") return { kind: "failed", text: ending.text, since, until: null };
  if (ending.kind === "limit") {
    const resets = Object.values(facts.limits)
      .flat()
      .flatMap(({ usedPercent, resetsAt }) => (usedPercent >= 100 && resetsAt !== null ? resetsAt : []));
    const until = ending.resetsAt ?? (resets.length > 0 ? Math.max(...resets) : null);
    return { kind: "limit", text: ending.text, since, until: isoTimeOrNull(until) };
  }
  // An idle session has a detail only while something of its own still runs.
  const isOver = activity.detail === null && runningSubagents.length === 0;
  return isOver && !isSeen(at) ? { kind: "finished", text: lastWords, since, until: null } : null;
}

/** For a live session. */
export function attentionState(circumstances: Circumstances): AttentionState {
  const { presence, facts, recent, now } = circumstances;
  // A call that an earlier process left open will never finish.
  const call = recent.openCalls.find(({ since }) => since === null || since >= (presence.startedAt ?? 0));
  let activity = activityOf(circumstances, call);
  const wakesAt = activity?.state === "idle" && recent.wakesAt !== null && recent.wakesAt > now ? recent.wakesAt : null;
  if (wakesAt !== null) activity = { state: "idle", detail: "sleeping" };

  const changedAt = presence.activity ? (presence.changedAt ?? facts.lastRecordAt) : facts.lastRecordAt;
  const isBusy = activity !== null && activity.state !== "idle" && activity.wants !== "dialog";
  let attention: Attention | null = null;
  if (activity?.state === "waiting") attention = waitOf(activity, changedAt ?? now, call, circumstances);
  if (activity?.state === "idle") attention = endingOf(activity, circumstances);
  return {
    activity: activity?.state ?? null,
    activityDetail: activity?.detail ?? null,
    activitySince: activity && isoTimeOrNull(changedAt),
    attention,
    doing:
      isBusy && call ? { tool: call.name, target: call.target, since: isoTime(call.since ?? changedAt ?? now) } : null,
    lastWords: recent.lastWords,
    sleepsUntil: isoTimeOrNull(wakesAt),
  };
}

/** For people who share their screen. */
export const withoutText = ({ attention, doing, ...rest }: AttentionState): AttentionState => ({
  ...rest,
  attention: attention && { ...attention, text: null },
  doing: doing && { ...doing, target: null },
  lastWords: null,
});
