// A session in words, for tooltips and screen readers.
import os from "node:os";
import { overlapText } from "../model/change-words";
import { pressureOf } from "../model/forecast";
import { folderText } from "../model/hosts";
import type { Session, WindowSource } from "../model/session";
import { plural } from "../model/text";
import { costText } from "../model/usage-words";
import {
  agentText,
  ago,
  doingText,
  duration,
  fullCount,
  fullness,
  hedged,
  shortCount,
  state,
  stateAndMarks,
  timeLeft,
  titleOf,
  wantText,
} from "../model/words";
import { asMarkdown } from "./escape";

const OVERLAPS_SHOWN = 3;

const SOURCES: Record<WindowSource, string> = {
  setting: "from your contextWindows setting",
  agent: "as the agent reported it",
  "agent-settings": "from the agent's settings",
  model: "from the model table",
  guess: "a guess",
};

/**
 * The top of its frame is a full window, where the window is known.
 * An image in a tooltip cannot take the theme's colours, so these are ones that read on light and dark.
 */
export function sparkline(history: number[], window: number | null): string {
  const [width, height] = [160, 20];
  const top = Math.max(window ?? 0, ...history);
  const points = history
    .map((tokens, index) =>
      [(width * index) / (history.length - 1), height - ((height - 1) * tokens) / top].map((part) => part.toFixed(1)),
    )
    .join(" ");
  const svg =
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}">` +
    `<rect width="${width}" height="${height}" fill="#888" opacity="${window ? 0.15 : 0}"/>` +
    `<polygon points="0,${height} ${points} ${width},${height}" fill="#3794ff" opacity=".25"/>` +
    `<polyline points="${points}" fill="none" stroke="#3794ff" stroke-width="1.5"/></svg>`;
  return `![Fill over the last ${history.length} turns](data:image/svg+xml;base64,${btoa(svg)})`;
}

export function spoken(session: Session, now: number): string {
  const fill = fullness(session.context)?.replace("~", "about ");
  const age = session.lastActivityAt && `active ${ago(session.lastActivityAt, now)}`;
  const want = session.attention ? wantText(session.attention, now) : doingText(session, now);
  return [
    titleOf(session),
    fill ? `context ${fill}` : "no figure yet",
    session.live && session.forecast && pressureOf(session) && hedged(session.context, "close to compaction"),
    stateAndMarks(session),
    want,
    agentText(session),
    age,
  ]
    .filter(Boolean)
    .join(", ");
}

export function forecastText({ context, forecast, live, unheardSince }: Session): string | null {
  if (!forecast || !live || unheardSince) return null;
  if (forecast.tokensLeft === 0) return hedged(context, "due now");
  const turns = !forecast.turnsLeft ? "" : `, about ${plural(forecast.turnsLeft, "turn")}`;
  return hedged(context, `in ${shortCount(forecast.tokensLeft)} tokens${turns}`);
}

function cacheText({ activity, cacheExpiresAt }: Session, now: number): string | null {
  if (cacheExpiresAt === null || (activity !== "idle" && activity !== "waiting")) return null;
  const leftMs = Date.parse(cacheExpiresAt) - now;
  return leftMs > 0 ? `expires in ${duration(leftMs)}` : `expired ${ago(cacheExpiresAt, now)}`;
}

function facts(session: Session, now: number): [string, string | null | false][] {
  const { context, totals, cost, lastTurnAt } = session;
  const limits = session.limits.filter(({ resetsAt }) => resetsAt === null || Date.parse(resetsAt) > now);
  return [
    [session.sleepsUntil ? "Sleeping" : "Running", !session.attention && doingText(session, now)],
    ["Last said", session.attention?.kind !== "finished" && session.lastWords],
    [
      "Context",
      context.tokens === null ? "no reply yet" : `${context.estimate ? "~" : ""}${fullCount(context.tokens)} tokens`,
    ],
    [
      "Window",
      context.window !== null &&
        context.windowSource &&
        `${fullCount(context.window)}, ${SOURCES[context.windowSource]}`,
    ],
    ["Compacts", forecastText(session)],
    ["Model", session.model],
    ["Turns", lastTurnAt && `${fullCount(session.turns)}, the last ${ago(lastTurnAt, now)}`],
    ["Prompt cache", cacheText(session, now)],
    [
      "Totals",
      session.turns > 0 &&
        `${shortCount(totals.input + totals.cacheWrite)} in, ${shortCount(totals.cacheRead)} from cache, ${shortCount(totals.output)} out`,
    ],
    ["Cost", session.computedCost && costText(session.computedCost)],
    ["Agent's own cost", cost && `$${cost.usd.toFixed(2)}, reported ${ago(cost.reportedAt, now)}`],
    ...limits.map(({ name, usedPercent, resetsAt, reportedAt }): [string, string] => [
      `${name} limit`,
      `${Math.round(usedPercent)}% used${resetsAt ? `, resets in ${timeLeft(Date.parse(resetsAt) - now)}` : ""}, reported ${ago(reportedAt, now)}`,
    ]),
    ["Folder", session.cwd && `${folderText(session, os.homedir())}${session.branch ? ` (${session.branch})` : ""}`],
  ];
}

function doubts({
  overlaps,
  stale,
  stalled,
  unverified,
  livenessReason,
  context,
  protected: isProtected,
}: Session): string[] {
  return [
    stale && `stale ${duration(stale.behindMs)}: the transcript has newer turns than this figure. Rescan to catch up.`,
    stalled && `stalled ${duration(stalled.quietMs)}: working, with no new turn, tool result or CPU use.`,
    unverified && `unverified ${duration(unverified.forMs)}: it was alive, and has been out of sight since.`,
    livenessReason,
    ...overlaps.slice(0, OVERLAPS_SHOWN).map(overlapText),
    ...context.caveats,
    isProtected && "Protected: never reported as stalled.",
  ].filter((doubt) => typeof doubt === "string");
}

/** Markdown in which all outside text is escaped. */
export function sessionTooltip(session: Session, now: number): string {
  const summary = [fullness(session.context), state(session), agentText(session)].filter(Boolean).join(" · ");
  const trend =
    session.history.length > 1 ? [`|Recent fill|${sparkline(session.history, session.context.window)}|`] : [];
  const rows = facts(session, now).flatMap(([name, value]) =>
    value ? `|${asMarkdown(name)}&emsp;|${asMarkdown(value)}|` : [],
  );
  return [
    `**${asMarkdown(titleOf(session))}**  \n${asMarkdown(summary)}`,
    ...(session.attention ? [asMarkdown(wantText(session.attention, now))] : []),
    ...doubts(session).map((doubt) => `*${asMarkdown(doubt)}*`),
    ["|||", "|:-|:-|", ...trend, ...rows].join("\n"),
  ].join("\n\n");
}
