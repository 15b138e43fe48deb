import { type Facts, hasUnknownFormat } from "./facts";
import type { Context, TokenTotals, WindowSource } from "./session";
import type { Settings } from "./settings";
import { plural, sameName } from "./text";

const DAMAGED = {
  olderFigure: "A line after the last turn could not be read, so the figure may be an older one.",
  noFigure: "The transcript is damaged, and no turn in it could be read.",
};
const UNKNOWN_FORMAT = "The newest records are in a format that is not understood, so the figure may be an older one.";

export interface Window {
  tokens: number;
  source: WindowSource;
  compactsAt: number | null;
}

/** All that a request sent, from the cache or not. */
export const inputTokens = ({ input, cacheRead, cacheWrite }: TokenTotals): number => input + cacheRead + cacheWrite;

export const percentOf = (tokens: number, window: number): number => Math.min(100, Math.round((100 * tokens) / window));

/** The user's `contextWindows` entry for the first of a model's names that has one. */
export function configuredWindow(settings: Settings, ...names: (string | null)[]): number | undefined {
  const entries = Object.entries(settings.contextWindows);
  return names.map((name) => entries.find(([model]) => name !== null && sameName(model, name))?.[1]).find(Boolean);
}

/** `percent` is the agent's own formula. */
export function contextOf(facts: Facts, window: Window | null, percent = percentOf): Context {
  const { tokens, estimateReason, repliesWithoutUsage, damaged } = facts;
  const caveats = [
    estimateReason,
    tokens !== null && !window && "This model's window is not known. Set it in contextRing.contextWindows.",
    repliesWithoutUsage > 0 && `No usage came with the last ${plural(repliesWithoutUsage, "response")}.`,
    damaged?.afterLastTurn && (tokens === null ? DAMAGED.noFigure : DAMAGED.olderFigure),
    hasUnknownFormat(facts) && UNKNOWN_FORMAT,
  ];
  return {
    tokens,
    window: window?.tokens ?? null,
    percent: tokens !== null && window ? percent(tokens, window.tokens) : null,
    estimate:
      (tokens !== null && estimateReason !== null) || damaged?.afterLastTurn === true || hasUnknownFormat(facts),
    ...(facts.isOldFill && { oldFill: true }),
    windowSource: window?.source ?? null,
    compactsAt: window?.compactsAt ?? null,
    caveats: caveats.filter((caveat) => typeof caveat === "string"),
  };
}
