import path from "node:path";
import { getBorderCharacters, table } from "table";
import type { Session } from "../model/session";
import { oneLine, shortId, truncate } from "../model/text";
import { ago, doingText, figure, hedged, shortCount, stateAndMarks, titleOf, wantText } from "../model/words";

const HEADINGS = ["FILL", "TOKENS", "COMPACTS", "STATE", "ACTIVE", "AGENT", "ID", "PROJECT", "TITLE"];

function rowsOf(session: Session, now: number, depth = 0): string[][] {
  const { context, forecast, lastActivityAt } = session;
  // A percent carries the mark, where there is one.
  const mark = context.estimate && context.percent === null ? "~" : "";
  const row = [
    context.percent === null ? "-" : (figure(context) ?? "-"),
    context.tokens === null ? "-" : mark + [context.tokens, context.window ?? []].flat().map(shortCount).join("/"),
    session.live && forecast ? hedged(context, `in ${shortCount(forecast.tokensLeft)}`) : "-",
    stateAndMarks(session),
    lastActivityAt ? ago(lastActivityAt, now) : "-",
    session.agent,
    shortId(oneLine(session.id)),
    truncate(oneLine(path.basename(session.cwd ?? "")), 24),
    `${depth > 0 ? `${"  ".repeat(depth - 1)}└ ` : ""}${truncate(oneLine(titleOf(session)), 60)}`,
  ];
  const detail = session.attention ? wantText(session.attention, now) : doingText(session, now);
  const detailRows = detail ? [[...row.slice(1).fill(""), `${"  ".repeat(depth)}  ${truncate(detail, 80)}`]] : [];
  const subagents = session.subagents.filter((subagent) => subagent.live);
  return [row, ...detailRows, ...subagents.flatMap((subagent) => rowsOf(subagent, now, depth + 1))];
}

export function sessionTable(sessions: Session[], now: number): string {
  const text = table([HEADINGS, ...sessions.flatMap((session) => rowsOf(session, now))], {
    border: getBorderCharacters("void"),
    columnDefault: { paddingLeft: 0, paddingRight: 2 },
    columns: { 0: { alignment: "right" }, 1: { alignment: "right" } },
    drawHorizontalLine: () => false,
  });
  return text.replace(/ +$/gm, "").trimEnd();
}
