// The wording that the editor and the CLI share.
import { mayStillBeWaiting, type Standing } from "./relevance";
import type { RescanMode, RescanResult } from "./rescan";
import type { Attention, Context, Session } from "./session";
import { plural, shortId, truncate } from "./text";
import { DAY, HOUR, MINUTE, SECOND } from "./time";

export function duration(ms: number): string {
  if (ms < MINUTE) return `${Math.max(0, Math.floor(ms / SECOND))}s`;
  if (ms < HOUR) return `${Math.floor(ms / MINUTE)}m`;
  return ms < 2 * DAY ? `${Math.floor(ms / HOUR)}h` : `${Math.floor(ms / DAY)}d`;
}

/** A wait, rounded up: whoever comes back after that long finds it over. */
export function timeLeft(ms: number): string {
  const minutes = Math.max(1, Math.ceil(ms / MINUTE));
  const hours = Math.ceil(minutes / 60);
  const parts =
    hours > 48 ? { d: Math.floor(hours / 24), h: hours % 24 } : { h: Math.floor(minutes / 60), m: minutes % 60 };
  return Object.entries(parts)
    .flatMap(([unit, count]) => (count > 0 ? `${count}${unit}` : []))
    .join(" ");
}

export function ago(time: string, now: number): string {
  const ms = now - Date.parse(time);
  return ms < MINUTE ? "just now" : `${duration(ms)} ago`;
}

export function shortCount(count: number): string {
  if (count < 1000) return String(count);
  return count < 999_500 ? `${Math.round(count / 1000)}k` : `${Number((count / 1e6).toFixed(2))}M`;
}

export const fullCount = (count: number): string => String(count).replace(/\B(?=(\d{3})+$)/g, ",");

export const titleOf = (session: Session): string => session.title ?? `Untitled (${shortId(session.id)})`;

export const agentText = ({ agentName, host }: Session): string => (host ? `${agentName} on ${host}` : agentName);

/** The percent, else the tokens, else nothing: never a made-up 0%. */
export function figure({ tokens, percent, estimate, windowSource }: Context): string | null {
  if (tokens === null) return estimate ? "~?" : null;
  if (percent === null) return `${estimate ? "~" : ""}${shortCount(tokens)} tokens`;
  return `${estimate || windowSource === "guess" ? "~" : ""}${percent}%`;
}

/** For a figure that a state follows: "89% finished" would read as progress. */
export function fullness(context: Context): string | null {
  const text = figure(context);
  return text?.endsWith("%") ? `${text} full` : text;
}

/** Words a claim about compaction as likely, if it rests on a guessed window. */
export const hedged = ({ windowSource }: Context, claim: string): string =>
  windowSource === "guess" ? `likely ${claim}` : claim;

export const staleMark = ({ stale }: Session): string | null =>
  stale && (stale.behindMs < SECOND ? "stale" : `stale ${duration(stale.behindMs)}`);

/** The reasons to doubt or to look at a session. */
export function marks(session: Session): string[] {
  const { stalled, unverified, unheardSince } = session;
  return [
    staleMark(session),
    stalled && `stalled ${duration(stalled.quietMs)}`,
    unheardSince
      ? `unheard ${duration(Date.now() - Date.parse(unheardSince))}`
      : unverified && `unverified ${duration(unverified.forMs)}`,
  ].filter((mark) => mark !== null);
}

/** One word, which fits any width. */
export function stateWord({ liveness, live, activity, attention, sleepsUntil, unheardSince }: Session): string {
  if (attention) return activity === "waiting" ? activity : attention.kind;
  if (!live || unheardSince) return liveness === "dead" ? "ended" : "unknown";
  if (activity === "idle" && sleepsUntil) return "sleeping";
  return activity ?? "alive";
}

