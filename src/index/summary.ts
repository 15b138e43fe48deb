// The reducer behind every row: it folds a transcript's events into its facts.
import type { SessionEvent, Turn } from "../model/events";
import type { Facts } from "../model/facts";
import type { TokenTotals } from "../model/session";
import { label } from "../model/text";
import { embeddedFacts } from "./embedded";
import { addWindowEvidence } from "./window-evidence";

const HISTORY_TURNS = 24;
/** The details that are shown as they were recorded, and so must be one short line. */
const LABELS = ["userTitle", "agentTitle", "branch", "model", "version"] as const;

export function summarise(facts: Facts, event: SessionEvent): void {
  addWindowEvidence(facts, event);
  switch (event.type) {
    case "turn":
      facts.turns++;
      facts.lastTurnBeganAt = event.at;
      if (facts.history.push(event.tokens) > HISTORY_TURNS) facts.history.shift();
      takeTurn(facts, event);
      break;
    case "revision":
      facts.history[Math.max(0, facts.history.length - 1)] = event.tokens;
      addUsage(facts.totals, event.replacedUsage, -1);
      takeTurn(facts, event);
      break;
    case "activity":
      facts.lastRecordAt = event.at ?? facts.lastRecordAt;
      facts.activity = event.activity;
      if (facts.unknown) facts.unknown.inARow = 0;
      break;
    case "progress":
      facts.progressAt = event.at ?? facts.progressAt;
      break;
    case "prompt":
      if (!event.isAside) facts.firstPrompt ??= label(event.title ?? event.text);
      break;
    case "details":
      Object.assign(facts, event.details);
      for (const key of LABELS) if (key in event.details) facts[key] = label(facts[key]);
      break;
    case "figure":
      facts.tokens = event.tokens;
      facts.estimateReason = event.estimateReason;
      if (event.isOldFill) facts.isOldFill = true;
      else delete facts.isOldFill;
      facts.pendingTokens = 0;
      break;
    case "compaction":
      facts.compactions++;
      facts.turnsAtCompaction = facts.turns;
      facts.cacheExpiresAt = null;
      facts.figureAt = event.at ?? facts.figureAt;
      facts.lastRecordAt = event.at ?? facts.lastRecordAt;
      break;
    case "replyWithoutUsage":
      facts.repliesWithoutUsage++;
      if (event.isMalformed) facts.malformedReplies++;
      break;
    case "cost":
      if (facts.lastRecordAt !== null) facts.cost = { usd: event.usd, reportedAt: facts.lastRecordAt };
      break;
    case "limits":
      facts.limits = { ...facts.limits, [event.bucket]: event.limits };
      break;
    case "embedded":
      summarise(embeddedFacts(facts, event.subagentId), event.event);
      break;
    case "unknownRecord":
      facts.unknown ??= { conversation: 0, inARow: 0 };
      facts.unknown.inARow++;
      if (event.mayBeConversation) facts.unknown.conversation++;
      break;
    case "damaged":
      facts.damaged = { lines: (facts.damaged?.lines ?? 0) + 1, reason: event.reason, afterLastTurn: true };
  }
}

function takeTurn(facts: Facts, { at, tokens, usage, pendingTokens = 0, cacheLifetimeMs }: Turn): void {
  facts.tokens = tokens;
  facts.estimateReason = null;
  delete facts.isOldFill;
  facts.pendingTokens = pendingTokens;
  facts.lastTurnAt = facts.figureAt = facts.lastRecordAt = facts.progressAt = at;
  facts.cacheExpiresAt = cacheLifetimeMs ? at + cacheLifetimeMs : null;
  facts.repliesWithoutUsage = facts.malformedReplies = 0;
  if (facts.damaged) facts.damaged.afterLastTurn = false;
  if (facts.unknown) delete facts.unknown;
  addUsage(facts.totals, usage, 1);
}

function addUsage(totals: TokenTotals, usage: TokenTotals, sign: 1 | -1): void {
  totals.input += sign * usage.input;
  totals.cacheRead += sign * usage.cacheRead;
  totals.cacheWrite += sign * usage.cacheWrite;
  totals.output += sign * usage.output;
}
