import { type ActivityState, IDLE, IN_TOOL, WORKING } from "../../model/facts";
import { recordOn } from "../../model/json-line";
import type { Surface } from "../../model/session";
import { label } from "../../model/text";
import { SECOND } from "../../model/time";
import { AFTER_COMPACTION, type Recorder } from "../recorder";
import type { CodexMemo } from "./memo";
import type { Event, ResponseItem, RolloutRecord, SessionMeta, TokenCount } from "./records";

const OVERFLOWED = "Codex reported that the context window overflowed.";
const MAX_OPEN_CALLS = 64;

function surfaceOf({ source, originator }: SessionMeta): Surface {
  if (source === "exec") return "job";
  // The terminal UI also says "vscode" when it works through the background server.
  return source === "vscode" && !/^codex[-_](tui|exec|cli_rs)$/.test(originator ?? "") ? "editor" : "terminal";
}

function limitName(minutes: number | undefined): string {
  if (minutes === undefined) return "plan";
  if (minutes % (24 * 60) === 0) return `${minutes / (24 * 60)}-day`;
  return minutes % 60 === 0 ? `${minutes / 60}-hour` : `${minutes}-minute`;
}

/** What each record of a Codex rollout means. */
export class CodexFold {
  constructor(
    private readonly recorder: Recorder,
    private readonly memo: CodexMemo,
  ) {}

  apply(record: RolloutRecord): void {
    const { recorder, memo } = this;
    if (memo.endOrdinal !== null && (record.ordinal ?? 0) >= memo.endOrdinal) return;
    if (memo.replay && this.#endsReplay(record, memo.replay)) memo.replay = null;
    // A copied record still tells the fill, but it is no activity of this thread.
    const at = memo.replay ? null : record.timestamp;
    switch (record.type) {
      case "session_meta":
        this.#meta(record.payload, record.timestamp);
        break;
      case "turn_context":
        recorder.facts.model = label(record.payload.model) ?? recorder.facts.model;
        break;
      case "event_msg":
        this.#event(record.payload, at);
        break;
      case "response_item":
        if (!memo.replay) this.#item(record.payload, at);
        break;
      case "compacted":
        if (!memo.replay) recorder.compaction();
        // Codex's own estimate follows, or in old versions has just come.
        if (recorder.facts.estimateReason !== AFTER_COMPACTION) recorder.figure(null, AFTER_COMPACTION);
    }
  }

  #meta(meta: SessionMeta, at: number | null): void {
    const { recorder, memo } = this;
    const { facts } = recorder;
    if (memo.hasMeta) {
      const opensCopy = meta.id !== facts.id && facts.turns === 0 && at !== null;
      if (opensCopy) memo.replay ??= { createdAt: at, lastAt: at, ownOrdinal: memo.ownOrdinal };
      return;
    }
    const subagent = typeof meta.source === "object" ? meta.source.subagent : undefined;
    const spawner = typeof subagent === "object" ? subagent.thread_spawn?.parent_thread_id : undefined;
    const role = typeof subagent === "string" ? subagent : meta.agent_path?.split("/").at(-1);
    facts.id = meta.id ?? facts.id;
    facts.parentId = meta.parent_thread_id ?? spawner ?? null;
    facts.agentTitle = subagent ? label([meta.agent_nickname, role].filter(Boolean).join(": ")) : null;
    facts.cwd = meta.cwd ?? null;
    facts.branch = label(meta.git?.branch);
    facts.version = label(meta.cli_version);
    facts.surface = surfaceOf(meta);
    recorder.activity(at, IDLE);
    memo.hasMeta = true;
    memo.ownOrdinal = meta.subagent_history_start_ordinal ?? null;
    const base = meta.history_base;
    memo.base = base ? { rolloutId: base.thread_id, endOrdinal: base.end_ordinal_exclusive } : null;
  }

