import type { SessionReading } from "../../model/compose";
import { configuredWindow, contextOf, percentOf, type Window } from "../../model/context";
import type { Facts } from "../../model/facts";
import type { Observation, Rule, Verdict } from "../../model/observations";
import type { Settings } from "../../model/settings";
import { MINUTE } from "../../model/time";
import { belongsToLastTurn, type Report } from "./bridge/report";
import { BEFORE_FIRST_REPLY, chosenModel, compactsAt, derive, type Evidence, guess } from "./derived-window";
import { baseName, EXTENDED, isSameModel, knownModel, STANDARD } from "./models";
import { type SettingsLayer, windowSettings } from "./settings";

const COMPACTS_LATE = "With this model, Claude Code was seen to go past its trigger until the API refuses a request.";

const LEARNED = {
  compaction: "The trigger is where Claude Code last compacted by itself with this version and model.",
  request: "Claude Code has gone past the expected trigger with this version and model.",
  report: "The window is the one that Claude Code reported for another session with this version and model.",
};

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

export interface ContextSources {
  settings: Settings;
  layers: SettingsLayer[];
  report?: Report | undefined;
  /** When the process that holds the session began. */
  startedAt?: number | undefined;
  /** Corrects or confirms a guess from the evidence of the user's other sessions. */
  learn(rule: Rule, isLikeOthers: boolean): Promise<Verdict>;
}

/** A guess, as the user's own sessions correct or confirm it. */
async function learned(
  facts: Facts,
  model: string,
  window: Evidence & Window,
  { layers, learn }: ContextSources,
): Promise<Evidence & Window> {
  if (!window.isRule || window.compactsAt === null || facts.window.isChoicePending) return window;
  const sizes = knownModel(model)?.sizes ?? [];
  const settings = windowSettings(layers, model);
  const isLikeOthers = !settings.window && (chosenModel(facts) !== null || sizes.length === 1);
  const rule = { window: window.tokens, compactsAt: window.compactsAt };
  const { window: tokens, basis, isOutgrown, ...verdict } = await learn(rule, isLikeOthers);
  if (basis === null) return window;
  if (basis === "confirmed")
    return { tokens, source: tokens === settings.window ? "agent-settings" : "model", compactsAt: verdict.compactsAt };
  const nextSize = isOutgrown ? sizes.find((size) => size > tokens) : undefined;
  const trigger = nextSize ? compactsAt(nextSize, settings) : verdict.compactsAt;
  return { ...window, tokens, compactsAt: trigger, doubt: `${window.doubt} ${LEARNED[basis]}` };
}

/** Whether a report tells what other sessions get. After a resume it names the full size until the first reply. */
function isTypical({ version, savedAt }: Report, window: Window, { lastTurnAt, ...facts }: Facts): boolean {
  if ((version ?? facts.version) !== facts.version || facts.window.isChoicePending) return false;
  return window.tokens !== EXTENDED || savedAt < (lastTurnAt ?? 0) + MINUTE;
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
export async function claudeContext(
  facts: Facts,
  sources: ContextSources,
): Promise<Pick<SessionReading, "context" | "windowReport">> {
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
  const fromReport = report && reported(report, [printed?.tokens, derived?.tokens, known?.autoWindow]);
  const evidence: Evidence | undefined = configured
    ? { tokens: configured, source: "setting" }
    : (fromReport ?? printed ?? derived);

  const expected = evidence && { ...evidence, compactsAt: compactsAt(evidence.tokens, agentSettings) };
  const window = expected ? await learned(facts, model, expected, sources) : null;
  const context = contextOf(facts, window);
  if (!configured && report?.percent !== undefined && belongsToLastTurn(report, facts)) {
    context.percent = Math.round(report.percent);
  }
  if (!window) return { context };

  const isResumed = startedAt !== undefined && facts.window.hasExited;
  const isPastTrigger = window.compactsAt !== null && (facts.tokens ?? 0) >= window.compactsAt;
  if (window.doubt) context.caveats.push(window.doubt);
  if (isResumed && window.source === "model" && window.tokens === known?.autoWindow) {
    context.caveats.push(BEFORE_FIRST_REPLY);
  }
  if (isPastTrigger && window.tokens === known?.compactsLateAt) context.caveats.push(COMPACTS_LATE);

  if (!report || evidence !== fromReport || !derived?.isRule || !isTypical(report, window, facts)) return { context };
  const windowReport: Observation = {
    kind: "report",
    at: report.savedAt,
    tokens: window.tokens,
    compactsAt: window.compactsAt,
  };
  return { context, windowReport };
}
