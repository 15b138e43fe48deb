// Turns what a context holds into the list of parts, and into advice.
import { type Advice, KIND_TITLES, type Part, serverInToolsName } from "../../model/breakdown";
import { ELSEWHERE, type Held, isFixed, tokensOf } from "./window";

/** Anything cheaper is not worth the user's attention. */
const LEAST_ADVICE_TOKENS = 500;
const LARGE = { tokens: 5000, share: 0.05 };
const MAX_ADVICE = 10;

const bySize = (a: { tokens: number }, b: { tokens: number }) => b.tokens - a.tokens;

function groupsOf(parts: Held[], keyOf: (part: Held) => unknown): [Held, ...Held[]][] {
  const groups = new Map<unknown, [Held, ...Held[]]>();
  for (const part of parts) {
    const key = keyOf(part);
    if (key !== undefined && !groups.get(key)?.push(part)) groups.set(key, [part]);
  }
  return [...groups.values()];
}

function merged(group: [Held, ...Held[]]): Held {
  const largest = group.reduce((a, b) => (b.tokens > a.tokens ? b : a));
  return { ...largest, tokens: tokensOf(group), estimate: group.some(({ estimate }) => estimate) };
}

/** Reminders of one name become one part. Beyond `limit`, so do the smallest parts of each kind. */
export function condensed(held: Held[], limit: number): Held[] {
  const parts = groupsOf(held, (part) => (part.kind === "other" ? `${part.line === null} ${part.name}` : part)).map(
    merged,
  );
  const small = new Set(
    parts
      .filter((part) => !isFixed(part) && part.line !== null)
      .sort(bySize)
      .slice(limit),
  );
  const rests = groupsOf([...small], ({ kind }) => kind).map((group) => ({
    ...merged(group),
    name: `${KIND_TITLES[group[0].kind]}, the smallest together`,
    call: undefined,
  }));
  return [...parts.filter((part) => !small.has(part)), ...rests];
}

/** Whole numbers with the same sum. Rounding the running total leaves a part that is already whole as it is. */
export function inWholeTokens(held: Held[]): Held[] {
  let [exact, given] = [0, 0];
  const parts = held.map((part) => {
    exact += part.tokens;
    const tokens = Math.round(exact) - given;
    given += tokens;
    return { ...part, tokens };
  });
  return parts.filter(({ tokens }) => tokens > 0);
}

const placeOf = (line: number | null) => (line === ELSEWHERE ? null : line);

export const asPart = ({ kind, name, tokens, estimate, line }: Held): Part => ({
  kind,
  name,
  tokens,
  estimate,
  line: placeOf(line),
});

/** `calledServers` are the MCP servers that the session has used. */
export function adviceOn(held: Held[], calledServers: ReadonlySet<string>): Advice[] {
  const repeats = groupsOf(held, ({ call }) => call?.key).filter((group) => group.length > 1);
  const repeated = repeats.map((group) => {
    const [{ name, line, call }] = group;
    const text = call?.isRead
      ? `${name} was read ${group.length} times, and the earlier copies are still in the window.`
      : `${name} ran ${group.length} times, and the earlier results are still in the window.`;
    return { text, tokens: tokensOf(group.slice(0, -1)), line };
  });

  const earlier = new Set(repeats.flatMap((group) => group.slice(0, -1)));
  const least = Math.max(LARGE.tokens, LARGE.share * tokensOf(held));
  const large = held.flatMap((part) => {
    const { kind, name, tokens, line } = part;
    if (tokens < least || earlier.has(part)) return [];
    if (kind === "instructions")
      return { text: `${name} is a large memory file, loaded in every session.`, tokens, line };
    const text = `The result of ${name} is large. Ask for a part of it, or have a subagent read it.`;
    return kind === "toolResult" && part.call ? { text, tokens, line } : [];
  });

  const serverOf = ({ kind, name }: Held) => (kind === "tools" ? serverInToolsName(name) : undefined);
  const unused = groupsOf(held, serverOf).flatMap((group) => {
    const server = serverOf(group[0]) ?? "";
    const text = `The MCP server ${server} is loaded and was never called. Turn it off where it is not needed.`;
    return calledServers.has(server) ? [] : { text, tokens: tokensOf(group), line: group[0].line };
  });

  return [...repeated, ...large, ...unused]
    .filter(({ tokens }) => tokens >= LEAST_ADVICE_TOKENS)
    .sort(bySize)
    .slice(0, MAX_ADVICE)
    .map((advice) => ({ ...advice, line: placeOf(advice.line) }));
}
