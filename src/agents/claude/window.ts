import { configuredWindow, contextOf, percentOf, type Window } from "../../model/context";
import type { Context } from "../../model/session";
import type { Settings } from "../../model/settings";
import type { Digest } from "../agent";
import { isOlder } from "../homes";
import { belongsToLastTurn, type Report } from "./bridge/report";
import type { ClaudeMemo } from "./memo";
import { AUTO_WINDOW_VERSIONS, asksForExtended, baseName, EXTENDED, isSameModel, knownModel, STANDARD } from "./models";
import { type SettingsLayer, type WindowSettings, windowSettings } from "./settings";

const OUTPUT_RESERVE = 20_000;
const COMPACTION_BUFFER = 13_000;

const BEFORE_FIRST_REPLY =
  "Until its first reply after a resume or a model switch, Claude Code measures against the model's full size.";
const COMPACTS_LATE = "With this model, Claude Code was seen to go past its trigger until the API refuses a request.";

type Evidence = Omit<Window, "compactsAt"> & { doubt?: string };

const guess = (tokens: number, doubt: string): Evidence => ({ tokens, source: "guess", doubt });

/** The choice on record. An alias or a gateway's name gives way to replies from a model in the table. */
function chosenModel({ facts, memo }: Digest<ClaudeMemo>): string | null {
  const { chosenModel: chosen, switchedTo } = memo;
  if (switchedTo) return switchedTo;
  if (chosen === null || facts.model === null || baseName(chosen) === baseName(facts.model)) return chosen;
  return knownModel(chosen) || !knownModel(facts.model) ? chosen : null;
}

/** How much the model can hold. */
function sizeOf(digest: Digest<ClaudeMemo>, model: string, settings: WindowSettings): Evidence | undefined {
  const sizes = knownModel(model)?.sizes;
  const chosen = chosenModel(digest);
  if (settings.extendedDisabled && sizes) return { tokens: STANDARD, source: "agent-settings" };
  if (chosen && asksForExtended(chosen)) return { tokens: EXTENDED, source: "model" };
  if (!sizes) {
    return settings.unknownModelSize ? { tokens: settings.unknownModelSize, source: "agent-settings" } : undefined;
  }
  const [usual = STANDARD, larger] = sizes;
  if (chosen || !larger) return { tokens: usual, source: "model" };

  const { defaultModel = "" } = settings;
  const extendedByDefault = asksForExtended(defaultModel) && baseName(model).includes(baseName(defaultModel));
  const tokens = extendedByDefault || digest.memo.peakTokens > usual ? larger : usual;
  return guess(tokens, "The window is a guess: this transcript does not record whether 1M context was chosen.");
}

/** A process takes up the smaller default with its first reply from any model that has one. */
function hasUsedAutoWindow({ facts, memo }: Digest<ClaudeMemo>): boolean {
  const models = memo.processEnded ? [] : [facts.model ?? "", ...memo.earlierModels];
  return models.some((model) => knownModel(model)?.autoWindow);
}

/** The window that follows from the agent's settings and the model table. */
function derive(digest: Digest<ClaudeMemo>, model: string, settings: WindowSettings): Evidence | undefined {
  const size = sizeOf(digest, model, settings);
  if (settings.compactionDisabled) return size;
  if (settings.window && settings.window <= (size?.tokens ?? EXTENDED)) {
    const restsOnGuess = size?.source === "guess" && settings.window > STANDARD;
    return restsOnGuess ? { ...size, tokens: settings.window } : { tokens: settings.window, source: "agent-settings" };
  }
  const autoWindow = knownModel(model)?.autoWindow;
  if (!size || !autoWindow || autoWindow >= size.tokens || settings.window || settings.compactAtPercent) return size;

  const { version } = digest.facts;
  if (isOlder(version, AUTO_WINDOW_VERSIONS.absentBefore)) return size;
  if (digest.memo.switchedTo && !hasUsedAutoWindow(digest)) return guess(size.tokens, BEFORE_FIRST_REPLY);
  const widened = 2 * (digest.memo.openingTokens ?? 0) + OUTPUT_RESERVE + COMPACTION_BUFFER;
  if (widened > autoWindow) {
    const tokens = Math.min(size.tokens, Math.floor(widened / 1000) * 1000);
    return guess(tokens, "The window is a guess: Claude Code widens it after a large first request.");
  }
  if (!isOlder(version, AUTO_WINDOW_VERSIONS.presentFrom)) return { tokens: autoWindow, source: "model" };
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
function stated({ facts, memo }: Digest<ClaudeMemo>, model: string, startedAt?: number): Evidence | undefined {
  if (!memo.stated) return undefined;
  const { tokens, turnBefore } = memo.stated;
  const mayBePassing = tokens === EXTENDED && knownModel(model)?.autoWindow !== undefined;
  const followsOwnTurn = turnBefore !== null && startedAt !== undefined && startedAt <= turnBefore;
  return !mayBePassing || followsOwnTurn || turnBefore === facts.lastTurnAt ? { tokens, source: "agent" } : undefined;
}

/** A report says nothing about the window after a model switch, or after the agent has printed another. */
function stillApplies(report: Report, model: string, { facts, memo }: Digest<ClaudeMemo>): boolean {
  if (memo.stated && memo.stated.at > report.savedAt) return false;
  if (report.model === undefined || belongsToLastTurn(report, facts)) return true;
  return memo.chosenModel ? isSameModel(report.model, model) : baseName(report.model) === baseName(model);
}

/** The figure that Claude Code's status line would show, from the best evidence there is of its window. */
export function claudeContext(digest: Digest<ClaudeMemo>, sources: ContextSources): Context {
  const { facts, memo } = digest;
  const { settings, layers, startedAt } = sources;
  const model = chosenModel(digest) ?? facts.model ?? "";
  const known = knownModel(model);
  const agentSettings = windowSettings(layers, model);
  const configured = configuredWindow(settings, model, memo.switchedTo ?? facts.model, baseName(model));
  const [printed, derived] = [stated(digest, model, startedAt), derive(digest, model, agentSettings)];
  const report = sources.report && stillApplies(sources.report, model, digest) ? sources.report : undefined;
  const evidence: Evidence | undefined = configured
    ? { tokens: configured, source: "setting" }
    : ((report && reported(report, [printed?.tokens, derived?.tokens, known?.autoWindow])) ?? printed ?? derived);

  const window = evidence ? { ...evidence, compactsAt: compactsAt(evidence.tokens, agentSettings) } : null;
  const context = contextOf(facts, window);
  if (!configured && report?.percent !== undefined && belongsToLastTurn(report, facts)) {
    context.percent = Math.round(report.percent);
  }
  if (!window) return context;

  const isResumed = startedAt !== undefined && memo.processEnded;
  const isPastTrigger = window.compactsAt !== null && (facts.tokens ?? 0) >= window.compactsAt;
  if (window.doubt) context.caveats.push(window.doubt);
  if (isResumed && window.source === "model" && window.tokens === known?.autoWindow) {
    context.caveats.push(BEFORE_FIRST_REPLY);
  }
  if (isPastTrigger && window.tokens === known?.compactsLateAt) context.caveats.push(COMPACTS_LATE);
  return context;
}
