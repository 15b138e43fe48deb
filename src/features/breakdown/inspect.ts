import { listAndFind } from "../../cli/find-session";
import { fitLine, wrapLine } from "../../cli/layout";
import type { CommonOptions } from "../../cli/options";
import { print, printJson, SCHEMA, terminalWidth } from "../../cli/output";
import type { Engine } from "../../engine/engine";
import { groupsOf } from "../../model/groups";
import type { Session } from "../../model/session";
import { oneLine } from "../../model/text";
import { figure, fullCount, titleOf } from "../../model/words";
import { readBreakdown } from "./read";
import { type Breakdown, KIND_TITLES, type Part, shortName } from "./types";

const NAMES_PER_KIND = 5;

export async function inspect(engine: Engine, { json, args }: CommonOptions & { args: string[] }): Promise<number> {
  const session = await listAndFind(engine, args[0] ?? "", json);
  const breakdown = await readBreakdown(engine, session);
  const advice = breakdown.advice.map(({ text, tokens, line }) => ({ text, tokens, line }));
  if (json) printJson({ schema: SCHEMA, key: session.key, ...breakdown, advice, problems: engine.problems() });
  else print(breakdownText(session, breakdown));
  return 0;
}

const sum = (group: Part[]) => group.reduce((total, part) => total + part.tokens, 0);
const size = (group: Part[]) =>
  `${group.some((part) => part.estimate) ? "~" : ""}${fullCount(sum(group))}`.padStart(10);

function kindLines(title: string, parts: Part[], tokens: number): string[] {
  const share = `${Math.round((100 * sum(parts)) / tokens) || "<1"}%`.padStart(5);
  const names = groupsOf(parts, ({ name }) => name).sort((a, b) => sum(b) - sum(a));
  const shown = names.slice(0, NAMES_PER_KIND).filter(([{ name }]) => names.length > 1 || name !== title);
  const rest = names.slice(NAMES_PER_KIND).flat();
  const line = (group: Part[], text: string) => fitLine(`${size(group)}         ${oneLine(text)}`, terminalWidth());
  return [
    `${size(parts)}${share}  ${title}`,
    ...shown.map((group) => line(group, `${shortName(group[0])}${group.length > 1 ? ` (${group.length}×)` : ""}`)),
    ...(rest.length > 0 ? [line(rest, `${fullCount(rest.length)} more`)] : []),
  ];
}

function breakdownText(session: Session, { tokens, parts, advice }: Breakdown): string {
  const { context } = session;
  const wrap = (text: string, indent = 0) => wrapLine(text, terminalWidth(), indent);
  const heading = [
    fitLine(oneLine(titleOf(session)), terminalWidth()),
    ...context.caveats.flatMap((text) => wrap(oneLine(text))),
  ];
  if (tokens === null) return [...heading, "It has no figure yet, so there is nothing to break down."].join("\n");

  const kinds = Object.entries(KIND_TITLES).flatMap(([kind, title]) => {
    const own = parts.filter((part) => part.kind === kind);
    return own.length > 0 ? kindLines(title, own, tokens) : [];
  });
  const ofWindow = context.percent === null ? "" : `, ${figure(context)} of the window`;
  const total = `${context.estimate ? "~" : ""}${fullCount(tokens)} tokens${ofWindow}. ~ marks an estimate.`;
  const hints = advice.flatMap((each) =>
    wrap(`${`~${fullCount(each.tokens)}`.padStart(10)}  ${oneLine(each.text)}`, 12),
  );
  return [...heading, ...wrap(total), "", ...kinds, ...(hints.length > 0 ? ["", "Worth a look:", ...hints] : [])].join(
    "\n",
  );
}
