import { pressureOf } from "../../model/forecast";
import type { Problem } from "../../model/problem";
import type { PlacedSession } from "../../model/relevance";
import type { Session } from "../../model/session";
import { oneLine, plural, truncate } from "../../model/text";
import { ago, figure, marks, state, titleOf } from "../../model/words";
import { folderName, spoken } from "../describe";
import { ringIcon } from "../icons";
import { canResume } from "../session-actions";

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
  working: { badge: "▸", tooltip: "Working", color: undefined },
  unknown: { badge: "?", tooltip: "Liveness unknown", color: undefined },
};
export type Marker = keyof typeof MARKERS;

function markerOf(session: Session): Marker | undefined {
  if (session.stale) return "stale";
  if (session.stalled || session.unverified) return "stalled";
  if (session.activity === "waiting") return "waiting";
  if (session.liveness === "unknown") return "unknown";
  return session.activity === "working" ? "working" : undefined;
}

function colorOf(session: Session): string | undefined {
  if (session.liveness === "dead") return "disabledForeground";
  const pressure = pressureOf(session);
  if (pressure) return pressure === "error" ? "charts.red" : "charts.yellow";
  return session.live && !session.stale && session.context.percent !== null ? "charts.blue" : undefined;
}

export interface RowContext {
  pinnedKey: string | undefined;
  now: number;
}

/** The figure and any doubt about it lead the label, because a narrow sidebar cuts from the right. */
export function sessionRow(session: Session | PlacedSession, context: RowContext, showProject = false): Row {
  const isMain = "project" in session;
  const isPinned = session.key === context.pinnedKey;
  const details = [
    state(session),
    session.lastActivityAt && ago(session.lastActivityAt, context.now),
    isMain && session.agentName,
    isMain && showProject && folderName(session.project),
    isPinned && "pinned",
    session.protected && "protected",
  ];
  const traits = [
    "session",
    session.transcript && "transcript",
    isMain && session.live && "live",
    isMain && canResume(session) && "resumable",
    isMain && (isPinned ? "pinned" : "unpinned"),
    isMain && (session.protected ? "protected" : session.liveness !== "dead" && "unprotected"),
  ];
  return {
    id: session.key,
    label: [figure(session.context), ...marks(session).map((mark) => `${mark} ·`), truncate(titleOf(session), 48)]
      .filter(Boolean)
      .join("\u2002"),
    description: details.filter(Boolean).join(" · "),
    icon: ringIcon(session.context),
    color: colorOf(session),
    spoken: spoken(session, context.now),
    command: isMain && session.live ? "contextRing.jump" : undefined,
    traits: traits.filter(Boolean).join(" "),
    marker: markerOf(session),
    session,
    children:
      session.subagents.length > 0
        ? () => session.subagents.map((subagent) => sessionRow(subagent, context))
        : undefined,
  };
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
