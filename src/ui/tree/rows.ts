import { PROBABLY_WAITING } from "../../model/facts";
import { pressureOf } from "../../model/forecast";
import type { PlacedSession } from "../../model/places";
import type { Problem } from "../../model/problem";
import type { Session } from "../../model/session";
import { oneLine, plural, truncate } from "../../model/text";
import { ago, doingText, figure, marks, state, stateWord, titleOf, wantText } from "../../model/words";
import { spoken } from "../describe";
import { ringIcon } from "../icons";
import { type NameProject, whereText } from "../project-names";
import { canResume, isUnseen } from "../session-actions";
import { isCurrent } from "../snapshot";

const PAGE = 100;

export interface Row {
  /** Stable across updates, which is what keeps selection and expansion. A session's is its key. */
  id: string;
  label: string;
  description?: string;
  icon?: string;
  color?: string | undefined;
  tooltip?: string;
  spoken?: string;
  command?: string | undefined;
  /** The words that the context menu's `when` clauses look for. */
  traits?: string;
  marker?: Marker | undefined;
  session?: Session;
  expanded?: boolean;
  children?: (() => Row[]) | undefined;
}

export const MARKERS = {
  stale: { badge: "S", tooltip: "Stale", color: "disabledForeground" },
  stalled: { badge: "‖", tooltip: "Stalled", color: "list.warningForeground" },
  waiting: { badge: "!", tooltip: "Waiting for you", color: "list.warningForeground" },
  stopped: { badge: "✕", tooltip: "Stopped by an error or a limit", color: "list.errorForeground" },
  finished: { badge: "✓", tooltip: "Finished, and not seen yet", color: "charts.green" },
  working: { badge: "▸", tooltip: "Working", color: undefined },
  unknown: { badge: "?", tooltip: "Liveness unknown", color: undefined },
};
export type Marker = keyof typeof MARKERS;

function markerOf(session: Session): Marker | undefined {
  const { activity, attention } = session;
  if (activity === "waiting") return "waiting";
  if (attention && attention.kind !== "finished") return "stopped";
  if (session.stale) return "stale";
  if (session.stalled || session.unverified) return "stalled";
  if (attention) return "finished";
  if (session.liveness === "unknown") return "unknown";
  return activity === "working" ? "working" : undefined;
}

function colorOf(session: Session): string | undefined {
  if (!session.live) return "disabledForeground";
  const pressure = pressureOf(session);
  if (pressure) return pressure === "error" ? "charts.red" : "charts.yellow";
  return !session.stale && session.context.percent !== null ? "charts.blue" : undefined;
}

export interface RowContext {
  pinnedKey: string | undefined;
  nameProject: NameProject;
  now: number;
}

/** A narrow sidebar cuts from the right, so the figure, the state and any doubt come before the title. */
function labelOf(session: Session): string {
  const mayWait = session.activityDetail === PROBABLY_WAITING.detail;
  const word = session.live && !session.stalled && (mayWait ? "approval?" : stateWord(session));
  const lead = [figure(session.context), word, ...marks(session)].filter(Boolean).join(" ");
  const separator = word || marks(session).length > 0 ? " · " : "\u2002";
  return [lead, truncate(titleOf(session), 48)].filter(Boolean).join(separator);
}

function describe(session: Session | PlacedSession, { nameProject, pinnedKey, now }: RowContext): string {
  const isMain = "project" in session;
  const running = session.subagents.filter(({ activity }) => activity === "working" || activity === "waiting").length;
  const detail = session.activity === "waiting" || session.sleepsUntil ? null : session.activityDetail;
  const parts = [
    !session.live && state(session),
    isMain && (isCurrent(session) ? whereText(session, nameProject) : session.inWorktree && session.branch),
    isMain && session.agentName,
    !isMain && !session.attention && doingText(session, now),
    detail,
    running > 0 && `${plural(running, "subagent")} running`,
    session.live && session.attach && "background job",
    session.live && session.liveness === "unknown" && "liveness unknown",
    session.lastActivityAt && ago(session.attention?.since ?? session.lastActivityAt, now),
    session.key === pinnedKey && "pinned",
    session.protected && "protected",
  ];
  return parts.filter(Boolean).join(" · ");
}

export function sessionRow(session: Session | PlacedSession, context: RowContext): Row {
  const isMain = "project" in session;
  const traits = [
    "session",
    session.transcript && "transcript",
    isMain && session.live && "live",
    isMain && isUnseen(session) && "unseen",
    isMain && canResume(session) && "resumable",
    isMain && (session.key === context.pinnedKey ? "pinned" : "unpinned"),
    isMain && (session.protected ? "protected" : session.liveness !== "dead" && "unprotected"),
  ];
  const subagentRows = () => paged(session.key, session.subagents, (subagent) => sessionRow(subagent, context));
  return {
    id: session.key,
    label: labelOf(session),
    description: describe(session, context),
    icon: ringIcon(session.context),
    color: colorOf(session),
    spoken: spoken(session, context.now),
    command: isMain && session.live ? "contextRing.jump" : session.transcript ? "contextRing.showSession" : undefined,
    traits: traits.filter(Boolean).join(" "),
    marker: markerOf(session),
    session,
    children: session.subagents.length > 0 ? subagentRows : undefined,
  };
}

/** A working session has one between its calls too, or the rows below it would jump at each. */
function detailOf(session: Session, now: number): string | null {
  const { attention, activity, lastActivityAt } = session;
  if (attention) return wantText(attention, now);
  const betweenCalls = lastActivityAt ? `Last step ${ago(lastActivityAt, now)}` : "Starting";
  return doingText(session, now) ?? (activity === "working" ? betweenCalls : null);
}

/** What a session wants or does, on a line of its own below it: beside a title, a sidebar has no room for it. */
export function detailRows(session: Session, now: number): Row[] {
  const description = detailOf(session, now);
  if (description === null) return [];
  return [
    {
      id: `${session.key} detail`,
      label: "",
      description,
      icon: "blank",
      spoken: description,
      command: "contextRing.jump",
      session,
    },
  ];
}

/** Rows are built only when their parent is opened, and a page at a time. */
export function paged<Item>(id: string, items: Item[], rowsOf: (item: Item) => Row | Row[], from = 0): Row[] {
  const rows = items.slice(from, from + PAGE).flatMap(rowsOf);
  const next = from + PAGE;
  if (next >= items.length) return rows;
  return [
    ...rows,
    { id: `${id} from ${next}`, label: `${items.length - next} more`, children: () => paged(id, items, rowsOf, next) },
  ];
}

export function problemsRow(problems: Problem[]): Row {
  const rowOf = ({ path, message, fix }: Problem, index: number): Row => ({
    id: `problem ${index}`,
    label: oneLine(message),
    description: oneLine(path),
    tooltip: [path, message, fix].map(oneLine).join("\n"),
    command: "contextRing.doctor",
  });
  return {
    id: "problems",
    label: `${plural(problems.length, "problem")} may affect the figures`,
    icon: "warning",
    color: "list.warningForeground",
    expanded: true,
    children: () => problems.map(rowOf),
  };
}

export const unreadRow = (count: number): Row => ({
  id: "unread",
  label: `${count} not read yet`,
  description: "Rescan",
  icon: "refresh",
  tooltip: `${plural(count, "transcript")} not read yet, so sessions may be missing. Click to rescan.`,
  command: "contextRing._rescanNow",
});
