import { createHash } from "node:crypto";
import { AFTER_COMPACTION } from "../../model/events";
import { type ActivityState, IDLE, IN_TOOL, INTERRUPTED, WORKING } from "../../model/facts";
import { parseTime } from "../../model/time";
import type { DecoderOutput } from "../../transcripts/format";
import { asCount, asFields, asText, type Fields, textIn } from "../shared/fields";
import { unknownRecord } from "../shared/unknown-record";
import { CodexCalls } from "./calls";
import { CodexContext } from "./context";
import { failureIn, promptIn, shellPromptIn } from "./conversation";
import { endsCopy } from "./copies";
import { limitsIn } from "./limits";
import { detailsOf } from "./meta";
import { CALL_TYPES, HOSTED_CALL_TYPES, OUTPUT_TYPES, unknownTypeIn } from "./record-types";
import { sessionMeta, type TokenCount, tokenCountIn } from "./records";
import { emitCounted, noteSpend } from "./spend";
import { type CodexState, MAX_OPEN_CALLS } from "./state";

const OVERFLOWED = "Codex reported that the context window overflowed.";
const AWAITS_PLAN: ActivityState = { state: "waiting", detail: "plan", wants: "plan" };

function activityIn(openCalls: [string, string][]): ActivityState {
  const isOpen = (name: string) => openCalls.some(([, open]) => open === name);
  if (isOpen("request_user_input")) return { state: "waiting", detail: "question", wants: "question" };
  if (isOpen("wait_agent")) return { state: "working", detail: "running a subagent" };
  return openCalls.length > 0 ? IN_TOOL : WORKING;
}

/** What each record of a Codex rollout means. */
export class CodexDecoder {
  readonly #context: CodexContext | undefined;
  readonly #calls: CodexCalls | undefined;
  /** The time that the record gives. Spend and copies go by it, since `checkTime` depends on our clock. */
  #writtenAt: number | null = null;

  constructor(
    private readonly state: CodexState,
    private readonly output: DecoderOutput,
  ) {
    if (output.needs !== "text") return;
    this.#context = new CodexContext(state, output);
    this.#calls = new CodexCalls(state, output);
  }

