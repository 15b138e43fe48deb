import { configuredWindow, contextOf, percentOf, type Window } from "../../model/context";
import type { Facts } from "../../model/facts";
import type { Context } from "../../model/session";
import type { Settings } from "../../model/settings";
import { isOlder } from "../versions";
import { belongsToLastTurn, type Report } from "./bridge/report";
import { AUTO_WINDOW_VERSIONS, asksForExtended, baseName, EXTENDED, isSameModel, knownModel, STANDARD } from "./models";
import { guessSizeIfUnobserved } from "./observed";
import { type SettingsLayer, type WindowSettings, windowSettings } from "./settings";

const OUTPUT_RESERVE = 20_000;
const COMPACTION_BUFFER = 13_000;

const BEFORE_FIRST_REPLY =
  "Until its first reply after a resume or a model switch, Claude Code measures against the model's full size.";
const COMPACTS_LATE = "With this model, Claude Code was seen to go past its trigger until the API refuses a request.";

const DOUBTS = {
  choice: "The window is a guess: this transcript does not record whether 1M context was chosen.",
  version:
    "The window is a guess: it has not been observed for this model with this version of Claude Code and this provider.",
};

type Evidence = Omit<Window, "compactsAt"> & { doubt?: string };

const guess = (tokens: number, doubt: string): Evidence => ({ tokens, source: "guess", doubt });

/** The choice on record. An alias or a gateway's name gives way to replies from a model in the table. */
function chosenModel({ model, window: { chosenModel: chosen, isChoicePending } }: Facts): string | null {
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
  if (chosen && asksForExtended(chosen)) return { tokens: EXTENDED, source: "model" };
  if (!sizes) {
    return settings.unknownModelSize ? { tokens: settings.unknownModelSize, source: "agent-settings" } : undefined;
  }
  const [usual = STANDARD, larger] = sizes;
  const likelySize = usual === EXTENDED ? guessSizeIfUnobserved(facts, model) : undefined;
  if (likelySize) return guess(likelySize, DOUBTS.version);
  if (chosen || (!larger && usual === STANDARD)) return { tokens: usual, source: "model" };

  const { defaultModel = "" } = settings;
  const extendedByDefault = asksForExtended(defaultModel) && baseName(model).includes(baseName(defaultModel));
  return guess(extendedByDefault || facts.window.peakTokens > STANDARD ? EXTENDED : usual, DOUBTS.choice);
}

/** A process takes up the smaller default with its first reply from any model that has one. */
const hasUsedAutoWindow = ({ window }: Facts): boolean =>
  !window.hasExited && window.modelsUsed.some((model) => knownModel(model)?.autoWindow);

/** The window that follows from the agent's settings and the model table. */
function derive(facts: Facts, model: string, settings: WindowSettings): Evidence | undefined {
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
    return guess(tokens, "The window is a guess: Claude Code widens it after a large first request.");
  }
  const isObserved = !isOlder(version, AUTO_WINDOW_VERSIONS.presentFrom) && !guessSizeIfUnobserved(facts, model);
  if (isObserved) return { ...size, tokens: autoWindow };
  return guess(autoWindow, "The window is a guess: this version may measure against the model's full size.");
}

/** A rounded percent only bounds the window, so the best candidate inside the bounds is taken. */
function reported({ tokens, percent, size }: Report, candidates: (number | undefined)[]): Evidence | undefined {
  if (!tokens || percent === undefined || Math.round(percent) <= 0 || Math.round(percent) >= 100) return undefined;
  const fits = (window: number | undefined) =>
    window !== undefined && percentOf(tokens, window) === Math.round(percent);
  const known = [...candidates, size, STANDARD, EXTENDED].find(fits);
  if (known) return { tokens: known, source: "agent" };
  const implied = (100 * tokens) / percent;
  const roundest = [100_000, 50_000, 10_000, 1000].map((step) => Math.round(implied / step) * step).find(fits);
  return guess(
    roundest ?? Math.round(implied),
    "The window is inferred from the rounded percent that Claude Code reported.",
  );
}

function compactsAt(window: number, settings: WindowSettings): number | null {
  if (settings.compactionDisabled) return null;
  const usable = window - Math.min(OUTPUT_RESERVE, settings.maxOutputTokens ?? OUTPUT_RESERVE);
  const trigger = Math.min(usable - COMPACTION_BUFFER, Math.floor((usable * (settings.compactAtPercent ?? 100)) / 100));
  return trigger > 0 ? trigger : null;
}

export interface ContextSources {
  settings: Settings;
  layers: SettingsLayer[];
  report?: Report | undefined;
  /** When the process that holds the session began. */
  startedAt?: number | undefined;
}

/** Before a process's first turn the agent prints the model's full size, which it then stops using. */
function stated(facts: Facts, model: string, startedAt?: number): Evidence | undefined {
  if (!facts.window.stated) return undefined;
  const { tokens, turnBefore } = facts.window.stated;
  const mayBeTemporary = tokens === EXTENDED && knownModel(model)?.autoWindow !== undefined;
  const followsOwnTurn = turnBefore !== null && startedAt !== undefined && startedAt <= turnBefore;
  return !mayBeTemporary || followsOwnTurn || turnBefore === facts.lastTurnAt ? { tokens, source: "agent" } : undefined;
}

/** A report says nothing about the window after a model switch, or after the agent has printed another. */
function stillApplies(report: Report, model: string, facts: Facts): boolean {
  const { stated, chosenModel } = facts.window;
  if (stated && stated.at > report.savedAt) return false;
  if (report.model === undefined || belongsToLastTurn(report, facts)) return true;
  return chosenModel ? isSameModel(report.model, model) : baseName(report.model) === baseName(model);
}

/** The figure that Claude Code's status line would show, from the best evidence there is of its window. */
export function claudeContext(facts: Facts, sources: ContextSources): Context {
  const { settings, layers, startedAt } = sources;
  const model = chosenModel(facts) ?? facts.model ?? "";
  const known = knownModel(model);
  const agentSettings = windowSettings(layers, model);
  const configured = configuredWindow(
    settings,
    model,
    facts.window.isChoicePending ? null : facts.model,
    baseName(model),
  );
  const [printed, derived] = [stated(facts, model, startedAt), derive(facts, model, agentSettings)];
  const report = sources.report && stillApplies(sources.report, model, facts) ? sources.report : undefined;
  const evidence: Evidence | undefined = configured
    ? { tokens: configured, source: "setting" }
    : ((report && reported(report, [printed?.tokens, derived?.tokens, known?.autoWindow])) ?? printed ?? derived);

  const window = evidence ? { ...evidence, compactsAt: compactsAt(evidence.tokens, agentSettings) } : null;
  const context = contextOf(facts, window);
  if (!configured && report?.percent !== undefined && belongsToLastTurn(report, facts)) {
    context.percent = Math.round(report.percent);
  }
  if (!window) return context;

  const isResumed = startedAt !== undefined && facts.window.hasExited;
  const isPastTrigger = window.compactsAt !== null && (facts.tokens ?? 0) >= window.compactsAt;
  if (window.doubt) context.caveats.push(window.doubt);
  if (isResumed && window.source === "model" && window.tokens === known?.autoWindow) {
    context.caveats.push(BEFORE_FIRST_REPLY);
  }
  if (isPastTrigger && window.tokens === known?.compactsLateAt) context.caveats.push(COMPACTS_LATE);
  return context;
}
