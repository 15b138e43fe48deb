// The turns, figures and spend in a Copilot CLI transcript.
import { AFTER_COMPACTION, type SessionEvent } from "../../model/events";
import type { Spend } from "../../model/spend";
import { asCount, asFields, asList, asText, type Fields } from "../shared/fields";
import { totalOf } from "../shared/usage";
import { isOlder } from "../shared/versions";
import { NumberedCalls } from "./numbered-calls";
import { cacheLifetimeIn, isCopied, recordedSpend, usageIn } from "./spend";
import { type CopilotState, FIRST_WITH_USAGE, type Line, type Thread } from "./state";
import type { StoredCall } from "./store";

/** The calls that carry another context than the conversation's. They are billed, and are no turns. */
const SIDE_CALLS: unknown[] = ["conversation-compaction", "conversation-sampling", "conversation-background"];
const COUNTED_AT_EXIT = "This is Copilot CLI's own count of the context when it last quit.";
const CLEARED = "The context was cleared. Its size is not recorded until the next reply.";
const TRUNCATED = "Estimated after Copilot CLI dropped old messages, until the next reply.";

export class Figures {
  readonly #numbered: NumberedCalls;

  constructor(
    private readonly state: CopilotState,
    private readonly emitFor: (subagentId: string | null, event: SessionEvent) => void,
  ) {
    this.#numbered = new NumberedCalls(state.id, state.models, (subagentId, spend) => this.#spend(subagentId, spend));
  }

  /** A model's window is recorded only with its replies. */
  select({ at, thread }: Line, model: string | undefined): void {
    if (!model) return;
    if (thread === this.state.main) this.state.chosenModel = model === "auto" ? null : model;
    this.#emit(thread, { type: "details", details: { model } });
    if (thread.model === null) return;
    this.#emit(thread, { type: "modelChoice", model, isPending: model !== thread.model });
    this.#emit(thread, { type: "window", at, tokens: thread.window });
  }

  usageRecord(line: Line): void {
    const counts = asFields(line.data["usage"]) ?? {};
    Object.assign(this.state, { hasUsageRecords: true, storedCalls: [] });
    this.#recordedSpend(line, counts);
    if (!SIDE_CALLS.includes(counts["interactionType"])) this.#turn(line.thread, line.at, counts);
  }

  /** A tool that calls a model of its own is billed apart from the reply that called it. */
  toolUsage(line: Line): void {
    const counts = asFields(line.data["toolUsage"]);
    if (counts) this.#recordedSpend(line, counts);
  }

  /** Counts the calls from `session-store.db` that are no newer than this line. */
  takeStoredCalls({ at }: Line): void {
    const { storedCalls, lastAt, hasUsageRecords } = this.state;
    while (storedCalls[0] && storedCalls[0].at <= lastAt) {
      const call = storedCalls.shift() as StoredCall;
      // A compaction's usage is in its own line.
      if (!hasUsageRecords && !call.isCompaction) this.#storedCall(call, Math.min(call.at, at ?? call.at));
    }
  }

  reply(line: Line): void {
    const { data, thread } = line;
    const { turn, call } = thread;
    this.#replySpend(line);
    if (turn && call.hasUsage) this.#emit(thread, { type: "revision", ...turn, replacedUsage: turn.usage });
    if (call.hasUsage || asCount(data["chunkIndex"]) > 0) return;
    // The chosen model can be `auto`.
    const model = asText(data["model"]);
    if (model) this.#emit(thread, { type: "details", details: { model } });
    this.#emit(thread, { type: "replyWithoutUsage", isMalformed: !isOlder(this.state.version, FIRST_WITH_USAGE) });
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
    this.#emit(thread, { type: "compaction", at });
    this.#emit(thread, { type: "figure", tokens, estimateReason: AFTER_COMPACTION });
  }

  clearing({ at, thread }: Line): void {
    thread.turn = null;
    this.#emit(thread, { type: "compaction", at });
    this.#emit(thread, { type: "figure", tokens: null, estimateReason: CLEARED });
  }

  truncation({ data, thread }: Line): void {
    const { turn } = thread;
    const removed = asCount(data["tokensRemovedDuringTruncation"]);
    if (!turn || removed === 0) return;
    thread.turn = null;
    // What was removed can include results that came after the last call.
    const tokens = Math.max(turn.tokens - removed, asCount(data["postTruncationTokensInMessages"])) || null;
    this.#emit(thread, { type: "figure", tokens, estimateReason: TRUNCATED });
  }

