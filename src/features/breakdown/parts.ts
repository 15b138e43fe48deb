// Turns what a context holds into the list of parts.

import { groupsOf } from "../../model/groups";
import { isFixed, type SizedPart, sizedPart, tokensOf } from "./steps";
import { KIND_TITLES, type Part, type PartName } from "./types";

export const bySize = (a: { tokens: number }, b: { tokens: number }) => b.tokens - a.tokens;

function merged(group: [SizedPart, ...SizedPart[]]): SizedPart {
  const largest = group.reduce((a, b) => (b.tokens > a.tokens ? b : a));
  return sizedPart(
    largest,
    tokensOf(group),
    group.some(({ estimate }) => estimate),
    group.length === 1 ? largest.turn : null,
  );
}

/** Reminders of one name become one part. Beyond `limit`, so do the smallest parts of each kind. */
export function condensed(held: SizedPart[], limit: number): SizedPart[] {
  const parts = groupsOf(held, (part) => (part.kind === "other" ? `${part.line === null} ${part.name}` : part)).map(
    merged,
  );
  const small = new Set(
    parts
      .filter((part) => !isFixed(part) && part.line !== null)
      .sort(bySize)
      .slice(limit),
  );
  const rests = groupsOf([...small], ({ kind }) => kind).map((group) => {
    const { kind, line, weight, tokens, estimate } = merged(group);
    return sizedPart(
      { kind, name: `${KIND_TITLES[kind]}, the smallest together`, line, weight },
      tokens,
      estimate,
      null,
    );
  });
  return [...parts.filter((part) => !small.has(part)), ...rests];
}

/** The parts that entered with each turn, for the turns with which most entered. */
export function largestTurns(parts: SizedPart[], limit: number): [SizedPart, ...SizedPart[]][] {
  return groupsOf(parts, ({ turn }) => turn ?? undefined)
    .map((group) => ({ group, tokens: tokensOf(group) }))
    .sort(bySize)
    .slice(0, limit)
    .map(({ group }) => group);
}

/** Whole numbers with the same sum. Rounding the running total leaves a part that is already whole as it is. */
export function inWholeTokens(held: SizedPart[]): SizedPart[] {
  let [exact, given] = [0, 0];
  const parts = held.map((part) => {
    exact += part.tokens;
    const tokens = Math.round(exact) - given;
    given += tokens;
    return { ...part, tokens };
  });
  return parts.filter(({ tokens }) => tokens > 0);
}

export const nameOf = ({ name, path, tool }: PartName): PartName => ({
  name,
  ...(path && { path }),
  ...(tool && { tool }),
});

export function asPart(part: SizedPart): Part {
  const { kind, tokens, estimate, line } = part;
  return { kind, ...nameOf(part), tokens, estimate, line };
}