  /** Old versions do not say where the copy ends. It is written in one burst, and holds only turns begun before it. */
  #endsReplay(record: RolloutRecord, replay: NonNullable<CodexMemo["replay"]>): boolean {
    if (replay.ownOrdinal !== null) return (record.ordinal ?? 0) >= replay.ownOrdinal;
    const startedAt =
      record.type === "event_msg" && record.payload.type === "task_started" && record.payload.started_at;
    if (startedAt && startedAt > replay.createdAt - SECOND) return true;
    const pauseMs = (record.timestamp ?? replay.lastAt) - replay.lastAt;
    replay.lastAt += pauseMs;
    return pauseMs > SECOND;
  }

  #event(event: Event, at: number | null): void {
    const { recorder, memo } = this;
    switch (event.type) {
      case "token_count":
        this.#tokenCount(event, at);
        break;
      case "task_started":
        this.#lifecycle(at, WORKING);
        break;
      case "task_complete":
        this.#noteOverflow(event.error?.codex_error_info);
        if (memo.reply === "uncounted" && !event.error) recorder.facts.repliesWithoutUsage++;
        this.#lifecycle(at, IDLE);
        break;
      case "turn_aborted":
        this.#lifecycle(at, IDLE);
        break;
      case "error":
        this.#noteOverflow(event.codex_error_info);
        break;
      case "user_message":
        this.#prompt(event.message, at);
        break;
      case "agent_message":
        this.#reply(at);
        break;
      case "item_completed":
        if (event.item.type === "UserMessage") this.#prompt(event.item.content.find(({ text }) => text)?.text, at);
        if (event.item.type === "AgentMessage") this.#reply(at);
        // A review's findings are a message of this thread, but their usage is the child's.
        if (event.item.type === "ExitedReviewMode") memo.reply = "counted";
        break;
      case "thread_settings_applied":
        recorder.facts.model = label(event.thread_settings.model) ?? recorder.facts.model;
    }
  }

  /** Turns are not paired by id: `/review` opens one and closes another. */
  #lifecycle(at: number | null, activity: ActivityState): void {
    if (activity === WORKING) this.memo.hasLifecycle = true;
    this.memo.openCalls = [];
    this.memo.reply = null;
    if (!this.memo.replay) this.recorder.activity(at, activity);
  }

  #prompt(text: string | undefined, at: number | null): void {
    // The editor extension puts the open files in front of what the user typed.
    if (text) this.recorder.prompt(text.split("## My request for Codex:").at(-1) ?? text);
    if (!this.memo.replay) this.recorder.activity(at, WORKING);
  }

  #reply(at: number | null): void {
    if (this.memo.replay) return;
    this.memo.reply ??= "uncounted";
    this.recorder.activity(at, this.memo.hasLifecycle ? this.recorder.facts.activity : IDLE);
  }

  #item(item: ResponseItem, at: number | null): void {
    const { recorder, memo } = this;
    if ("name" in item) {
      memo.openCalls = [...memo.openCalls.slice(1 - MAX_OPEN_CALLS), [item.call_id, item.name]];
      // This response's `token_count` is written after its tools finish, so their output shows one turn later still.
      if (recorder.listener) recorder.toolCall(item.name, item.input ?? recordOn(Buffer.from(item.arguments ?? "")), 2);
    } else {
      if (!memo.openCalls.some(([id]) => id === item.call_id)) return;
      memo.openCalls = memo.openCalls.filter(([id]) => id !== item.call_id);
      recorder.progress(at);
    }
    recorder.activity(at, activityIn(memo.openCalls.map(([, name]) => name)));
  }

  #tokenCount({ info, rate_limits: limits }: TokenCount, at: number | null): void {
    const { recorder, memo } = this;
    const reported = [limits?.primary, limits?.secondary].filter((limit) => limit !== undefined);
    if (at !== null && reported.length > 0) {
      recorder.facts.limits = reported.map((limit) => ({
        name: limitName(limit.window_minutes),
        usedPercent: limit.used_percent,
        resetsAt: limit.resets_at ?? null,
        reportedAt: at,
      }));
    }
    if (!info) return;

    const { last_token_usage: last, total_token_usage: total } = info;
    memo.window = info.model_context_window ?? memo.window;
    const count = `${last.input_tokens} ${last.total_tokens} ${total?.total_tokens}`;
    if (count === memo.lastCount) return;
    memo.lastCount = count;

    if (last.input_tokens === 0) {
      // On overflow Codex sets the running total to the window, and the count means nothing. The error follows.
      const awaitsEstimate = recorder.facts.estimateReason === AFTER_COMPACTION && recorder.facts.tokens === null;
      const isOverflow = total?.total_tokens === memo.window && !awaitsEstimate;
      if (last.total_tokens > 0 && !isOverflow) recorder.figure(last.total_tokens, AFTER_COMPACTION);
      return;
    }
    const tokens = last.total_tokens || last.input_tokens + last.output_tokens;
    memo.reply = "counted";
    if (memo.replay) recorder.figure(tokens);
    if (at === null) return;
    const { cached_input_tokens: cacheRead, cache_write_input_tokens: cacheWrite, output_tokens: output } = last;
    const input = Math.max(0, last.input_tokens - cacheRead - cacheWrite);
    recorder.turn({ at, tokens, usage: { input, cacheRead, cacheWrite, output } });
  }

  #noteOverflow(error: string | undefined): void {
    if (error === "context_window_exceeded") this.recorder.figure(this.memo.window, OVERFLOWED);
  }
}

function activityIn(openCalls: string[]): ActivityState {
  if (openCalls.includes("request_user_input")) return { state: "waiting", detail: "question" };
  if (openCalls.includes("wait_agent")) return { state: "working", detail: "running a subagent" };
  return openCalls.length > 0 ? IN_TOOL : WORKING;
}