  decode(parsed: object | undefined): void {
    const { state, output } = this;
    const record = asFields(parsed);
    if (!record || (state.endOrdinal !== null && asCount(record["ordinal"]) >= state.endOrdinal)) return;
    const payload = asFields(record["payload"]);
    this.#writtenAt = parseTime(asText(record["timestamp"]));
    const recordedAt = output.checkTime(this.#writtenAt);
    if (endsCopy(state, record, this.#writtenAt)) state.copying = null;
    // A copied record still tells the fill, but it is no activity of this thread.
    const at = state.copying ? null : recordedAt;
    noteSpend(state, record, state.copying ? null : this.#writtenAt, output);

    const { type } = record;
    if (type === "compacted") this.#compaction(at);
    else if (!payload) this.#unwrapped(record, at);
    else if (type === "session_meta") this.#meta(payload, recordedAt);
    else if (type === "turn_context") this.#model(payload["model"]);
    else if (type === "event_msg") this.#event(payload, at);
    else if (type === "response_item" && !state.copying) this.#item(payload, at);
    if (payload) this.#context?.afterRecord(record, payload, at);
    const unknown = unknownTypeIn(record, state.isUnwrapped);
    if (unknown) output.emit(unknownRecord(record, unknown.type));
  }

  #meta(payload: Fields, at: number | null): void {
    const { state } = this;
    const meta = sessionMeta.safeParse(payload).data ?? {};
    if (state.hasMeta) {
      const createdAt = this.#writtenAt;
      const opensCopy = meta.id !== state.threadId && !state.hasTurn && createdAt !== null;
      if (opensCopy) state.copying ??= { createdAt, lastAt: createdAt };
      return;
    }
    state.hasMeta = true;
    state.threadId = meta.id ?? state.threadId;
    if (meta.history_mode === "paginated") state.recordsRuns = true;
    state.ownOrdinal = meta.subagent_history_start_ordinal ?? null;
    this.output.emit({ type: "details", details: detailsOf(meta) });
    this.#activity(at, IDLE);
  }

  /** In the oldest rollouts the first line is the meta's payload, and the rest are bare items. */
  #unwrapped(record: Fields, at: number | null): void {
    const { state, output } = this;
    if (!state.hasMeta && at !== null && "id" in record && !("type" in record)) {
      state.isUnwrapped = true;
      this.#meta(record, at);
    }
    if (!state.isUnwrapped) return;
    const text = textIn(record["content"]);
    const [, cwd] = /^<environment_context>.*?<cwd>(.+?)<\/cwd>/s.exec(text) ?? [];
    if (cwd) output.emit({ type: "details", details: { cwd } });
    else if (record["type"] !== "message") this.#item(record, null);
    else if (record["role"] === "assistant") {
      this.#reply(() => text, null);
      output.emit({ type: "replyWithoutUsage", isMalformed: false });
    } else if (!/^(<\w+>|# AGENTS\.md)/.test(text)) this.#prompt(record, null);
  }

  #event(event: Fields, at: number | null): void {
    const { state, output } = this;
    // Newer versions write an item where older ones write an event.
    const item = (event["type"] === "item_completed" && asFields(event["item"])) || event;
    this.#calls?.noteEvent(event);
    switch (item["type"]) {
      case "token_count":
        this.#tokenCount(tokenCountIn(event), at);
        break;
      case "task_started":
        state.hasLifecycle = true;
        this.#lifecycle(at, WORKING);
        break;
      case "task_complete": {
        const error = asFields(event["error"]);
        if (error) this.#error(error, at);
        else if (state.reply === "uncounted") output.emit({ type: "replyWithoutUsage", isMalformed: true });
        this.#endTask(at, state.hasPlan && !error ? AWAITS_PLAN : IDLE);
        break;
      }
      case "turn_aborted":
        this.#endTask(at, INTERRUPTED);
        break;
      case "error":
        this.#error(event, at);
        break;
      case "user_message":
      case "UserMessage":
        this.#prompt(item, at);
        break;
      case "thread_goal_updated":
        this.#goal(asText(asFields(event["goal"])?.["objective"]), at);
        break;
      case "agent_message":
      case "AgentMessage":
        this.#reply(() => item["message"] ?? item["content"], at);
        break;
      case "Plan":
        state.hasPlan = true;
        this.#reply(() => item["text"], at, { isPlan: true });
        break;
      case "entered_review_mode":
      case "EnteredReviewMode":
        state.review = "entered";
        break;
      case "exited_review_mode":
      case "ExitedReviewMode":
        // A review's findings are a message of this thread, but their usage is the child's.
        state.reply = "counted";
        delete state.review;
        break;
      case "thread_settings_applied":
        this.#model(asFields(event["thread_settings"])?.["model"]);
    }
  }

  /** Turns are not paired by id: `/review` opens one and closes another. */
  #lifecycle(at: number | null, activity: ActivityState): void {
    this.state.openCalls = [];
    this.state.reply = null;
    delete this.state.hasPlan;
    this.#activity(at, activity);
  }

  #endTask(at: number | null, activity: ActivityState): void {
    delete this.state.review;
    this.#lifecycle(at, activity);
  }

  #prompt(message: Fields, at: number | null): void {
    // Some versions write the request of a review twice.
    if (this.state.review === "requested") return;
    if (this.state.review) this.state.review = "requested";
    const prompt = promptIn(message, at);
    if (prompt) this.output.emit(prompt);
    this.#context?.notePrompt();
    this.#activity(at, WORKING);
  }

