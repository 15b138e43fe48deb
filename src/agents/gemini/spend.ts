import type { Spend } from "../../model/spend";
import type { MessagePatch } from "./records";

/**
 * Gemini counts cached tokens within `input`, the prompts of its own tools apart from it, and `thoughts` apart from
 * `output`. A message keeps its id when copied.
 */
export const spendOf = (
  id: string,
  counts: NonNullable<MessagePatch["tokens"]>,
  at: number,
  model?: string,
): Spend => ({
  type: "spend",
  at,
  id,
  model: model ?? null,
  usage: {
    input: Math.max(0, counts.input - counts.cached) + counts.tool,
    cacheRead: counts.cached,
    cacheWrite: 0,
    output: counts.output + counts.thoughts,
  },
});
