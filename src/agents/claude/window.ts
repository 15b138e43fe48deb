import { configuredWindow, contextOf, percentOf, type Window } from "../../model/context";
import type { Context } from "../../model/session";
import type { Settings } from "../../model/settings";
import type { Digest } from "../agent";
import { isOlder } from "../homes";
import { belongsToLastTurn, type Report } from "./bridge/report";
import type { ClaudeMemo } from "./memo";
import { AUTO_WINDOW_VERSIONS, asksForExtended, baseName, EXTENDED, MODELS, STANDARD } from "./models";
import { type SettingsLayer, type WindowSettings, windowSettings } from "./settings";

const OUTPUT_RESERVE = 20_000;
const COMPACTION_BUFFER = 13_000;

type Evidence = Omit<Window, "compactsAt"> & { doubt?: string };

const guess = (tokens: number, doubt: string): Evidence => ({ tokens, source: "guess", doubt });

/** The choice on record, unless the replies come from another model of ours: then it fell back, or has not switched yet. */
function chosenModel({ facts, memo }: Digest<ClaudeMemo>): string | null {
  const { chosenModel: chosen } = memo;
  if (chosen === null || facts.model === null || baseName(chosen) === baseName(facts.model)) return chosen;
  return MODELS.has(baseName(chosen)) || !MODELS.has(baseName(facts.model)) ? chosen : null;
}

/** How much the model can hold. */
function sizeOf(digest: Digest<ClaudeMemo>, model: string, settings: WindowSettings): Evidence | undefined {
  const sizes = MODELS.get(baseName(model))?.sizes;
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

/** The window that follows from the agent's settings and the model table. */
function derive(digest: Digest<ClaudeMemo>, model: string, settings: WindowSettings): Evidence | undefined {
  const size = sizeOf(digest, model, settings);
  if (settings.compactionDisabled) return size;
  if (settings.window && settings.window <= (size?.tokens ?? EXTENDED)) {
    const restsOnGuess = size?.source === "guess" && settings.window > STANDARD;
    return restsOnGuess ? { ...size, tokens: settings.window } : { tokens: settings.window, source: "agent-settings" };
  }
  const autoWindow = MODELS.get(baseName(model))?.autoWindow;
  if (!size || !autoWindow || autoWindow >= size.tokens || settings.window || settings.compactAtPercent) return size;

  const { version } = digest.facts;
  if (isOlder(version, AUTO_WINDOW_VERSIONS.absentBefore)) return size;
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

/** The figure that Claude Code's status line would show, from the best evidence there is of its window. */
export function claudeContext(
  digest: Digest<ClaudeMemo>,
  sources: { settings: Settings; layers: SettingsLayer[]; report: Report | undefined },
): Context {
  const { facts, memo } = digest;
  const { settings, layers, report } = sources;
  const model = chosenModel(digest) ?? facts.model ?? "";
  const agentSettings = windowSettings(layers, model);
  const configured = configuredWindow(settings, model, facts.model, baseName(model));
  const derived = derive(digest, model, agentSettings);
  const stated: Evidence | undefined = memo.statedWindow ? { tokens: memo.statedWindow, source: "agent" } : undefined;

  const isCurrent = report !== undefined && belongsToLastTurn(report, facts);
  const candidates = [stated?.tokens, derived?.tokens, MODELS.get(baseName(model))?.autoWindow];
  const fromReport = report && (isCurrent || isAbout(report, model, memo)) ? reported(report, candidates) : undefined;
  const evidence: Evidence | undefined = configured
    ? { tokens: configured, source: "setting" }
    : (fromReport ?? stated ?? derived);

  const window = evidence ? { ...evidence, compactsAt: compactsAt(evidence.tokens, agentSettings) } : null;
  const context = contextOf(facts, window);
  if (evidence?.doubt) context.caveats.push(evidence.doubt);
  if (isCurrent && !configured && report.percent !== undefined) context.percent = Math.round(report.percent);
  return context;
}

/** A report from before a model switch says nothing about the window after it. */
function isAbout(report: Report, model: string, { chosenModel: chosen }: ClaudeMemo): boolean {
  if (report.model === undefined) return true;
  return (
    baseName(report.model) === baseName(model) && (!chosen || asksForExtended(chosen) === asksForExtended(report.model))
  );
}
