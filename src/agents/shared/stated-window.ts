import { configuredWindow, contextOf } from "../../model/context";
import type { Facts } from "../../model/facts";
import type { Context } from "../../model/session";
import type { Settings } from "../../model/settings";

const MODEL_CHANGED = "The model was changed. Until it replies, the window is that of the one before.";

/** For an agent that states its window with each reply. `compactsAt` gives its trigger for a window. */
export function contextAsStated(facts: Facts, settings: Settings, compactsAt: (window: number) => number): Context {
  const configured = configuredWindow(settings, facts.model);
  const tokens = configured ?? facts.window.stated?.tokens;
  if (tokens === undefined) return contextOf(facts, null);
  const source = configured ? "setting" : facts.window.isChoicePending ? "guess" : "agent";
  const context = contextOf(facts, { tokens, source, compactsAt: Math.round(compactsAt(tokens)) });
  if (source === "guess") context.caveats.push(MODEL_CHANGED);
  return context;
}
