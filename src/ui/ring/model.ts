import { type Pressure, pressureOf } from "../../model/forecast";
import { isLocal } from "../../model/hosts";
import type { PlacedSession } from "../../model/places";
import { limitLabel, limitSentence, limitsRunningOut } from "../../model/plan-limits";
import { byRelevance, isCurrent, isWaiting, needsUser, urgency } from "../../model/relevance";
import { plural, truncate } from "../../model/text";
import { costText } from "../../model/usage-words";
import { figure, fullness, marks, needYou, staleMark, stateWord, titleOf } from "../../model/words";
import { sessionTooltip, spoken } from "../describe";
import { asMarkdown, commandLink } from "../escape";
import { ringIcon } from "../icons";
import { type NameProject, projectNamer, projectsOf, whereText } from "../project-names";
import { isStarting, type Snapshot, unreadCount, visibleProblems } from "../snapshot";

const OTHERS_LISTED = 5;
const LINKS = { rescan: "Rescan", goToSession: "Go to session", showUsage: "Usage", doctor: "Doctor" };
export const TOOLTIP_COMMANDS = [...Object.keys(LINKS), "showSession", "showLog"].map((name) => `contextRing.${name}`);

export interface RingView {
  /** Of the session on show. */
  key?: string | undefined;
  /** Holds no outside text. */
  text: string;
  pressure: Pressure | null;
  tooltip: string;
  spoken: string;
}

/** What the user has pointed the ring at. */
export interface RingFocus {
  pinnedKey: string | undefined;
  activeTerminalKey: string | undefined;
  /** The ring stays on the session that it showed last, until another outranks it. */
  lastKey: string | undefined;
}

const RESTARTING: RingView = {
  text: "$(warning) restarting",
  pressure: null,
  tooltip:
    "The indexer stopped and is being restarted, so there is no figure to show.\n\n[Show log](command:contextRing.showLog)",
  spoken: "Context Ring: the indexer is restarting",
};

/** In one pass, since there may be ten thousand. */
function choose(snapshot: Snapshot, { pinnedKey, activeTerminalKey, lastKey }: RingFocus) {
  const { hasWorkspace } = snapshot;
  const current: PlacedSession[] = [];
  let best: PlacedSession | undefined;
  // No window has another host's folder open, so what is in play there may be on every ring.
  const isOurs = (session: PlacedSession) =>
    session.inWorkspace || !hasWorkspace || (!isLocal(session) && isCurrent(session));
  for (const session of snapshot.sessions.values()) {
    if (isCurrent(session)) current.push(session);
    if (isOurs(session) && (!best || byRelevance(session, best) < 0)) best = session;
  }
  const last = snapshot.sessions.get(lastKey ?? "");
  if (best && last?.live && isOurs(last) && urgency(last) === urgency(best) && !isWaiting(last)) best = last;
  const shown = snapshot.sessions.get(pinnedKey ?? "") ?? snapshot.sessions.get(activeTerminalKey ?? "") ?? best;
  return { shown, others: current.filter((session) => session !== shown).sort(byRelevance) };
}

function headline(session: PlacedSession, isPinned: boolean): (string | false | null)[] {
  const { context } = session;
  const stale = staleMark(session);
  const hasNews =
    session.activity === "waiting" ||
    session.unheardSince !== null ||
    needsUser(session) ||
    session.liveness === "dead";
  const state = [...(hasNews ? [stateWord(session)] : []), ...marks(session).filter((mark) => mark !== stale)].join(
    ", ",
  );
  const fill = [state ? fullness(context) : figure(context), stale].filter(Boolean).join(" ");
  return [
    `$(${ringIcon(context)})`,
    [fill, state].filter(Boolean).join(" · "),
    session.host && `$(remote) ${session.host}`,
    isPinned && "$(pinned)",
  ];
}

function listOthers(others: PlacedSession[], nameProject: NameProject): string {
  const rows = others.slice(0, OTHERS_LISTED).map((session) => {
    const cells = [
      session.stalled ? "stalled" : stateWord(session),
      truncate(titleOf(session), 30),
      truncate(whereText(session, nameProject), 16),
      [figure(session.context), session.stale && "stale"].filter(Boolean).join(" "),
    ];
    return `|${cells.map(asMarkdown).join("&emsp;|")}|`;
  });
  const more = others.length > OTHERS_LISTED ? [`||and ${others.length - OTHERS_LISTED} more|||`] : [];
  return ["|||||", "|:-|:-|:-|-:|", ...rows, ...more].join("\n");
}

function links(shown: PlacedSession | undefined): string {
  const page = shown?.transcript ? [commandLink("What is in it", "showSession", shown.key)] : [];
  return [...page, ...Object.entries(LINKS).map(([name, text]) => commandLink(text, name))].join(" · ");
}

export function ringView(snapshot: Snapshot, focus: RingFocus, now: number): RingView {
  if (snapshot.isRestarting) return RESTARTING;
  const { shown, others } = choose(snapshot, focus);
  const othersLive = others.filter(({ live, unverified }) => live || unverified).length;
  // With the session on show, so that the count is the badge's.
  const needing = others.some(needsUser) ? [...others, shown ?? []].flat().filter(needsUser).length : 0;
  const limits = limitsRunningOut(snapshot.sessions.values(), now);
  const limitLines = limits.map((limit) => limitSentence(limit, now));
  const problems = visibleProblems(snapshot).length;
  const unread = unreadCount(snapshot) > 0 && `${plural(unreadCount(snapshot), "transcript")} not read yet.`;
  const today = snapshot.status?.costToday;
  const nothing = isStarting(snapshot) ? "Reading transcripts…" : !unread && "No agent session in this workspace.";

  const text = [
    ...(shown
      ? headline(shown, shown.key === focus.pinnedKey)
      : [isStarting(snapshot) ? "$(loading~spin)" : "$(context-ring-none)"]),
    othersLive > 0 && `+${othersLive}`,
    needing > 0 && `\u2002$(bell-dot) ${needYou(needing)}`,
    limits[0] && `\u2002$(dashboard) ${limitLabel(limits[0])}`,
    (problems > 0 || unread) && "$(warning)",
  ];
  const tooltip = [
    shown ? sessionTooltip(shown, now) : nothing,
    others.length > 0 && listOthers(others, projectNamer(projectsOf([...others, ...(shown ? [shown] : [])]))),
    limitLines.map(asMarkdown).join("  \n"),
    today && `**Today** ${asMarkdown(costText(today))}`,
    problems > 0 && `**${plural(problems, "problem")}** may affect the figures. Doctor says what to do.`,
    unread,
    links(shown),
  ];
  const said = [
    shown ? spoken(shown, now) : nothing,
    othersLive > 0 && plural(othersLive, "other live session"),
    needing > 0 && needYou(needing),
    ...limitLines,
    problems > 0 && plural(problems, "problem"),
    unread,
  ];
  return {
    key: shown?.key,
    text: text.filter(Boolean).join(" "),
    pressure: shown?.live ? pressureOf(shown) : null,
    tooltip: tooltip.filter(Boolean).join("\n\n---\n\n"),
    spoken: `Context Ring: ${said.filter(Boolean).join("; ")}`,
  };
}
