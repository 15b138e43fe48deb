// What the user could do to have a smaller context.

import { groupsOf } from "../../model/groups";
import { serverInToolsName } from "../../model/tool-names";
import { bySize, nameOf } from "./parts";
import { type SizedPart, tokensOf } from "./steps";
import { type Advice, shortName } from "./types";

/** Anything cheaper is not worth the user's attention. */
const LEAST_TOKENS = 500;
const LARGE = { tokens: 5000, share: 0.05 };
const MAX_ADVICE = 10;

const isFileRead = ({ path, tool }: SizedPart) => path !== undefined && tool === undefined;

function adviceAbout(part: SizedPart, finding: string, tokens = part.tokens): Advice {
  const subject = part.path === undefined ? `“${shortName(part)}”` : shortName(part);
  return { text: `${subject} ${finding}`, about: { subject: nameOf(part), finding }, tokens, line: part.line };
}

/** Its cost is that of all but the newest. */
function repeatAdvice(group: [SizedPart, ...SizedPart[]]): Advice {
  const [first] = group;
  const earlier = (noun: string) =>
    `the earlier ${group.length === 2 ? `${noun} is` : `${noun}s are`} still in the window`;
  const finding = isFileRead(first)
    ? `was read ${group.length} times with the same input, and ${earlier("read")}.`
    : `ran ${group.length} times, and ${earlier("result")}.`;
  return adviceAbout(first, finding, tokensOf(group.slice(0, -1)));
}

function largePartAdvice(part: SizedPart): Advice | never[] {
  if (part.kind === "instructions") return adviceAbout(part, "is a large memory file, loaded in every session.");
  if (part.callKey === undefined) return [];
  return isFileRead(part)
    ? adviceAbout(part, "is a large file. Ask for a part of it, or have a subagent read it.")
    : adviceAbout(part, "gave a large result. Ask for less output, or have a subagent run it.");
}

function unusedServerAdvice(held: SizedPart[], unusedServers: ReadonlySet<string>): Advice[] {
  const serverOf = ({ kind, name }: SizedPart) => (kind === "tools" ? serverInToolsName(name) : undefined);
  return groupsOf(held, serverOf).flatMap((group) => {
    const server = serverOf(group[0]) ?? "";
    const text = `The MCP server ${server} is loaded and was never called. Turn it off where it is not needed.`;
    return unusedServers.has(server) ? { text, tokens: tokensOf(group), line: group[0].line } : [];
  });
}

/** No part's tokens are counted twice. */
export function adviceOn(held: SizedPart[], unusedServers: ReadonlySet<string>): Advice[] {
  const repeats = groupsOf(held, ({ callKey }) => callKey).filter((group) => group.length > 1);
  const earlier = new Set(repeats.flatMap((group) => group.slice(0, -1)));
  const least = Math.max(LARGE.tokens, LARGE.share * tokensOf(held));
  const large = held.filter((part) => part.tokens >= least && !earlier.has(part));
  return [...repeats.map(repeatAdvice), ...large.flatMap(largePartAdvice), ...unusedServerAdvice(held, unusedServers)]
    .filter(({ tokens }) => tokens >= LEAST_TOKENS)
    .sort(bySize)
    .slice(0, MAX_ADVICE);
}
