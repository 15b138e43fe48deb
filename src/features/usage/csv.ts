import { oneLine } from "../../model/text";
import type { Grouping, UsageRow } from "./types";

const FIGURES = ["replies", "input", "cacheRead", "cacheWrite", "output", "usd", "unpricedTokens"];

/** A spreadsheet runs a cell that begins like a formula, quoted or not. An apostrophe keeps it text. */
function textCell(outside: string): string {
  const text = oneLine(outside).replace(/^[=+\-@＝＋－＠]/, "'$&");
  return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** `usd` is empty where nothing was priced. */
export function usageCsv(rows: UsageRow[], by: Grouping): string {
  const isBySession = by === "session";
  const lines = rows.map(({ key, title, project, replies, tokens, usd, unpricedTokens }) => [
    ...[key, ...(isBySession ? [title ?? "", project ?? ""] : [])].map(textCell),
    ...[
      replies,
      tokens.input,
      tokens.cacheRead,
      tokens.cacheWrite,
      tokens.output,
      usd?.toFixed(6) ?? "",
      unpricedTokens,
    ],
  ]);
  const heading = [by, ...(isBySession ? ["title", "project"] : []), ...FIGURES];
  return [heading, ...lines].map((cells) => `${cells.join(",")}\n`).join("");
}
