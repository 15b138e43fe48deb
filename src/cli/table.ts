// The table of sessions, for `sessions`, `inbox` and `top`.
import path from "node:path";
import { collisionsOf, overlapText } from "../model/change-words";
import { pressureOf } from "../model/forecast";
import { isWaiting, mayStillBeWaiting, type Standing, standingOf } from "../model/relevance";
import type { Session } from "../model/session";
import { shortId } from "../model/text";
import {
  ago,
  doingText,
  figure,
  hedged,
  marks,
  shortCount,
  stateAndMarks,
  stateWord,
  titleOf,
  wantText,
} from "../model/words";
import { type Column, type Paint, type Row, tableText } from "./layout";
import { colours, terminalWidth } from "./output";

export const SESSION_COLUMNS: Column[] = [
  { heading: "FILL", isRightAligned: true },
  { heading: "TOKENS", isRightAligned: true, rank: 2 },
  { heading: "COMPACTS", rank: 1 },
  { heading: "STATE" },
  { heading: "ACTIVE", rank: 3 },
  { heading: "AGENT", rank: 4 },
  { heading: "ID" },
  { heading: "HOST", isOptional: true, least: 8, most: 20 },
  { heading: "PROJECT", rank: 5, least: 10, most: 24 },
  { heading: "TITLE", least: 20 },
];

const STANDING_PAINTS: Partial<Record<Standing, Paint>> = {
  waiting: colours.yellow,
  dialog: colours.yellow,
  stopped: colours.red,
  stalled: colours.yellow,
  unheard: colours.dim,
  finished: colours.green,
  working: colours.cyan,
  ended: colours.dim,
};

export const paintOf = (session: Session): Paint => STANDING_PAINTS[standingOf(session)] ?? String;

function fillPaintOf(session: Session): Paint {
  if (!session.live || session.unheardSince) return colours.dim;
  const pressure = pressureOf(session);
  return pressure ? { error: colours.red, warning: colours.yellow }[pressure] : String;
}

const detailOf = (session: Session, now: number) =>
  session.attention ? wantText(session.attention, now) : doingText(session, now);

/** A terminal has room for one word of the state, so the rest is here. Doubts come first, where nothing cuts them. */
function noteOf(session: Session, now: number): string {
  const { live, liveness, attention, activityDetail } = session;
  const isDetailNews = live && !attention && activityDetail !== stateWord(session) && !session.sleepsUntil;
  const details = [...collisionsOf(session).slice(0, 1).map(overlapText), detailOf(session, now)];
  return [
    ...marks(session),
    mayStillBeWaiting(session) && "may still be waiting",
    live && liveness === "unknown" && "liveness unknown",
    isDetailNews && activityDetail,
    ...(isWaiting(session) ? details.reverse() : details),
  ]
    .filter(Boolean)
    .join(" · ");
}

/** The session's row, and those of its live subagents. */
export function sessionRows(session: Session, now: number, isTerminal: boolean, depth = 0): Row[] {
  const { context, forecast, lastActivityAt } = session;
  // A percent carries the mark, where there is one.
  const mark = context.estimate && context.percent === null ? "~" : "";
  const tokens =
    context.tokens === null ? "-" : mark + [context.tokens, context.window ?? []].flat().map(shortCount).join("/");
  // A terminal may have no room for the column of tokens.
  const fill = context.percent === null ? (isTerminal ? tokens : "-") : (figure(context) ?? "-");
  const cells = [
    { text: fill, paint: fillPaintOf(session) },
    tokens,
    session.live && forecast ? hedged(context, `in ${shortCount(forecast.tokensLeft)}`) : "-",
    { text: isTerminal ? stateWord(session) : stateAndMarks(session), paint: paintOf(session) },
    lastActivityAt ? ago(lastActivityAt, now) : "-",
    session.agent,
    { text: shortId(session.id), paint: colours.dim },
    session.host ?? "",
    path.basename(session.cwd ?? ""),
    { text: titleOf(session), indent: depth > 0 ? `${"  ".repeat(depth - 1)}└ ` : "" },
  ];
  const note = isTerminal
    ? { text: noteOf(session, now), paint: session.attention ? paintOf(session) : colours.dim }
    : { text: detailOf(session, now) ?? "", indent: "  ".repeat(depth + 1) };
  const subagents = session.subagents.filter((subagent) => subagent.live);
  return [{ cells, note }, ...subagents.flatMap((subagent) => sessionRows(subagent, now, isTerminal, depth + 1))];
}

export function sessionTable(sessions: Session[], now: number): string {
  const width = terminalWidth();
  const rows = sessions.flatMap((session) => sessionRows(session, now, width !== undefined));
  return tableText(SESSION_COLUMNS, rows, width);
}
