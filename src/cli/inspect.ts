import { readBreakdown } from "../engine/breakdown";
import type { Engine } from "../engine/engine";
import { type Breakdown, KIND_TITLES, type Part } from "../model/breakdown";
import type { Session } from "../model/session";
import { oneLine, truncate } from "../model/text";
import { figure, fullCount, titleOf } from "../model/words";
import { print, printJson, SCHEMA, warn } from "./commands";
import { findSessionById } from "./find-session";
import type { CommonOptions } from "./options";

const PARTS_PER_KIND = 5;
const NAME_LENGTH = 90;

export async function inspect(engine: Engine, { json, args }: CommonOptions & { args: string[] }): Promise<number> {
  const sessions = await engine.list("fresh");
  // A problem may be why the id is unknown, so it is printed first.
  if (!json) engine.problems().forEach(warn);
  const session = findSessionById(sessions, args[0] ?? "");
  const breakdown = await readBreakdown(engine, session);
  if (json) printJson({ schema: SCHEMA, key: session.key, ...breakdown, problems: engine.problems() });
  else print(breakdownText(session, breakdown));
  return 0;
}

/** A path is told by its end, and anything else by its beginning. */
function shortName(name: string): string {
  const isLongPath = name.length > NAME_LENGTH && /^\S*[\\/]\S*$/.test(name);
  return isLongPath ? `…${[...name].slice(1 - NAME_LENGTH).join("")}` : truncate(name, NAME_LENGTH);
}

function breakdownText(session: Session, { tokens, parts, advice }: Breakdown): string {
  const { context } = session;
  const heading = [oneLine(titleOf(session)), ...context.caveats.map(oneLine)];
  if (tokens === null) return [...heading, "It has no figure yet, so there is nothing to break down."].join("\n");

  const sum = (group: Part[]) => group.reduce((total, part) => total + part.tokens, 0);
  const size = (group: Part[]) =>
    `${group.some((part) => part.estimate) ? "~" : ""}${fullCount(sum(group))}`.padStart(10);
  const kinds = Object.entries(KIND_TITLES).flatMap(([kind, title]) => {
    const group = parts.filter((part) => part.kind === kind).sort((a, b) => b.tokens - a.tokens);
    if (group.length === 0) return [];
    const share = `${Math.round((100 * sum(group)) / tokens)}%`.padStart(5);
    const named = group.slice(0, PARTS_PER_KIND).filter(({ name }) => group.length > 1 || name !== title);
    const rest = group.slice(PARTS_PER_KIND);
    return [
      `${size(group)}${share}  ${title}`,
      ...named.map((part) => `${size([part])}         ${shortName(part.name)}`),
      ...(rest.length > 0 ? [`${size(rest)}         ${fullCount(rest.length)} more`] : []),
    ];
  });
  const ofWindow = context.percent === null ? "" : `, ${figure(context)} of the window`;
  const total = `${context.estimate ? "~" : ""}${fullCount(tokens)} tokens${ofWindow}. ~ marks an estimate.`;
  const hints = advice.map((each) => `${`~${fullCount(each.tokens)}`.padStart(10)}  ${each.text}`);
  return [...heading, total, "", ...kinds, ...(hints.length > 0 ? ["", "Worth a look:", ...hints] : [])].join("\n");
}
