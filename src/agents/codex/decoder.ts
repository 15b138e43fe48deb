import { AFTER_COMPACTION } from "../../model/events";
import { type ActivityState, IDLE, IN_TOOL, INTERRUPTED, WORKING } from "../../model/facts";
import { fromEpochSeconds, parseTime, SECOND } from "../../model/time";
import type { DecoderOutput } from "../agent";
import { asCount, asFields, asList, asText, type Fields, textIn } from "../fields";
import { CodexContext } from "./context";
import { callIn, failureIn, REQUEST_HEADING, resultIn } from "./conversation";
import { limitsIn } from "./limits";
import { detailsOf } from "./meta";
import { sessionMeta, type TokenCount, tokenCountIn } from "./records";
import { emitCounted, noteSpend } from "./spend";
import type { CodexState } from "./state";

const OVERFLOWED = "Codex reported that the context window overflowed.";
const MAX_OPEN_CALLS = 64;

/** The types of record of whose payload the figures need more than the type. Tool outputs and items need only an id. */
export const TYPES_WITH_FIELDS = new Set([
  "session_meta",
  "turn_context",
  "token_count",
  "token_usage_record",
  "task_started",
  "task_complete",
  "error",
  "user_message",
  "thread_goal_updated",
  "thread_settings_applied",
  "function_call",
  "custom_tool_call",
]);

function activityIn(openCalls: [string, string][]): ActivityState {
  const isOpen = (name: string) => openCalls.some(([, open]) => open === name);
  if (isOpen("request_user_input")) return { state: "waiting", detail: "question", wants: "question" };
  if (isOpen("wait_agent")) return { state: "working", detail: "running a subagent" };
  return openCalls.length > 0 ? IN_TOOL : WORKING;
}

/** What each record of a Codex rollout means. */
export class CodexDecoder {
  readonly #context: CodexContext | undefined;

  constructor(
    private readonly state: CodexState,
    private readonly output: DecoderOutput,
  ) {
    if (output.needs === "text") this.#context = new CodexContext(state, output);
  }

  decode(parsed: object | undefined): void {
    const { state, output } = this;
    const record = asFields(parsed);
    if (!record || (state.endOrdinal !== null && asCount(record["ordinal"]) >= state.endOrdinal)) return;
    const payload = asFields(record["payload"]);
    const recordedAt = output.checkTime(parseTime(asText(record["timestamp"])));
    if (state.copying && this.#endsCopy(record, recordedAt, state.copying)) state.copying = null;
    // A copied record still tells the fill, but it is no activity of this thread.
    const at = state.copying ? null : recordedAt;
    noteSpend(state, record, at, output);

    const { type } = record;
    if (type === "compacted") this.#compaction(at);
    else if (!payload) this.#unwrapped(record, at);
    else if (type === "session_meta") this.#meta(payload, recordedAt);
    else if (type === "turn_context") this.#model(payload["model"]);
    else if (type === "event_msg") this.#event(payload, at);
    else if (type === "response_item" && !state.copying) this.#item(payload, at);
    if (payload) this.#context?.afterRecord(record, payload, at);
  }

  #meta(payload: Fields, at: number | null): void {
    const { state } = this;
    const meta = sessionMeta.safeParse(payload).data ?? {};
    if (state.hasMeta) {
      const opensCopy = meta.id !== state.threadId && !state.hasTurn && at !== null;
      if (opensCopy) state.copying ??= { createdAt: at, lastAt: at };
      return;
    }
    state.hasMeta = true;
    state.threadId = meta.id ?? state.threadId;
    state.ownOrdinal = meta.subagent_history_start_ordinal ?? null;
    this.output.emit({ type: "details", details: detailsOf(meta) });
    this.#activity(at, IDLE);
  }

