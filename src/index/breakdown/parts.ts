// Turns what a context holds into the list of parts.
import { KIND_TITLES, type Part } from "../../model/breakdown";
import { type Held, isFixed, tokensOf } from "./steps";

export const bySize = (a: { tokens: number }, b: { tokens: number }) => b.tokens - a.tokens;

export function groupsOf(parts: Held[], keyOf: (part: Held) => unknown): [Held, ...Held[]][] {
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

export const asPart = ({ kind, name, tokens, estimate, line }: Held): Part => ({
  kind,
  name,
  tokens,
  estimate,
  line,
});
