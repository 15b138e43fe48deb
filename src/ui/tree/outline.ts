import { onHost } from "../../model/hosts";
import type { PlacedSession } from "../../model/places";
import { limitsRunningOut } from "../../model/plan-limits";
import {
  byLongestWait,
  byRecency,
  bySteadyRecency,
  cutOffTogether,
  isCurrent,
  needsUser,
  standingOf,
  urgency,
} from "../../model/relevance";
import { oneLine, plural } from "../../model/text";
import { DAY, isoTime } from "../../model/time";
import { HEADINGS } from "../../model/words";
import { projectNamer, projectsOf } from "../project-names";
import { isStarting, type Snapshot, unreadCount, visibleProblems } from "../snapshot";
import { rowId } from "./row-ids";
import { headingRow, limitRow, paged, problemsRow, progressRow, type Row, resumeAllRow, unreadRow } from "./rows";
import { entryRows, type RowContext, singleRow, wantLine } from "./session-rows";

const RECENT_MS = 7 * DAY;
const MANY_JOBS = 3;

type Group = [PlacedSession, ...PlacedSession[]];
type RowsOf = (session: PlacedSession, context: RowContext) => Row | Row[];

export interface Outline {
  rows: Row[];
  /** Shown above the rows. */
  message: string | undefined;
  needingUser: number;
  canResumeAll: boolean;
}

const bySteadyUrgency = (a: PlacedSession, b: PlacedSession) =>
  urgency(b) - urgency(a) ||
  byLongestWait(a, b) ||
  Number(b.inWorkspace) - Number(a.inWorkspace) ||
  bySteadyRecency(a, b);

function groupBy<Key>(sessions: PlacedSession[], keyOf: (session: PlacedSession) => Key): Map<Key, Group> {
  const groups = new Map<Key, Group>();
  for (const session of sessions) {
    const key = keyOf(session);
    if (!groups.get(key)?.push(session)) groups.set(key, [session]);
  }
  return groups;
}

const folderOf = ({ host, cwd }: PlacedSession) => onHost(host, cwd ?? "");

/** Many jobs of one folder become one group, in the place of the first. Every other session is a group of its own. */
function foldJobs(sessions: PlacedSession[]): Group[] {
  const mayFold = (session: PlacedSession) => session.surface === "job" && session.activity !== "waiting";
  const byFolder = groupBy(sessions.filter(mayFold), folderOf);
  return sessions.flatMap((session): Group[] => {
    const jobs = mayFold(session) ? byFolder.get(folderOf(session)) : undefined;
    if (!jobs || jobs.length < MANY_JOBS) return [[session]];
    return jobs[0] === session ? [jobs] : [];
  });
}

function listRows(id: string, sessions: PlacedSession[], context: RowContext, rowsOf: RowsOf): Row[] {
  return paged(id, foldJobs(sessions), (group) => {
    const [first] = group;
    if (group.length === 1) return rowsOf(first, context);
    const foldId = `${id} jobs in ${folderOf(first)}`;
    const fold: Row = {
      id: foldId,
      label: `${group.length} jobs in ${context.nameProject(first.project)}`,
      description: [...new Set(group.map(({ agentName }) => agentName))].join(", "),
      icon: "layers",
      children: () => paged(foldId, group, (job) => rowsOf(job, context)),
    };
    if (!first.attention) return fold;
    const reason = { ...wantLine(first.attention, context.now), id: `${foldId} want`, children: fold.children };
    const keys = group.map(({ key }) => key);
    return [{ ...fold, id: rowId("jobs", keys), traits: "unseen", children: undefined }, reason];
  });
}

/** Under a heading for each state, the most urgent first. */
function currentRows(sessions: PlacedSession[], context: RowContext, cutOff: PlacedSession[]): Row[] {
  const sections = groupBy(sessions.sort(bySteadyUrgency), (session) => HEADINGS[standingOf(session)]);
  const died = cutOff.find(({ attention }) => attention?.kind === "died");
  return [...sections].flatMap(([heading, members]) => [
    headingRow(heading, members.length),
    ...listRows(heading, members, context, entryRows),
    ...(died && members.includes(died) ? [resumeAllRow(cutOff.length)] : []),
  ]);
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
      label: context.nameProject(project),
      description: [plural(members.length, "session"), isOurs && "this workspace"].filter(Boolean).join(" · "),
      icon: isOurs ? "root-folder" : "folder",
      tooltip: oneLine(project ?? "These sessions record no folder."),
      expanded: isOurs || ordered.length === 1,
      children: () => listRows(id, members.sort(byRecency), context, singleRow),
    };
  });
}

function nothingToShow(snapshot: Snapshot): Pick<Outline, "rows" | "message"> {
  if (snapshot.isRestarting) return { rows: [], message: "The indexer stopped and is being restarted." };
  if (isStarting(snapshot)) return { rows: [], message: "Reading transcripts…" };
  if (snapshot.sessions.size === 0 && (unreadCount(snapshot) > 0 || snapshot.status?.hostProgress?.length))
    return { rows: [], message: undefined };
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

/** Problems and plan limits, then the sessions in play, then recent ones by project, then the rest behind one row. */
export function outlineOf(snapshot: Snapshot, { pinnedKey, now }: Omit<RowContext, "nameProject">): Outline {
  const context = { pinnedKey, now, nameProject: projectNamer(projectsOf(snapshot.sessions.values())) };
  const workspaceOnly = snapshot.hasWorkspace && snapshot.status?.settings["tree.workspaceOnly"];
  const recentSince = isoTime(context.now - RECENT_MS);
  const [current, recent, older]: [PlacedSession[], PlacedSession[], PlacedSession[]] = [[], [], []];
  for (const session of snapshot.sessions.values()) {
    if (workspaceOnly && !session.inWorkspace) continue;
    (isCurrent(session) ? current : (session.lastActivityAt ?? "") >= recentSince ? recent : older).push(session);
  }

  const cutOff = cutOffTogether([...snapshot.sessions.values()]);
  const together = cutOff.length > 1 ? cutOff : [];
  const isResumeAllQuiet = together.length > 0 && !together.some(({ attention }) => attention?.kind === "died");
  const rows = [
    ...currentRows(current, context, together),
    ...(current.length > 0 && recent.length + older.length > 0 ? [headingRow(HEADINGS.ended)] : []),
    ...(isResumeAllQuiet ? [resumeAllRow(together.length)] : []),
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
      ...(snapshot.status?.hostProgress ?? []).map(progressRow),
      ...limitsRunningOut(snapshot.sessions.values(), now).map((limit) => limitRow(limit, now)),
      ...body.rows,
    ],
    message: body.message,
    needingUser: current.filter(needsUser).length,
    canResumeAll: cutOff.length > 0,
  };
}
