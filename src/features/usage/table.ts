import { getBorderCharacters, table } from "table";
import { oneLine, shortId, truncate } from "../../model/text";
import { costCell, dollars, largeCount } from "../../model/usage-words";
import { fullCount } from "../../model/words";
import { limitTimes, paceText } from "./limit-words";
import type { Grouping, LimitView, UsageReport, UsageRow, UsageTotal } from "./types";

const FIGURES = ["REPLIES", "INPUT", "CACHE READ", "CACHE WRITE", "OUTPUT", "COST"];

const figuresOf = ({ replies, tokens, usd, unpricedTokens }: UsageTotal) => [
  fullCount(replies),
  ...[tokens.input, tokens.cacheRead, tokens.cacheWrite, tokens.output].map(largeCount),
  costCell({ usd, unpricedTokens }),
];

type NameProject = (project: string) => string;

function namesOf({ key, title, project }: UsageRow, by: Grouping, nameOf: NameProject): string[] {
  if (by !== "session") return [oneLine(key)];
  const idAt = key.indexOf(":") + 1;
  return [
    oneLine(key.slice(0, idAt) + shortId(key.slice(idAt))),
    nameOf(project ?? ""),
    truncate(oneLine(title ?? "-"), 40),
  ];
}

function tableOf({ rows, total }: UsageReport, by: Grouping, nameOf: NameProject): string {
  const names = by === "session" ? ["SESSION", "PROJECT", "TITLE"] : [by.toUpperCase()];
  const lines = [
    [...names, ...FIGURES],
    ...rows.map((row) => [...namesOf(row, by, nameOf), ...figuresOf(row)]),
    [...names.map((_, index) => (index === 0 ? "Total" : "")), ...figuresOf(total)],
  ];
  const text = table(lines, {
    border: getBorderCharacters("void"),
    columnDefault: { paddingLeft: 0, paddingRight: 2, alignment: "right" },
    columns: names.map(() => ({ alignment: "left" })),
    drawHorizontalLine: () => false,
  });
  return text.replace(/ +$/gm, "").trimEnd();
}

function limitLine(limit: LimitView, now: number): string {
  const used = `${Math.round(limit.usedPercent)}% used, ${limitTimes(limit, now)}`;
  const state = [used, paceText(limit, now)].filter(Boolean).join("; ");
  return oneLine(`${limit.agentName} (${limit.home}), ${limit.name} limit: ${state}`);
}

export function usageText(
  report: UsageReport,
  by: Grouping,
  nameOf: NameProject,
  limits: LimitView[],
  now: number,
): string {
  const { savedUsd, expiredUsd } = report.cache;
  const notes = [
    "Costs are API-equivalent, and leave out calls that an agent does not log.",
    savedUsd > 0 && `The cache saved ${dollars(savedUsd)}.`,
    expiredUsd > 0 && `Expired caches cost ${dollars(expiredUsd)}.`,
  ];
  const sections = [
    ...(report.rows.length > 0 ? [tableOf(report, by, nameOf), notes.filter(Boolean).join(" ")] : ["No usage."]),
    limits.map((limit) => limitLine(limit, now)).join("\n"),
  ];
  return `${sections.filter(Boolean).join("\n\n")}\n`;
}

export const unpricedText = (models: string[]): string =>
  `${oneLine(`No price for ${models.join(", ")}. The tokens are counted, and their cost is not.`)}
  → Give dollars per million tokens: --set 'prices={"MODEL": {"input": 3, "cacheRead": 0.3, "cacheWrite": 3.75, "output": 15}}'`;