  /** `/goal` writes no user message. The goal is recorded again at each change of its progress. */
  #goal(objective: string | undefined, at: number | null): void {
    const { state } = this;
    const digest = objective && createHash("sha1").update(objective).digest("base64");
    if (!digest || digest === state.goalDigest) return;
    state.goalDigest = digest;
    const isModels = state.openCalls.some(([, name]) => name === "create_goal");
    if (!isModels) this.output.emit({ type: "prompt", at, text: objective });
  }

  #reply(content: () => unknown, at: number | null, marks?: { isPlan: true }): void {
    const { state, output } = this;
    if (state.copying) return;
    state.reply ??= "uncounted";
    this.#activity(at, state.hasLifecycle ? state.activity : IDLE);
    const text = output.needs === "text" && textIn(content());
    if (text) output.emit({ type: "replyText", at, text, ...marks });
  }

  #item(item: Fields, at: number | null): void {
    const { state, output } = this;
    const [{ type }, id] = [item, asText(item["call_id"]) ?? ""];
    const shellPrompt = output.needs === "text" && shellPromptIn(item, at);
    if (shellPrompt) output.emit(shellPrompt);
    if (HOSTED_CALL_TYPES.has(type)) this.#calls?.hostedCall(item, at);
    if (CALL_TYPES.has(type)) {
      state.openCalls = [...state.openCalls.slice(1 - MAX_OPEN_CALLS), [id, asText(item["name"]) ?? ""]];
      state.awaitsCount = true;
      this.#calls?.call(item, id, at);
    } else if (OUTPUT_TYPES.has(type)) {
      this.#calls?.result(item, id, at);
      if (!state.openCalls.some(([open]) => open === id)) return;
      state.openCalls = state.openCalls.filter(([open]) => open !== id);
      output.emit({ type: "progress", at });
    } else return;
    this.#activity(at, activityIn(state.openCalls));
  }

  #tokenCount({ info, limits }: TokenCount, at: number | null): void {
    const { state, output } = this;
    const report = limits && at !== null && limitsIn(limits, at);
    if (report) output.emit(report);
    if (!info) return;

    const { last, runningTotal, window } = info;
    if (window > 0 && window !== state.window) {
      state.window = window;
      output.emit({ type: "window", at, tokens: window });
    }
    const count = `${last.input} ${last.total} ${runningTotal}`;
    if (count === state.lastCount) return;
    state.lastCount = count;

    if (last.input === 0) {
      // On overflow Codex sets the running total to the window, and the count means nothing. The error follows.
      const isOverflow = runningTotal === state.window && state.compaction !== "awaitsEstimate";
      if (last.total === 0 || isOverflow) return;
      state.compaction = "estimated";
      output.emit({ type: "figure", tokens: last.total, estimateReason: AFTER_COMPACTION });
      return;
    }
    const tokens = last.total || last.input + last.output;
    if (!state.copying && this.#writtenAt !== null)
      emitCounted(state, { at: this.#writtenAt, usage: last, runningTotal }, output);
    state.reply = "counted";
    state.awaitsCount = false;
    if (state.copying) output.emit({ type: "figure", tokens, estimateReason: null });
    if (state.copying || at !== null) state.compaction = null;
    if (at === null) return;
    state.hasTurn = true;
    const input = Math.max(0, last.input - last.cached - last.cacheWrite);
    const usage = { input, cacheRead: last.cached, cacheWrite: last.cacheWrite, output: last.output };
    output.emit({ type: "turn", at, tokens, usage });
  }

  #compaction(at: number | null): void {
    const { state, output } = this;
    if (!state.copying) output.emit({ type: "compaction", at });
    // Codex's own estimate follows, or in old versions has just come.
    if (state.compaction !== null) return;
    state.compaction = "awaitsEstimate";
    output.emit({ type: "figure", tokens: null, estimateReason: AFTER_COMPACTION });
  }

  #error(error: Fields, at: number | null): void {
    if (this.output.needs === "text" && !this.state.copying) this.output.emit(failureIn(error, at));
    if (error["codex_error_info"] !== "context_window_exceeded") return;
    this.state.compaction = null;
    this.output.emit({ type: "figure", tokens: this.state.window, estimateReason: OVERFLOWED });
  }

  #model(recorded: unknown): void {
    const model = asText(recorded);
    if (!model || model === this.state.model) return;
    this.state.model = model;
    this.output.emit({ type: "details", details: { model } });
  }

  #activity(at: number | null, activity: ActivityState): void {
    if (this.state.copying) return;
    this.state.activity = activity;
    this.output.emit({ type: "activity", at, activity });
  }
}
