// A sidebar shows about 35 characters of a row. So a session in play takes several rows: its fill and title, what it
// wants, and where it runs. The heading above gives its state. A session of the history takes one row.
import { collisionsOf, fileNameOf, otherFileCount, otherOf, totalText } from "../../model/change-words";
import { PROBABLY_WAITING } from "../../model/facts";
import { pressureOf } from "../../model/forecast";
import type { PlacedSession } from "../../model/places";
import { hasUnseen, isWaiting, mayStillBeWaiting, standingOf } from "../../model/relevance";
import type { Attention, Session } from "../../model/session";
import { plural, truncate } from "../../model/text";
import {
  ago,
  doingText,
  duration,
  figure,
  staleMark,
  state,
  stateAndMarks,
  titleOf,
  wantText,
} from "../../model/words";
import { forecastText, spoken } from "../describe";
import { ringIcon } from "../icons";
import { type NameProject, whereText } from "../project-names";
import { canResume } from "../session-actions";
import { rowId } from "./row-ids";
import { type Marker, paged, type Row } from "./rows";

/** Leaves room for the longest name of an agent. */
const PROJECT_LENGTH = 22;

export interface RowContext {
  pinnedKey: string | undefined;
  nameProject: NameProject;
  now: number;
}

type Line = Pick<Row, "label" | "description" | "icon" | "color" | "isLoud" | "command">;

const WAIT = { icon: "bell-dot", color: "list.warningForeground", isLoud: true };
const STOP = { color: "list.errorForeground" };
const WANT_LOOKS: Record<Attention["kind"], Omit<Line, "label">> = {
  approval: WAIT,
  question: WAIT,
  plan: WAIT,
  dialog: { ...WAIT, isLoud: false },
  failed: { ...STOP, icon: "error" },
  limit: { ...STOP, icon: "watch" },
  died: { ...STOP, icon: "debug-disconnect" },
  finished: { icon: "check", color: "descriptionForeground" },
};

const joined = (parts: unknown[]): string => parts.filter(Boolean).join(" · ");

function markerOf(session: Session): Marker | undefined {
  if (isWaiting(session)) return "waiting";
  if (session.stale) return "stale";
  return session.liveness === "unknown" ? "unknown" : undefined;
}

function colorOf(session: Session): string | undefined {
  if (!session.live || session.unheardSince) return "disabledForeground";
  const pressure = pressureOf(session);
  if (pressure) return pressure === "error" ? "charts.red" : "charts.yellow";
  return !session.stale && session.context.percent !== null ? "charts.blue" : undefined;
}

/** Staleness is a doubt about the figure, so it stays with the figure. */
function labelOf(session: Session): string {
  const lead = [figure(session.context), staleMark(session)].filter(Boolean).join(" ");
  return [lead, truncate(titleOf(session), 80)].filter(Boolean).join(session.stale ? " · " : "\u2002");
}

function traitsOf(session: Session | PlacedSession, { pinnedKey }: RowContext): string {
  const ofMain = [
    session.live && "live",
    collisionsOf(session).length > 0 && "overlapping",
    hasUnseen(session) && "unseen",
    canResume(session) && "resumable",
    canResume(session) && session.cutOffAt && "died",
    session.key === pinnedKey ? "pinned" : "unpinned",
    session.protected ? "protected" : session.liveness !== "dead" && "unprotected",
  ];
  return ["session", session.transcript && "transcript", ...("project" in session ? ofMain : [])]
    .filter(Boolean)
    .join(" ");
}

function commandOf(session: Session | PlacedSession): string | undefined {
  if ("project" in session && (session.live || isWaiting(session))) return "contextRing.jump";
  return session.transcript ? "contextRing.showSession" : undefined;
}

function titleRow(session: Session | PlacedSession, context: RowContext, details: unknown[]): Row {
  return {
    id: session.key,
    label: labelOf(session),
    description: joined([...details, session.key === context.pinnedKey && "pinned", session.protected && "protected"]),
    icon: ringIcon(session.context),
    color: colorOf(session),
    spoken: spoken(session, context.now),
    command: commandOf(session),
    traits: traitsOf(session, context),
    marker: markerOf(session),
    session,
  };
}

function subagentRows({ key, subagents }: Session, context: RowContext): Row["children"] {
  return subagents.length > 0 ? () => paged(key, subagents, (subagent) => singleRow(subagent, context)) : undefined;
}

