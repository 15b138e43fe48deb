import { type Pressure, pressureOf } from "../../model/forecast";
import { byRelevance, type PlacedSession } from "../../model/relevance";
import { plural, truncate } from "../../model/text";
import { costText } from "../../model/usage-words";
import { figure, marks, stateAndMarks, titleOf } from "../../model/words";
import { folderName, sessionTooltip, spoken } from "../describe";
import { asMarkdown } from "../escape";
import { ringIcon } from "../icons";
import { isCurrent, isStarting, type Snapshot, unreadCount, visibleProblems } from "../snapshot";

const OTHERS_LISTED = 8;
const LINKS = { rescan: "Rescan", goToSession: "Go to session", showUsage: "Usage", doctor: "Doctor" };
export const TOOLTIP_COMMANDS = [...Object.keys(LINKS), "showTimeline", "showLog"].map((name) => `contextRing.${name}`);

export interface RingView {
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
}

const RESTARTING: RingView = {
  text: "$(warning) restarting",
  pressure: null,
  tooltip:
    "The indexer stopped and is being restarted, so there is no figure to show.\n\n[Show log](command:contextRing.showLog)",
  spoken: "Context Ring: the indexer is restarting",
};

/** In one pass, since there may be ten thousand. */
function choose(snapshot: Snapshot, { pinnedKey, activeTerminalKey }: RingFocus) {
  const { hasWorkspace } = snapshot;
  const current: PlacedSession[] = [];
  let best: PlacedSession | undefined;
  for (const session of snapshot.sessions.values()) {
    if (isCurrent(session)) current.push(session);
    const isOurs = session.inWorkspace || !hasWorkspace;
    if (isOurs && (!best || byRelevance(session, best) < 0)) best = session;
  }
  const shown = snapshot.sessions.get(pinnedKey ?? "") ?? snapshot.sessions.get(activeTerminalKey ?? "") ?? best;
  return { shown, others: current.filter((session) => session !== shown).sort(byRelevance) };
}

function headline(session: PlacedSession, isPinned: boolean): (string | false | null)[] {
  return [
    `$(${ringIcon(session.context)})`,
    figure(session.context),
    session.activity === "waiting" && "waiting",
    session.liveness === "dead" && "ended",
    ...marks(session),
    isPinned && "$(pinned)",
  ];
}

function listOthers(others: PlacedSession[]): string {
  const lines = others.slice(0, OTHERS_LISTED).map((session) => {
    const parts = [
      figure(session.context),
      truncate(titleOf(session), 40),
      folderName(session.project),
      stateAndMarks(session),
    ];
    return asMarkdown(parts.filter(Boolean).join(" · "));
  });
  const more = others.length > OTHERS_LISTED ? [`and ${others.length - OTHERS_LISTED} more`] : [];
  return ["**Also live**", ...lines, ...more].join("  \n");
}

function links(shown: PlacedSession | undefined): string {
  // An apostrophe or bracket in the key would end the link.
  const key = encodeURIComponent(JSON.stringify([shown?.key])).replace(
    /[()']/g,
    (mark) => `%${mark.charCodeAt(0).toString(16)}`,
  );
  const timeline = shown?.transcript ? [`[Timeline](command:contextRing.showTimeline?${key})`] : [];
  return [...timeline, ...Object.entries(LINKS).map(([name, text]) => `[${text}](command:contextRing.${name})`)].join(
    " · ",
  );
}

export function ringView(snapshot: Snapshot, focus: RingFocus, now: number): RingView {
  if (snapshot.isRestarting) return RESTARTING;
  const { shown, others } = choose(snapshot, focus);
  const waiting = others.filter(({ activity }) => activity === "waiting").length;
  const problems = visibleProblems(snapshot).length;
  const unread = unreadCount(snapshot) > 0 && `${plural(unreadCount(snapshot), "transcript")} not read yet.`;
  const today = snapshot.status?.costToday;
  const nothing = isStarting(snapshot) ? "Reading transcripts…" : !unread && "No agent session in this workspace.";

  const text = [
    ...(shown
      ? headline(shown, shown.key === focus.pinnedKey)
      : [isStarting(snapshot) ? "$(loading~spin)" : "$(context-ring-none)"]),
    others.length > 0 && `+${others.length}`,
    waiting > 0 && "$(bell-dot)",
    (problems > 0 || unread) && "$(warning)",
  ];
  const tooltip = [
    shown ? sessionTooltip(shown, now) : nothing,
    others.length > 0 && listOthers(others),
    today && `**Today** ${asMarkdown(costText(today))}`,
    problems > 0 && `**${plural(problems, "problem")}** may affect the figures. Doctor says what to do.`,
    unread,
    links(shown),
  ];
  const said = [
    shown ? spoken(shown, now) : nothing,
    others.length > 0 && `${plural(others.length, "other live session")}, ${waiting} waiting`,
    problems > 0 && plural(problems, "problem"),
    unread,
  ];
  return {
    text: text.filter(Boolean).join(" "),
    pressure: shown?.live ? pressureOf(shown) : null,
    tooltip: tooltip.filter(Boolean).join("\n\n---\n\n"),
    spoken: `Context Ring: ${said.filter(Boolean).join("; ")}`,
  };
}
