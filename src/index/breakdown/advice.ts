// What the user could do to have a smaller context.
import { type Advice, serverInToolsName, shortName } from "../../model/breakdown";
import { bySize, groupsOf } from "./parts";
import { type Held, tokensOf } from "./steps";

/** Anything cheaper is not worth the user's attention. */
const LEAST_TOKENS = 500;
const LARGE = { tokens: 5000, share: 0.05 };
const MAX_ADVICE = 10;

const subjectOf = ({ name, call }: Held) => (call?.fileRead ? shortName(call.fileRead) : `“${shortName(name)}”`);

/** Its cost is that of all but the newest. */
function onRepeats(group: [Held, ...Held[]]): Advice {
  const [first] = group;
  const earlier = (noun: string) =>
    `the earlier ${group.length === 2 ? `${noun} is` : `${noun}s are`} still in the window`;
  const text = first.call?.fileRead
    ? `${subjectOf(first)} was read ${group.length} times with the same input, and ${earlier("read")}.`
    : `${subjectOf(first)} ran ${group.length} times, and ${earlier("result")}.`;
  return { text, tokens: tokensOf(group.slice(0, -1)), line: first.line };
}

function onLarge(part: Held): Advice | never[] {
  const { kind, name, tokens, line, call } = part;
  if (kind === "instructions")
    return { text: `${shortName(name)} is a large memory file, loaded in every session.`, tokens, line };
  if (!call) return [];
  const text = call.fileRead
    ? `${subjectOf(part)} is a large file. Ask for a part of it, or have a subagent read it.`
    : `${subjectOf(part)} gave a large result. Ask for less output, or have a subagent run it.`;
  return { text, tokens, line };
}

function onUnusedServers(held: Held[], calledServers: ReadonlySet<string>): Advice[] {
  const serverOf = ({ kind, name }: Held) => (kind === "tools" ? serverInToolsName(name) : undefined);
  return groupsOf(held, serverOf).flatMap((group) => {
    const server = serverOf(group[0]) ?? "";
    const text = `The MCP server ${server} is loaded and was never called. Turn it off where it is not needed.`;
    return calledServers.has(server) ? [] : { text, tokens: tokensOf(group), line: group[0].line };
  });
}

/** `calledServers` are the MCP servers that the session has used. No part's tokens are counted twice. */
export function adviceOn(held: Held[], calledServers: ReadonlySet<string>): Advice[] {
  const repeats = groupsOf(held, ({ call }) => call?.key).filter((group) => group.length > 1);
  const earlier = new Set(repeats.flatMap((group) => group.slice(0, -1)));
  const least = Math.max(LARGE.tokens, LARGE.share * tokensOf(held));
  const large = held.filter((part) => part.tokens >= least && !earlier.has(part));
  return [...repeats.map(onRepeats), ...large.flatMap(onLarge), ...onUnusedServers(held, calledServers)]
    .filter(({ tokens }) => tokens >= LEAST_TOKENS)
    .sort(bySize)
    .slice(0, MAX_ADVICE);
}