  /** Old versions do not say where the copy ends. It is written in one burst, and holds only turns begun before it. */
  #endsCopy(record: Fields, at: number | null, copy: NonNullable<CodexState["copying"]>): boolean {
    if (this.state.ownOrdinal !== null) return asCount(record["ordinal"]) >= this.state.ownOrdinal;
    const payload = asFields(record["payload"]);
    const startedAt = payload?.["type"] === "task_started" && fromEpochSeconds(payload["started_at"]);
    if (startedAt && startedAt > copy.createdAt - SECOND) return true;
    const pauseMs = (at ?? copy.lastAt) - copy.lastAt;
    copy.lastAt += pauseMs;
    return pauseMs > SECOND;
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
      this.#reply(text, null);
      output.emit({ type: "replyWithoutUsage", isMalformed: false });
    } else if (!/^(<\w+>|# AGENTS\.md)/.test(text)) this.#prompt(text, null);
  }

  #event(event: Fields, at: number | null): void {
    const { state, output } = this;
    switch (event["type"]) {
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
        this.#lifecycle(at, IDLE);
        break;
      }
      case "turn_aborted":
        this.#lifecycle(at, INTERRUPTED);
        break;
      case "error":
        this.#error(event, at);
        break;
      case "user_message":
        this.#prompt(asText(event["message"]), at);
        break;
      case "thread_goal_updated":
        this.#goal(asText(asFields(event["goal"])?.["objective"]), at);
        break;
      case "agent_message":
        this.#reply(asText(event["message"]), at);
        break;
      case "item_completed":
        this.#completed(asFields(event["item"]) ?? {}, at);
        break;
      case "thread_settings_applied":
        this.#model(asFields(event["thread_settings"])?.["model"]);
    }
  }

  #completed(item: Fields, at: number | null): void {
    if (item["type"] === "UserMessage") this.#prompt(textIn(asList(item["content"])), at);
    if (item["type"] === "AgentMessage") this.#reply(textIn(item["content"]), at);
    // A review's findings are a message of this thread, but their usage is the child's.
    if (item["type"] === "ExitedReviewMode") this.state.reply = "counted";
  }

  /** Turns are not paired by id: `/review` opens one and closes another. */
  #lifecycle(at: number | null, activity: ActivityState): void {
    this.state.openCalls = [];
    this.state.reply = null;
    this.#activity(at, activity);
  }

  #prompt(recorded: string | undefined, at: number | null): void {
    const text = recorded?.split(REQUEST_HEADING).at(-1)?.trim();
    if (text) this.output.emit({ type: "prompt", at, text });
    this.#context?.notePrompt();
    this.state.hasPrompt = true;
    this.#activity(at, WORKING);
  }

  /** A thread that `/goal` begins has no user message. The goal is recorded again at each change of its progress. */
  #goal(objective: string | undefined, at: number | null): void {
    if (!objective || this.state.hasPrompt) return;
    this.state.hasPrompt = true;
    this.output.emit({ type: "prompt", at, text: objective });
  }

  #reply(text: string | undefined, at: number | null): void {
    const { state, output } = this;
    if (state.copying) return;
    state.reply ??= "uncounted";
    this.#activity(at, state.hasLifecycle ? state.activity : IDLE);
    if (text && output.needs === "text") output.emit({ type: "replyText", at, text });
  }

  #item(item: Fields, at: number | null): void {
    const { state, output } = this;
    const [{ type }, id, name] = [item, asText(item["call_id"]), asText(item["name"])];
    if (id === undefined) return;
    if ((type === "function_call" || type === "custom_tool_call") && name !== undefined) {
      state.openCalls = [...state.openCalls.slice(1 - MAX_OPEN_CALLS), [id, name]];
      state.awaitsCount = true;
      if (output.needs === "text") output.emit(callIn(item, at));
    } else if (type === "function_call_output" || type === "custom_tool_call_output") {
      if (output.needs === "text") output.emit(resultIn(item, at, state.awaitsCount));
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
    if (at !== null) emitCounted(state, { at, usage: last, runningTotal }, output);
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
