import { byRecency, type PlacedSession, urgency } from "../../model/relevance";
import { oneLine, plural } from "../../model/text";
import { DAY, isoTime } from "../../model/time";
import { folderName } from "../describe";
import { isCurrent, isStarting, type Snapshot, unreadCount, visibleProblems } from "../snapshot";
import { problemsRow, type Row, type RowContext, sessionRow, unreadRow } from "./rows";

const RECENT_MS = 7 * DAY;
const PAGE = 100;

export interface Outline {
  rows: Row[];
  /** Shown above the rows. */
  message: string | undefined;
  waiting: number;
}

/** By recency, working sessions would swap places under the pointer at every turn. */
const bySteadyUrgency = (a: PlacedSession, b: PlacedSession) =>
  urgency(b) - urgency(a) ||
  Number(b.inWorkspace) - Number(a.inWorkspace) ||
  (a.activity === "working" ? a.key.localeCompare(b.key) : byRecency(a, b));

/** Rows are built only when their parent is opened, and a page at a time. */
function paged<Item>(id: string, items: Item[], rowOf: (item: Item) => Row, from = 0): Row[] {
  const rows = items.slice(from, from + PAGE).map(rowOf);
  const next = from + PAGE;
  if (next >= items.length) return rows;
  return [
    ...rows,
    { id: `${id} from ${next}`, label: `${items.length - next} more`, children: () => paged(id, items, rowOf, next) },
  ];
}

function projectRows(section: "recent" | "older", sessions: PlacedSession[], context: RowContext): Row[] {
  const projects = new Map<string | null, { newest: PlacedSession; members: PlacedSession[]; isOurs: boolean }>();
  for (const session of sessions) {
    const project = projects.get(session.project) ?? { newest: session, members: [], isOurs: false };
    if (project.members.push(session) === 1) projects.set(session.project, project);
    if (byRecency(session, project.newest) < 0) project.newest = session;
    project.isOurs ||= session.inWorkspace;
  }
  const ordered = [...projects.values()].sort(
    (a, b) => Number(b.isOurs) - Number(a.isOurs) || byRecency(a.newest, b.newest),
  );
  return paged(section, ordered, ({ newest: { project }, members, isOurs }) => {
    const id = `${section} in ${project}`;
    return {
      id,
      label: folderName(project),
      description: [plural(members.length, "session"), isOurs && "this workspace"].filter(Boolean).join(" · "),
      icon: isOurs ? "root-folder" : "folder",
      tooltip: oneLine(project ?? "These sessions record no folder."),
      expanded: isOurs || ordered.length === 1,
      children: () => paged(id, members.sort(byRecency), (session) => sessionRow(session, context)),
    };
  });
}

function nothingToShow(snapshot: Snapshot): Pick<Outline, "rows" | "message"> {
  if (snapshot.isRestarting) return { rows: [], message: "The indexer stopped and is being restarted." };
  if (isStarting(snapshot)) return { rows: [], message: "Reading transcripts…" };
  if (snapshot.sessions.size === 0 && unreadCount(snapshot) > 0) return { rows: [], message: undefined };
  const action = (label: string, icon: string, name: string): Row => ({
    id: name,
    label,
    icon,
    command: `contextRing.${name}`,
  });
  if (snapshot.sessions.size > 0) {
    return {
      rows: [action("Show all workspaces", "filter-filled", "showAllWorkspaces")],
      message: "No sessions in this workspace.",
    };
  }
  const places = (snapshot.status?.places ?? []).map(
    ({ agentName, path, found }, index): Row => ({
      id: `place ${index}`,
      label: oneLine(path),
      description: `${found ? "no sessions read" : "not there"} · ${agentName}`,
      icon: "folder",
    }),
  );
  return {
    message: "No sessions found. Start an agent, or name the folder that yours writes to.",
    rows: [
      { id: "places", label: "Looked in", expanded: true, children: () => places },
      action("Set agent folders…", "gear", "_openFolderSettings"),
      action("Rescan transcripts", "refresh", "rescan"),
      action("Run Doctor", "pulse", "doctor"),
    ],
  };
}

/** Problems, then live sessions, then recent ones by project, then the rest behind one row. */
export function outlineOf(snapshot: Snapshot, context: RowContext): Outline {
  const workspaceOnly = snapshot.hasWorkspace && snapshot.status?.settings["tree.workspaceOnly"];
  const recentSince = isoTime(context.now - RECENT_MS);
  const [current, recent, older]: [PlacedSession[], PlacedSession[], PlacedSession[]] = [[], [], []];
  for (const session of snapshot.sessions.values()) {
    if (workspaceOnly && !session.inWorkspace) continue;
    (isCurrent(session) ? current : (session.lastActivityAt ?? "") >= recentSince ? recent : older).push(session);
  }

  const rows = [
    ...paged("live", current.sort(bySteadyUrgency), (session) => sessionRow(session, context, true)),
    ...projectRows("recent", recent, context),
  ];
  if (older.length > 0) {
    const children = () => projectRows("older", older, context);
    rows.push({ id: "older", label: "Older", description: plural(older.length, "session"), icon: "history", children });
  }
  const body = rows.length > 0 ? { rows, message: undefined } : nothingToShow(snapshot);
  const [problems, unread] = [visibleProblems(snapshot), unreadCount(snapshot)];
  return {
    rows: [
      ...(problems.length > 0 ? [problemsRow(problems)] : []),
      ...(unread > 0 ? [unreadRow(unread)] : []),
      ...body.rows,
    ],
    message: body.message,
    waiting: current.filter(({ activity }) => activity === "waiting").length,
  };
}
