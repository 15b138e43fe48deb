// A session with thousands of subagents changes in one or two of them, so only those are sent to the editor.
import { byRecency } from "./relevance";
import type { Session } from "./session";

/** With `removedSubagents`, `subagents` holds only those that were added or changed. */
export type Patch<Whole extends Session> = Whole & { removedSubagents?: string[] };

/** A subagent that did not change is the same object as before. */
export function patchFrom<Whole extends Session>(before: Session | undefined, after: Whole): Patch<Whole> {
  if (!before?.subagents.length) return after;
  const earlier = new Map(before.subagents.map((subagent) => [subagent.key, subagent]));
  const subagents = after.subagents.flatMap((subagent) => {
    const was = earlier.get(subagent.key);
    earlier.delete(subagent.key);
    return was === subagent ? [] : patchFrom(was, subagent);
  });
  return { ...after, subagents, removedSubagents: [...earlier.keys()] };
}

export function applyPatch<Whole extends Session>(before: Session | undefined, patch: Patch<Whole>): Whole {
  if (!patch.removedSubagents) return patch;
  const subagents = new Map(before?.subagents.map((subagent) => [subagent.key, subagent]));
  for (const key of patch.removedSubagents) subagents.delete(key);
  for (const subagent of patch.subagents)
    subagents.set(subagent.key, applyPatch(subagents.get(subagent.key), subagent));
  const whole = { ...patch, subagents: [...subagents.values()].sort(byRecency) };
  delete whole.removedSubagents;
  return whole;
}