  /** Only this line gives the cache's lifetime in the versions that write no usage records. It follows a prompt's last call. */
  checkpoint({ data, thread }: Line): void {
    for (const cache of asList(data["modelCacheState"])) {
      const [model, cacheLifetimeMs, { turn }] = [asText(cache["modelId"]), cacheLifetimeIn(cache), thread];
      if (!model || !cacheLifetimeMs) continue;
      this.#numbered.of(model).cacheLifetimeMs = cacheLifetimeMs;
      if (!turn || turn.cacheLifetimeMs || model !== thread.model) continue;
      turn.cacheLifetimeMs = cacheLifetimeMs;
      this.#emit(thread, { type: "revision", ...turn, replacedUsage: turn.usage });
    }
  }

  /** The process before may have been killed, and then left no totals. */
  resume(): void {
    this.#numbered.endRun();
  }

  /** Where nothing else gave the calls' usage, the line at exit has its sum and a count of the context. */
  exit({ recordedAt, data, thread }: Line): void {
    const { state } = this;
    if (recordedAt === null || !this.#lacksUsageRecords) return;
    const hasShared = this.#numbered.addTotals(data["modelMetrics"], recordedAt, isCopied(state, recordedAt));
    this.#numbered.endRun();
    if (!hasShared) return;
    state.billedUntil = recordedAt;
    const tokens = asCount(data["currentTokens"]);
    if (tokens && !thread.call.hasUsage)
      this.#emit(thread, { type: "figure", tokens, estimateReason: COUNTED_AT_EXIT });
  }

  get #lacksUsageRecords(): boolean {
    return !this.state.hasUsageRecords && isOlder(this.state.version, FIRST_WITH_USAGE);
  }

  #replySpend({ recordedAt: at, data, thread }: Line): void {
    const { state } = this;
    const model = asText(data["model"]);
    if (at === null || !this.#lacksUsageRecords || isCopied(state, at) || (!model && thread.call.hasUsage)) return;
    const reply = { at, output: asCount(data["outputTokens"]), subagentId: thread.subagentId };
    this.#numbered.addReply(model, state.chosenModel, reply, asCount(data["chunkIndex"]) > 0);
  }

  /** `turnAt` is the call's time, unless that lies in the future. */
  #storedCall({ at, subagentId, usage: counts }: StoredCall, turnAt: number): void {
    const { state } = this;
    const thread = [state.main, ...state.subagents].find((known) => known.subagentId === subagentId);
    const usage = usageIn(counts);
    if (totalOf(usage) > 0 && at > state.billedUntil)
      this.#numbered.addStored(asText(counts["model"]) ?? "", at, thread?.subagentId ?? null, usage);
    // The store keeps the calls that a rewind has cut from the transcript.
    if (thread && !thread.call.hasUsage && at >= (thread.call.beganAt ?? at + 1)) this.#turn(thread, turnAt, counts);
  }

  #turn(thread: Thread, at: number | null, counts: Fields): void {
    const usage = usageIn(counts);
    if (at === null || totalOf(usage) === 0) return;
    thread.call.hasUsage = true;
    thread.model = asText(counts["model"]) ?? thread.model;
    thread.window = asCount(counts["maxPromptTokens"]) || null;
    if (thread.model) this.#emit(thread, { type: "details", details: { model: thread.model } });
    const cacheLifetimeMs = cacheLifetimeIn(counts) ?? this.#numbered.of(thread.model ?? "").cacheLifetimeMs;
    thread.turn = { at, tokens: totalOf(usage), usage, cacheLifetimeMs };
    this.#emit(thread, { type: "turn", ...thread.turn });
    this.#emit(thread, { type: "window", at, tokens: thread.window });
  }

  #recordedSpend({ id, recordedAt: at, thread }: Line, counts: Fields): void {
    if (id === undefined || at === null) return;
    const spend = recordedSpend(this.state, id, at, counts, thread.model);
    if (totalOf(spend.usage) > 0) this.#spend(thread.subagentId, spend);
  }

  #spend(subagentId: string | null, spend: Spend): void {
    this.emitFor(subagentId, spend);
    if (subagentId !== null) this.emitFor(null, spend);
  }

  #emit({ subagentId }: Thread, event: SessionEvent): void {
    this.emitFor(subagentId, event);
  }
}
