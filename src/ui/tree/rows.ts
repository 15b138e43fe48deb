import { type AccountLimit, limitLabel, limitSentence, resetText } from "../../model/plan-limits";
import type { Problem } from "../../model/problem";
import type { Session } from "../../model/session";
import { oneLine, plural } from "../../model/text";
import { ago } from "../../model/words";

const PAGE = 100;

export interface Row {
  /** Stable across updates, which is what keeps selection and expansion. A session's is its key. */
  id: string;
  label: string;
  /** Draws the label in bold on a background of its own, which stands out in every theme. */
  isLoud?: boolean;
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

/** A marker's colour also tints its row, so only a wait has a bright one. */
export const MARKERS = {
  waiting: { badge: "!", tooltip: "Waiting for you", color: "list.warningForeground" },
  stale: { badge: "S", tooltip: "Stale", color: "disabledForeground" },
  unknown: { badge: "?", tooltip: "Liveness unknown", color: undefined },
};
export type Marker = keyof typeof MARKERS;

/** It is no parent of the rows below it, so it cannot fold them away, and a row that changes state stays selected. */
export const headingRow = (text: string, count?: number): Row => ({
  id: `heading ${text}`,
  label: text.toUpperCase(),
  description: count === undefined ? "" : String(count),
  spoken: count === undefined ? text : `${text}, ${plural(count, "session")}`,
  tooltip: text,
});

export const limitRow = (limit: AccountLimit, now: number): Row => ({
  id: `limit ${limit.home} ${limit.name}`,
  label: limitLabel(limit),
  description: oneLine([resetText(limit, now), limit.name].filter(Boolean).join(" · ")),
  icon: "dashboard",
  color: limit.usedPercent >= 100 ? "list.errorForeground" : "list.warningForeground",
  tooltip: `${limitSentence(limit, now)}, reported ${ago(limit.reportedAt, now)} in ${limit.home}`,
  command: "contextRing.showUsage",
});

export const resumeAllRow = (count: number): Row => ({
  id: "resume all",
  label: "Resume all",
  description: `${count} were cut off together`,
  icon: "run-all",
  color: "textLink.foreground",
  command: "contextRing.resumeAll",
});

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

export const progressRow = (label: string, index: number): Row => ({ id: `progress ${index}`, label, icon: "remote" });

export const unreadRow = (count: number): Row => ({
  id: "unread",
  label: `${count} not read yet`,
  description: "Rescan",
  icon: "refresh",
  tooltip: `${plural(count, "transcript")} not read yet, so sessions may be missing. Click to rescan.`,
  command: "contextRing._rescanNow",
});