/** For a session of the history, or a subagent. */
export function singleRow(session: Session | PlacedSession, context: RowContext): Row {
  const details =
    "project" in session
      ? [session.inWorktree && session.branch, session.agentName, session.liveness === "unknown" && state(session)]
      : [stateAndMarks(session), doingText(session, context.now)];
  const age = session.lastActivityAt && ago(session.lastActivityAt, context.now);
  return { ...titleRow(session, context, [...details, age]), children: subagentRows(session, context) };
}

export function wantLine(attention: Attention, now: number): Line {
  const [looks, text] = [WANT_LOOKS[attention.kind], wantText(attention, now)];
  return attention.kind === "finished" ? { ...looks, label: "", description: text } : { ...looks, label: text };
}

/** At the default width, a longer name would leave no room for the other session. */
const FILE_NAME_LENGTH = 14;

function overlapLine(session: Session): Line | null {
  const collisions = collisionsOf(session);
  const [first] = collisions;
  if (!first) return null;
  const more = otherFileCount(collisions.filter(({ kind }) => kind === first.kind));
  const file = `${truncate(fileNameOf(first), FILE_NAME_LENGTH)}${more > 0 ? ` +${more}` : ""}`;
  return {
    icon: "git-compare",
    color: "list.warningForeground",
    label: first.kind === "checkout" ? `${file} at risk from git` : `${file} also by`,
    // Between two sessions of one agent, only the title tells.
    description: (first.withAgentName === session.agentName && first.withTitle) || otherOf(first),
    command: "contextRing.showOverlap",
  };
}

/** Each reason to look at the session, by a name that is stable across updates. */
function reasonLines(session: Session, now: number): Record<string, Line | false | null> {
  const { attention, changes, stalled, unverified, unheardSince } = session;
  const warning = (icon: string, label: string): Line => ({ icon, label, color: "list.warningForeground" });
  return {
    want: attention && wantLine(attention, now),
    changes: changes && {
      icon: "diff-multiple",
      label: "",
      description: totalText(changes),
      command: "contextRing.showChanges",
    },
    overlap: overlapLine(session),
    doubt: mayStillBeWaiting(session) && { icon: "question", label: "", description: "may still be waiting" },
    approval: session.activityDetail === PROBABLY_WAITING.detail && warning("question", "Probably awaiting approval"),
    stall: stalled && warning("debug-pause", `No progress for ${duration(stalled.quietMs)}`),
    sight: unheardSince
      ? warning("debug-disconnect", `No answer for ${duration(now - Date.parse(unheardSince))}`)
      : unverified && !isWaiting(session) && warning("question", `Unverified for ${duration(unverified.forMs)}`),
    compaction: standingOf(session) === "near compaction" && warning("fold", `Compacts ${forecastText(session)}`),
  };
}

function whereLine(session: PlacedSession, { nameProject, now }: RowContext): Line {
  const { attention, activity, activityDetail, liveness } = session;
  const running = session.subagents.filter(({ activity }) => activity === "working" || activity === "waiting").length;
  const since = attention?.since ?? session.lastActivityAt;
  const doing = !attention && doingText(session, now);
  const hasOwnLine = activity === "waiting" || session.sleepsUntil || activityDetail === PROBABLY_WAITING.detail;
  const description = joined([
    truncate(whereText(session, nameProject), PROJECT_LENGTH),
    session.agentName,
    liveness === "dead" && "ended",
    standingOf(session) === "near compaction" && !attention && activity,
    !hasOwnLine && activityDetail,
    doing || (activity !== "working" && since && ago(since, now)),
    running > 0 && `${plural(running, "subagent")} running`,
    session.live && session.attach && "background job",
    liveness === "unknown" && "liveness unknown",
  ]);
  return { icon: "blank", label: "", description };
}

/** For a session that is live or needs the user. Its subagents unfold below its last row. */
export function entryRows(session: PlacedSession, context: RowContext): Row[] {
  const rowOf = (name: string, line: Line): Row => ({
    ...line,
    id: rowId(name, [session.key]),
    traits: traitsOf(session, context),
    spoken: line.label || (line.description ?? ""),
    command: line.command ?? commandOf(session),
    session,
  });
  return [
    titleRow(session, context, []),
    ...Object.entries(reasonLines(session, context.now)).flatMap(([name, line]) => (line ? rowOf(name, line) : [])),
    { ...rowOf("where", whereLine(session, context)), children: subagentRows(session, context) },
  ];
}
