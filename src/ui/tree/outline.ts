import type { PlacedSession } from "../../model/places";
import { byLongestWait, byRecency, needsUser, urgency } from "../../model/relevance";
import { oneLine, plural } from "../../model/text";
import { DAY, isoTime } from "../../model/time";
import { projectNamer, projectsOf } from "../project-names";
import { isUnseen } from "../session-actions";
import { isCurrent, isStarting, type Snapshot, unreadCount, visibleProblems } from "../snapshot";
import { detailRows, paged, problemsRow, type Row, type RowContext, sessionRow, unreadRow } from "./rows";

const RECENT_MS = 7 * DAY;

export interface Outline {
  rows: Row[];
  /** Shown above the rows. */
  message: string | undefined;
  needingUser: number;
  hasUnseen: boolean;
}

/** By recency, working sessions would swap places under the pointer at every turn. */
const bySteadyUrgency = (a: PlacedSession, b: PlacedSession) =>
  urgency(b) - urgency(a) ||
  byLongestWait(a, b) ||
  Number(b.inWorkspace) - Number(a.inWorkspace) ||
  (a.activity === "working" && b.activity === "working" ? a.key.localeCompare(b.key) : byRecency(a, b));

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
      label: context.nameProject(project),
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
  const tried = (snapshot.status?.triedFolders ?? []).map(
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
      { id: "places", label: "Looked in", expanded: true, children: () => tried },
      action("Set agent folders…", "gear", "_openFolderSettings"),
      action("Rescan transcripts", "refresh", "rescan"),
      action("Run Doctor", "pulse", "doctor"),
    ],
  };
}

/** Problems, then live sessions, then recent ones by project, then the rest behind one row. */
export function outlineOf(snapshot: Snapshot, { pinnedKey, now }: Omit<RowContext, "nameProject">): Outline {
  const context = { pinnedKey, now, nameProject: projectNamer(projectsOf(snapshot.sessions.values())) };
  const workspaceOnly = snapshot.hasWorkspace && snapshot.status?.settings["tree.workspaceOnly"];
  const recentSince = isoTime(context.now - RECENT_MS);
  const [current, recent, older]: [PlacedSession[], PlacedSession[], PlacedSession[]] = [[], [], []];
  for (const session of snapshot.sessions.values()) {
    if (workspaceOnly && !session.inWorkspace) continue;
    (isCurrent(session) ? current : (session.lastActivityAt ?? "") >= recentSince ? recent : older).push(session);
  }

  const rows = [
    ...paged("live", current.sort(bySteadyUrgency), (session) => [
      sessionRow(session, context),
      ...detailRows(session, now),
    ]),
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
    needingUser: current.filter(needsUser).length,
    hasUnseen: current.some(isUnseen),
  };
}
