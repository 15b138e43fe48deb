// The window that follows from Claude Code's settings and the model table, where it has reported none.
import type { Window } from "../../model/context";
import type { Facts } from "../../model/facts";
import { isOlder } from "../shared/versions";
import { ownObservations } from "./learning";
import { AUTO_WINDOW_VERSIONS, asksForExtended, baseName, EXTENDED, knownModel, STANDARD } from "./models";
import { guessSizeIfUnobserved, isNewerThanObserved } from "./observed";
import type { WindowSettings } from "./settings";

const OUTPUT_RESERVE = 20_000;
const COMPACTION_BUFFER = 13_000;

export const BEFORE_FIRST_REPLY =
  "Until its first reply after a resume or a model switch, Claude Code measures against the model's full size.";

const DOUBTS = {
  choice: "The window is a guess: this transcript does not record whether 1M context was chosen.",
  widened: "The window is a guess: Claude Code widens it after a large first request.",
  version:
    "The window is a guess: it has not been observed for this model with this version of Claude Code and this provider.",
};

export interface Evidence extends Omit<Window, "compactsAt"> {
  doubt?: string;
  /** Set for a guess that would be the same for every session with this version, provider and model choice. */
  isRule?: boolean;
}

export const guess = (tokens: number, doubt: string): Evidence => ({ tokens, source: "guess", doubt });
const carriedForward = (tokens: number, doubt: string): Evidence => ({ ...guess(tokens, doubt), isRule: true });

/** The largest request with the present version, provider and model choice. */
const peakOf = (facts: Facts): number =>
  Math.max(facts.tokens ?? 0, ...ownObservations(facts).map(({ kind, tokens }) => (kind === "request" ? tokens : 0)));

/** The choice on record. An alias or a gateway's name gives way to replies from a model in the table. */
export function chosenModel({ model, window: { chosenModel: chosen, isChoicePending } }: Facts): string | null {
  if (isChoicePending || chosen === null || model === null || baseName(chosen) === baseName(model)) return chosen;
  return knownModel(chosen) || !knownModel(model) ? chosen : null;
}

/** How much the model can hold. */
function sizeOf(facts: Facts, model: string, settings: WindowSettings): Evidence | undefined {
  const sizes = knownModel(model)?.sizes;
  const chosen = chosenModel(facts);
  if (settings.forcedSize) {
    const tokens = Math.min(settings.forcedSize, settings.extendedDisabled ? STANDARD : Infinity);
    return { tokens, source: "agent-settings" };
  }
  if (settings.extendedDisabled && sizes) return { tokens: STANDARD, source: "agent-settings" };
  const fromTable = (tokens: number): Evidence =>
    isNewerThanObserved(facts) ? carriedForward(tokens, DOUBTS.version) : { tokens, source: "model" };
  if (chosen && asksForExtended(chosen)) return fromTable(EXTENDED);
  if (!sizes) {
    return settings.unknownModelSize ? { tokens: settings.unknownModelSize, source: "agent-settings" } : undefined;
  }
  const [usual = STANDARD, larger] = sizes;
  const likelySize = usual === EXTENDED ? guessSizeIfUnobserved(facts, model) : undefined;
  if (likelySize) return carriedForward(likelySize, DOUBTS.version);
  if (chosen && larger && isNewerThanObserved(facts) && peakOf(facts) > usual) return fromTable(larger);
  if (chosen || (!larger && usual === STANDARD)) return fromTable(usual);

  const { defaultModel = "" } = settings;
  const extendedByDefault = asksForExtended(defaultModel) && baseName(model).includes(baseName(defaultModel));
  return carriedForward(extendedByDefault || facts.window.peakTokens > STANDARD ? EXTENDED : usual, DOUBTS.choice);
}

/** Claude Code switches to the smaller default window at a process's first reply from a model that has one. */
const hasUsedAutoWindow = ({ window }: Facts): boolean =>
  !window.hasExited && window.modelsUsed.some((model) => knownModel(model)?.autoWindow);

/** The window that follows from the agent's settings and the model table. */
export function derive(facts: Facts, model: string, settings: WindowSettings): Evidence | undefined {
  const size = sizeOf(facts, model, settings);
  if (settings.compactionDisabled) return size;
  if (settings.window && settings.window <= (size?.tokens ?? EXTENDED)) {
    const restsOnGuess = size?.source === "guess" && settings.window > STANDARD;
    return restsOnGuess ? { ...size, tokens: settings.window } : { tokens: settings.window, source: "agent-settings" };
  }
  const autoWindow = knownModel(model)?.autoWindow;
  if (!size || !autoWindow || autoWindow >= size.tokens || settings.window || settings.compactAtPercent) return size;

  const { version, window } = facts;
  if (isOlder(version, AUTO_WINDOW_VERSIONS.absentBefore)) return size;
  if (window.isChoicePending && !hasUsedAutoWindow(facts)) return guess(size.tokens, BEFORE_FIRST_REPLY);
  const widened = 2 * (window.openingTokens ?? 0) + OUTPUT_RESERVE + COMPACTION_BUFFER;
  if (widened > autoWindow) {
    const tokens = Math.min(size.tokens, Math.floor(widened / 1000) * 1000);
    return guess(peakOf(facts) > tokens ? size.tokens : tokens, DOUBTS.widened);
  }
  const isObserved = !isOlder(version, AUTO_WINDOW_VERSIONS.presentFrom) && !guessSizeIfUnobserved(facts, model);
  if (isObserved) return { ...size, tokens: autoWindow };
  return carriedForward(peakOf(facts) > autoWindow ? size.tokens : autoWindow, DOUBTS.version);
}

export function compactsAt(window: number, settings: WindowSettings): number | null {
  if (settings.compactionDisabled) return null;
  const usable = window - Math.min(OUTPUT_RESERVE, settings.maxOutputTokens ?? OUTPUT_RESERVE);
  const trigger = Math.min(usable - COMPACTION_BUFFER, Math.floor((usable * (settings.compactAtPercent ?? 100)) / 100));
  return trigger > 0 ? trigger : null;
}