export function state(session: Session): string {
  if (mayStillBeWaiting(session)) return "may still be waiting";
  const { liveness, live, activity, activityDetail, attention } = session;
  const word = stateWord(session);
  if (session.unheardSince) return word;
  const detail = activityDetail === word ? null : activityDetail;
  const doing = activity === "working" ? (detail ?? word) : [word, detail].filter(Boolean).join(": ");
  if (liveness !== "unknown") return doing;
  return (live && activity) || attention ? `${doing}, liveness unknown` : "liveness unknown";
}

const WANTS: Record<Attention["kind"], { withText: string; alone: string }> = {
  approval: { withText: "Approve: ", alone: "Asks for approval" },
  question: { withText: "Asks: ", alone: "Asks a question" },
  plan: { withText: "Approve the plan: ", alone: "Has a plan to approve" },
  dialog: { withText: "Dialog: ", alone: "Has a dialog open" },
  failed: { withText: "", alone: "Stopped on an error" },
  limit: { withText: "", alone: "Stopped at a plan limit" },
  finished: { withText: "", alone: "Finished its turn" },
  died: { withText: "Died during: ", alone: "Died in mid-turn" },
};

/** What a session wants of the user. */
export function wantText({ kind, text, until }: Attention, now: number): string {
  const want = text ? WANTS[kind].withText + text : WANTS[kind].alone;
  if (until === null) return want;
  const leftMs = Date.parse(until) - now;
  return `${leftMs > 0 ? `Resets in ${timeLeft(leftMs)}` : "Has reset"}: ${want}`;
}

export const HEADINGS: Record<Standing, string> = {
  waiting: "Waiting for you",
  dialog: "Waiting for you",
  stopped: "Stopped",
  stalled: "Stalled",
  unheard: "Host does not answer",
  "near compaction": "Close to compaction",
  finished: "Finished",
  working: "Working",
  idle: "Idle",
  ended: "Earlier",
};

export const needYou = (count: number): string => `${count} ${count === 1 ? "needs" : "need"} you`;

/** What a session that wants nothing is doing. */
export function doingText({ doing, sleepsUntil }: Session, now: number): string | null {
  if (sleepsUntil) return `Wakes at ${new Date(sleepsUntil).toTimeString().slice(0, 5)}`;
  return (
    doing &&
    `${[doing.tool, doing.target && truncate(doing.target, 60)].filter(Boolean).join(" ")} for ${duration(now - Date.parse(doing.since))}`
  );
}

export const stateAndMarks = (session: Session): string => [state(session), ...marks(session)].join(", ");

export function rescanSummary({ outcome, roots }: RescanResult, now: number, mode?: RescanMode): string {
  const isRebuild = mode === "rebuild";
  const runs = roots.flatMap((root) => (root.outcome === "throttled" ? Date.parse(root.lastRunAt) : []));
  const lastRun = `last rescanned ${duration(now - Math.max(...runs))} ago`;
  switch (outcome) {
    case "failed": {
      const errors = roots.flatMap((root) => (root.outcome === "failed" ? `${root.root}: ${root.error}` : []));
      return `The ${isRebuild ? "rebuild" : "rescan"} failed. ${errors.join("; ")}`;
    }
    case "locked":
      if (isRebuild)
        return "Another window or process is scanning, so the index was not fully rebuilt. Try again soon.";
      return "Another window or process is scanning. Its results will be merged when it finishes.";
    case "throttled":
      return `Transcripts were ${lastRun}.`;
    case "scanned": {
      if (roots.length === 0) return "There is no agent folder to rescan.";
      const scanned = roots.filter((root) => root.outcome === "scanned");
      const files = scanned.reduce((sum, root) => sum + root.files, 0);
      if (isRebuild) return `Rebuilt the index from ${plural(files, "transcript")}.`;
      const changed = scanned.reduce((sum, root) => sum + root.changed, 0);
      const skipped = runs.length > 0 ? ` Skipped ${plural(runs.length, "folder")}, ${lastRun}.` : "";
      return `Rescanned ${plural(files, "transcript")}: ${changed || "none"} had changed.${skipped}`;
    }
  }
}
