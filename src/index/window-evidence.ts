import { inputTokens } from "../model/context";
import type { SessionEvent } from "../model/events";
import type { Facts } from "../model/facts";
import { type Observation, observationKey, withObservation } from "../model/observations";

const REMEMBERED_MODELS = 8;
const REMEMBERED_OBSERVATIONS = 16;
/** Half of the smallest usual trigger. A smaller request refutes nothing. */
const LEAST_TELLING_TOKENS = 80_000;
/** After a first request of this size an agent may widen the window, for that session alone. */
const WIDENING_TOKENS = 180_000;

function observe(facts: Facts, observation: Observation): void {
  const { window, role } = facts;
  if (role === "helper" || window.isChoicePending || (window.openingTokens ?? 0) > WIDENING_TOKENS) return;
  const key = observationKey(facts);
  window.observed ??= {};
  window.observed[key] = withObservation(window.observed[key] ?? [], observation).slice(-REMEMBERED_OBSERVATIONS);
}

/** The part of the summary that keeps what a transcript reveals about its window. */
export function addWindowEvidence(facts: Facts, event: SessionEvent): void {
  const { window, model, lastTurnAt } = facts;
  switch (event.type) {
    case "turn":
    case "revision":
      if (window.hasExited) Object.assign(window, { hasExited: false, stated: null, modelsUsed: [] });
      if (model !== null && !window.modelsUsed.includes(model))
        window.modelsUsed = [model, ...window.modelsUsed].slice(0, REMEMBERED_MODELS);
      window.isChoicePending = false;
      window.openingTokens ??= Math.min(event.tokens, inputTokens(event.usage));
      window.peakTokens = Math.max(window.peakTokens, event.tokens);
      if (event.tokens >= LEAST_TELLING_TOKENS) observe(facts, { kind: "request", at: event.at, tokens: event.tokens });
      break;
    case "modelChoice":
      if (event.isPending || (window.chosenModel !== null && window.chosenModel !== event.model)) window.stated = null;
      window.chosenModel = event.model;
      window.isChoicePending = event.isPending;
      break;
    case "window":
      window.stated = event.tokens ? { tokens: event.tokens, at: event.at ?? 0, turnBefore: lastTurnAt } : null;
      break;
    case "compaction":
      if (event.triggeredAt && event.at !== null)
        observe(facts, { kind: "compaction", at: event.at, tokens: event.triggeredAt });
      window.openingTokens = null;
      break;
    case "exit":
      window.hasExited = true;
  }
}
