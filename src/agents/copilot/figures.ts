// The turns, figures and spend in a Copilot CLI transcript.
import { AFTER_COMPACTION, type SessionEvent } from "../../model/events";
import type { Spend } from "../../model/spend";
import { asCount, asFields, asText, type Fields } from "../fields";
import { totalOf } from "../usage";
import { isOlder } from "../versions";
import { numberedSpend, recordedSpend, spendAtExit, usageIn } from "./spend";
import { type CopilotState, FIRST_WITH_USAGE, type Line, type Thread } from "./state";
import type { StoredCall } from "./store";

/** The calls that carry another context than the conversation's. They are billed, and are no turns. */
const SIDE_CALLS: unknown[] = ["conversation-compaction", "conversation-sampling", "conversation-background"];
const COUNTED_AT_EXIT = "This is Copilot CLI's own count of the context when it last quit.";

export class Figures {
  constructor(
    private readonly state: CopilotState,
    private readonly emit: (thread: Thread, event: SessionEvent) => void,
  ) {}

  /** A model's window is recorded only with its replies. */
  select({ at, thread }: Line, model: string | undefined): void {
    if (!model) return;
    this.emit(thread, { type: "details", details: { model } });
    if (thread.model === null) return;
    this.emit(thread, { type: "modelChoice", model, isPending: model !== thread.model });
    this.emit(thread, { type: "window", at, tokens: thread.window });
  }

  usageRecord(line: Line): void {
    const counts = asFields(line.data["usage"]) ?? {};
    Object.assign(this.state, { hasUsageRecords: true, storedCalls: [] });
    this.#recordedSpend(line, counts);
    if (!SIDE_CALLS.includes(counts["interactionType"])) this.#turn(line.thread, line.at, counts);
  }

  /** Takes the stored calls that the transcript has reached. */
  takeStoredCalls(): void {
    const { storedCalls, lastAt, hasUsageRecords } = this.state;
    while (storedCalls[0] && storedCalls[0].at <= lastAt) {
      const call = storedCalls.shift() as StoredCall;
      // A compaction's usage is in its own line.
      if (!hasUsageRecords && !call.isCompaction) this.#storedCall(call);
    }
  }

  reply({ data, thread }: Line): void {
    const { turn, call } = thread;
    if (turn && call.hasUsage) this.emit(thread, { type: "revision", ...turn, replacedUsage: turn.usage });
    if (call.hasUsage || asCount(data["chunkIndex"]) > 0) return;
    // The chosen model can be `auto`.
    const model = asText(data["model"]);
    if (model) this.emit(thread, { type: "details", details: { model } });
    this.emit(thread, { type: "replyWithoutUsage", isMalformed: !isOlder(this.state.version, FIRST_WITH_USAGE) });
  }

  compaction(line: Line): void {
    const { at, data, thread } = line;
    this.#recordedSpend(line, asFields(data["compactionTokensUsed"]) ?? {});
    if (data["success"] !== true) return;
    const after = asCount(data["postCompactionTokens"]);
    const fixed = asCount(data["systemTokens"]) + asCount(data["toolDefinitionsTokens"]);
    // Older versions count only the messages.
    const leavesOutFixed = after < fixed + asCount(data["conversationTokens"]) / 2;
    const tokens = (leavesOutFixed ? after + fixed : after) || null;
    thread.turn = null;
    this.emit(thread, { type: "compaction", at });
    this.emit(thread, { type: "figure", tokens, estimateReason: AFTER_COMPACTION });
  }

  /** Where nothing else gave the calls' usage, the line at exit has its sum and a count of the context. */
  exit({ at, data, thread }: Line): void {
    const { state } = this;
    const isCopy = at === null || at < (state.startedAt ?? 0);
    if (isCopy || state.hasUsageRecords || !isOlder(state.version, FIRST_WITH_USAGE)) return;
    const spends = spendAtExit(state, at, data["modelMetrics"]);
    if (spends.length === 0) return;
    state.billedUntil = at;
    for (const spend of spends) this.#spend(thread, spend);
    const tokens = asCount(data["currentTokens"]);
    if (tokens && !thread.call.hasUsage) this.emit(thread, { type: "figure", tokens, estimateReason: COUNTED_AT_EXIT });
  }

  #storedCall({ at, subagentId, usage: counts }: StoredCall): void {
    const { state } = this;
    const thread = [state.main, ...state.subagents].find((known) => known.subagentId === subagentId);
    const usage = usageIn(counts);
    if (totalOf(usage) > 0 && at > state.billedUntil)
      this.#spend(thread ?? state.main, numberedSpend(state, at, asText(counts["model"]) ?? "", usage));
    // The store keeps the calls that a rewind has cut from the transcript.
    if (thread && !thread.call.hasUsage && at >= (thread.call.beganAt ?? at + 1)) this.#turn(thread, at, counts);
  }

  #turn(thread: Thread, at: number | null, counts: Fields): void {
    const usage = usageIn(counts);
    if (at === null || totalOf(usage) === 0) return;
    thread.call.hasUsage = true;
    thread.model = asText(counts["model"]) ?? thread.model;
    thread.window = asCount(counts["maxPromptTokens"]) || null;
    if (thread.model) this.emit(thread, { type: "details", details: { model: thread.model } });
    thread.turn = { at, tokens: totalOf(usage), usage };
    this.emit(thread, { type: "turn", ...thread.turn });
    this.emit(thread, { type: "window", at, tokens: thread.window });
  }

  #recordedSpend({ id, at, thread }: Line, counts: Fields): void {
    if (id === undefined || at === null) return;
    const spend = recordedSpend(this.state, id, at, counts, thread.model);
    if (totalOf(spend.usage) > 0) this.#spend(thread, spend);
  }

  #spend(thread: Thread, spend: Spend): void {
    this.emit(thread, spend);
    if (thread !== this.state.main) this.emit(this.state.main, spend);
  }
}
