import os from "node:os";
import { type Column, tableText, wrapLine } from "../../cli/layout";
import { colours, terminalWidth } from "../../cli/output";
import { shortenHome } from "../../model/doctor-text";
import { RUNNING_OUT_PERCENT } from "../../model/plan-limits";
import { oneLine, shortId } from "../../model/text";
import { costCell, dollars, largeCount } from "../../model/usage-words";
import { fullCount } from "../../model/words";
import { limitTimes, paceText } from "./limit-words";
import type { Grouping, LimitView, UsageReport, UsageRow, UsageTotal } from "./types";

const FIGURES: Column[] = [
  { heading: "REPLIES", rank: 5 },
  { heading: "INPUT", rank: 3 },
  { heading: "CACHE READ", rank: 2 },
  { heading: "CACHE WRITE", rank: 1 },
  { heading: "OUTPUT", rank: 4 },
  { heading: "COST" },
].map((column) => ({ ...column, isRightAligned: true }));

const SESSION_NAMES: Column[] = [
  { heading: "SESSION" },
  { heading: "PROJECT", rank: 6, least: 10, most: 24 },
  { heading: "TITLE", least: 16, most: 60 },
];

const figuresOf = ({ replies, tokens, usd, unpricedTokens }: UsageTotal) => [
  fullCount(replies),
  ...[tokens.input, tokens.cacheRead, tokens.cacheWrite, tokens.output].map(largeCount),
  costCell({ usd, unpricedTokens }),
];

type NameProject = (project: string) => string;

function namesOf({ key, title, project }: UsageRow, by: Grouping, nameOf: NameProject): string[] {
  // A script needs the path, and a person the name that the editor shows.
  if (by === "project" && terminalWidth()) return [nameOf(key)];
  if (by !== "session") return [key];
  const idAt = key.indexOf(":") + 1;
  return [key.slice(0, idAt) + shortId(key.slice(idAt)), nameOf(project ?? ""), title ?? "-"];
}

function tableOf({ rows, total }: UsageReport, by: Grouping, nameOf: NameProject): string {
  const names = by === "session" ? SESSION_NAMES : [{ heading: by.toUpperCase(), least: 24 }];
  const totals = [...names.map((_, index) => (index === 0 ? "Total" : "")), ...figuresOf(total)];
  const lines = [
    ...rows.map((row) => ({ cells: [...namesOf(row, by, nameOf), ...figuresOf(row)] })),
    { cells: totals.map((text) => ({ text, paint: colours.bold })) },
  ];
  return tableText([...names, ...FIGURES], lines, terminalWidth());
}

function limitLine(limit: LimitView, now: number): string {
  const used = `${Math.round(limit.usedPercent)}% used, ${limitTimes(limit, now)}`;
  const state = [used, paceText(limit, now)].filter(Boolean).join("; ");
  const line = oneLine(`${limit.agentName} (${shortenHome(limit.home, os.homedir())}), ${limit.name} limit: ${state}`);
  const paint = limit.usedPercent >= RUNNING_OUT_PERCENT ? colours.yellow : String;
  return paint(wrapLine(line, terminalWidth(), 2).join("\n"));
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
    ...(report.rows.length > 0
      ? [tableOf(report, by, nameOf), wrapLine(notes.filter(Boolean).join(" "), terminalWidth()).join("\n")]
      : ["No usage."]),
    limits.map((limit) => limitLine(limit, now)).join("\n"),
  ];
  return `${sections.filter(Boolean).join("\n\n")}\n`;
}

export const unpricedText = (models: string[]): string =>
  `${oneLine(`No price for ${models.join(", ")}. The tokens are counted, and their cost is not.`)}
  → Give dollars per million tokens in the setting \`prices\`, or with --set 'prices={"MODEL": {"input": 3, "cacheRead": 0.3, "cacheWrite": 3.75, "output": 15}}'`;
