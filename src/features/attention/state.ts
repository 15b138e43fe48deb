// What a session that may be running is doing, and whether it needs the user. The text here is held in memory only.

import type { ToolCall } from "../../model/conversation";
import type { ActivityState, Facts } from "../../model/facts";
import { PROBABLY_WAITING } from "../../model/facts";
import type { Presence } from "../../model/liveness";
import type { Attention, Doing, Session } from "../../model/session";
import { isoTime, isoTimeOrNull, parseTime, SECOND } from "../../model/time";
import { fromFolder } from "./excerpts";

export interface OpenCall extends Pick<ToolCall, "name" | "target" | "asks" | "runsSubagent"> {
  since: number | null;
}

/** What the end of a transcript says. All text is one line, and cut short. */
export interface Recent {
  /** The oldest first, which is the one that an agent runs or asks about first. */
  openCalls: OpenCall[];
  lastWords: string | null;
  /** A plan that was proposed in a reply, and not through a call, since the last prompt. */
  plan?: string | null;
  /** How the last turn ended, unless it still runs or was interrupted. */
  ending:
    | { kind: "finished"; at: number | null }
    | { kind: "failed"; at: number | null; text: string | null }
    | { kind: "limit"; at: number | null; text: string | null; resetsAt: number | null }
    | null;
  wakesAt: number | null;
  /** As the last record has it. */
  activity: ActivityState | null;
  /** When the last turn began and ended, if that is in the part that was read. */
  promptedAt: number | null;
  idleAt: number | null;
  /** An exit is on record, and no prompt since. */
  hasExited: boolean;
  /** Set if that exit closed a turn in which this call was still open. */
  callAtExit: OpenCall | undefined;
}

export interface AttentionInput {
  presence: Presence;
  facts: Facts;
  recent: Recent;
  /** Those that still work or wait. */
  runningSubagents: Session[];
  now: number;
}

export type AttentionState = Pick<
  Session,
  "activity" | "activityDetail" | "activitySince" | "attention" | "doing" | "lastWords" | "sleepsUntil"
>;

/** The longest that a prompt takes to open after its call. */
const PROMPT_DELAY_MS = 5 * SECOND;

const askingSubagent = (subagents: Session[]) => subagents.find(({ attention }) => attention?.kind === "approval");

const doingOf = ({ name, target, since }: OpenCall, otherwiseSince: number): Doing => ({
  tool: name,
  target,
  since: isoTime(since ?? otherwiseSince),
});

/** An open call can say more than the transcript's summary did. The agent's own word outranks both. */
function activityOf(
  { presence, facts, runningSubagents }: AttentionInput,
  call: OpenCall | undefined,
): ActivityState | null {
  const activity = presence.activity ?? facts.activity;
  if (activity?.state === "working" && askingSubagent(runningSubagents))
    return { state: "waiting", detail: "a subagent's approval", wants: "approval" };
  if (presence.activity || !activity?.hasOpenCall || !call?.asks) return activity;
  return call.asks === "escalation" ? PROBABLY_WAITING : { state: "waiting", detail: call.asks, wants: call.asks };
}

/**
 * An agent does not record which call an approval is for. It is the one that was made just before the prompt opened,
 * by the session or a subagent. Of several such calls none is named, since the wrong one could be approved unread.
 */
function callToApprove(promptedAt: number, call: OpenCall | undefined, subagents: Session[]): Doing | undefined {
  const asking = askingSubagent(subagents);
  if (asking) return asking.doing ?? undefined;
  const own = call && !call.runsSubagent ? doingOf(call, promptedAt) : undefined;
  const recent = [own, ...subagents.map(({ doing }) => doing)].filter((doing) => {
    const ageMs = promptedAt - (parseTime(doing?.since) ?? Number.NaN);
    return ageMs >= 0 && ageMs < PROMPT_DELAY_MS;
  });
  return recent.length > 1 ? undefined : (recent[0] ?? own);
}

function waitOf(
  activity: ActivityState,
  since: number,
  call: OpenCall | undefined,
  { presence, facts, recent, runningSubagents }: AttentionInput,
): Attention {
  const asks = call?.asks === "escalation" ? undefined : call?.asks;
  const kind = activity.wants === "dialog" ? "dialog" : (asks ?? activity.wants ?? "question");
  const approved = kind === "approval" ? callToApprove(since, call, runningSubagents) : undefined;
  // Apart from an approval, a call's text is shown only if the call is itself the question or the plan.
  const text = kind === asks ? call?.target : approved && fromFolder(approved.target ?? approved.tool, facts.cwd);
  const plan = kind === "plan" ? recent.plan : null;
  return { kind, text: text ?? plan ?? presence.waitText ?? null, since: isoTime(since), until: null };
}

/** How the last turn ended, whether or not the user has seen that. */
export function outcomeOf({ ending, lastWords }: Recent, facts: Facts, now: number): Attention | null {
  if (!ending) return null;
  const since = isoTime(ending.at ?? facts.lastRecordAt ?? now);
  if (ending.kind === "failed") return { kind: "failed", text: ending.text, since, until: null };
  if (ending.kind === "limit") {
    const resets = Object.values(facts.limits)
      .flat()
      .flatMap(({ usedPercent, resetsAt }) => (usedPercent >= 100 && resetsAt !== null ? resetsAt : []));
    const until = ending.resetsAt ?? (resets.length > 0 ? Math.max(...resets) : null);
    return { kind: "limit", text: ending.text, since, until: isoTimeOrNull(until) };
  }
  return { kind: "finished", text: lastWords, since, until: null };
}

export function attentionState(input: AttentionInput): AttentionState {
  const { presence, facts, recent, now } = input;
  // A call that an earlier process left open will never finish.
  const call = recent.openCalls.find(({ since }) => since === null || since >= (presence.startedAt ?? 0));
  let activity = activityOf(input, call);
  const wakesAt = activity?.state === "idle" && recent.wakesAt !== null && recent.wakesAt > now ? recent.wakesAt : null;
  if (wakesAt !== null) activity = { state: "idle", detail: "sleeping" };

  // A session's own records stand still while its subagent waits.
  const askedAt = parseTime(askingSubagent(input.runningSubagents)?.attention?.since);
  const changedAt = askedAt ?? (presence.activity && presence.changedAt) ?? facts.lastRecordAt;
  const isBusy = activity !== null && activity.state !== "idle" && activity.wants !== "dialog";
  let attention: Attention | null = null;
  if (activity?.state === "waiting") attention = waitOf(activity, changedAt ?? now, call, input);
  if (activity?.state === "idle") attention = outcomeOf(recent, facts, now);
  if (attention?.kind === "finished" && (wakesAt !== null || input.runningSubagents.length > 0)) attention = null;
  return {
    activity: activity?.state ?? null,
    activityDetail: activity?.detail ?? null,
    activitySince: activity && isoTimeOrNull(changedAt),
    attention,
    doing: isBusy && call ? doingOf(call, changedAt ?? now) : null,
    lastWords: recent.lastWords,
    sleepsUntil: isoTimeOrNull(wakesAt),
  };
}

/** For people who share their screen. */
export const withoutText = ({ attention, doing }: Pick<AttentionState, "attention" | "doing">) => ({
  attention: attention && { ...attention, text: null },
  doing: doing && { ...doing, target: null },
  lastWords: null,
});
