// What several agents do alike when they turn a transcript's facts into a reading.
import path from "node:path";
import { configuredWindow, contextOf } from "../model/context";
import type { Facts } from "../model/facts";
import { DEAD, type Presence } from "../model/liveness";
import type { Context } from "../model/session";
import type { Settings } from "../model/settings";
import { expandFolder } from "../system/paths";
import type { Environment } from "./agent";
import { foldersNamedBy } from "./homes";

const MODEL_CHANGED = "The model was changed. Until it replies, the window is that of the one before.";

/** An agent can make its file before anything is said. */
export const holdsConversation = ({ firstPrompt, turns, compactions, damaged }: Facts): boolean =>
  firstPrompt !== null || turns + compactions > 0 || damaged !== null;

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

/** A subagent runs in its parent's process, until it has finished. */
export const subagentPresence = ({ liveness, reason }: Presence, hasFinished: boolean): Presence =>
  hasFinished ? DEAD : { liveness, ...(reason && { reason }) };

/** The folder that the variable names, or else the usual one, which is given from the user's home. */
export function folderInUse(variable: string, usual: string, environment: Environment): string {
  const [named] = foldersNamedBy(variable, environment);
  return named ? expandFolder(named.dir, environment.userHome) : path.join(environment.userHome, usual);
}
