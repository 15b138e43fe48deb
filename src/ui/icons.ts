import type { Context } from "../model/session";

const STEPS = 20;

/** The id of the glyph in `media/ring.woff`. Only an empty ring is empty, and only a full one is full. */
export function ringIcon({ percent }: Pick<Context, "percent">): string {
  if (percent === null) return "context-ring-none";
  const nearest = Math.round((percent * STEPS) / 100);
  const step = Math.min(Math.max(nearest, percent > 0 ? 1 : 0), percent < 100 ? STEPS - 1 : STEPS);
  return `context-ring-${String.fromCharCode("a".charCodeAt(0) + step)}`;
}
