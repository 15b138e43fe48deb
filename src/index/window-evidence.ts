import { inputTokens } from "../model/context";
import type { SessionEvent } from "../model/events";
import type { Facts } from "../model/facts";

const REMEMBERED_MODELS = 8;

/** The part of the summary that keeps what a transcript reveals about its window. */
export function addWindowEvidence({ window, model, lastTurnAt }: Facts, event: SessionEvent): void {
  switch (event.type) {
    case "turn":
    case "revision":
      if (window.hasExited) Object.assign(window, { hasExited: false, stated: null, modelsUsed: [] });
      if (model !== null && !window.modelsUsed.includes(model))
        window.modelsUsed = [model, ...window.modelsUsed].slice(0, REMEMBERED_MODELS);
      window.isChoicePending = false;
      window.openingTokens ??= Math.min(event.tokens, inputTokens(event.usage));
      window.peakTokens = Math.max(window.peakTokens, event.tokens);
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
      window.openingTokens = null;
      break;
    case "exit":
      window.hasExited = true;
  }
}
