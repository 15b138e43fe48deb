import { AFTER_COMPACTION } from "../../model/events";
import { type ActivityState, type Details, IDLE, IN_TOOL, INTERRUPTED, WORKING } from "../../model/facts";
import { parseTime, SECOND } from "../../model/time";
import type { DecoderOutput } from "../../transcripts/format";
import { asCount, asFields, asText, type Fields } from "../shared/fields";
import { injectedIfText } from "../shared/injected";
import { unknownRecord } from "../shared/unknown-record";
import { totalOf, withCacheApart } from "../shared/usage";
import {
  appendedIn,
  callsIn,
  failureIn,
  imagesIn,
  resultsIn,
  splitPrompt,
  summaryIn,
  withAnswers,
  withWhatItSays,
  wordsIn,
} from "./conversation";
import { isKnown } from "./record-types";

/** Only a request that answers a prompt has this in its id. Those for summaries, subagents and housekeeping do not. */
const PROMPT_ID_MARK = "########";
/** A slash command's expanded prompt is written within this time. A prompt that comes later was typed by the user. */
const EXPANSION_MS = 10 * SECOND;

export interface QwenState {
  isSubagent: boolean;
  /** The details that were last emitted, so that only a change is emitted again. */
  recorded: Partial<Details>;
  window: number | null;
  /** A request for the prompt has been completed since the last reply. */
  hasResponse: boolean;
  /** A slash command that stands for a prompt, until the row with that prompt's text is read. */
  command: { line: number; at: number } | null;
  /** The tool calls that have no result yet. */
  calls: { id: string; wants: "question" | "plan" | null }[];
  /** The prompts that a rewind can go back to. Kept only for a reader of the conversation. */
  prompts: { parentUuid: string | null; line: number }[];
}

/** What each row of a Qwen Code transcript means. */
export class QwenDecoder {
  constructor(
    private readonly state: QwenState,
    private readonly output: DecoderOutput,
  ) {}

  decode(row: Fields, line: number): void {
    const at = this.output.checkTime(parseTime(asText(row["timestamp"])));
    if (this.state.recorded.cwd === undefined) this.#emitDetailIfChanged("cwd", row["cwd"]);
    this.#emitDetailIfChanged("branch", row["gitBranch"]);
    this.#emitDetailIfChanged("version", row["version"]);
    if (!isKnown(row)) this.output.emit(unknownRecord(row, row["type"]));
    switch (row["type"]) {
      case "user":
        this.#user(row, at, line);
        break;
      case "assistant":
        this.#reply(row, at);
        break;
      case "tool_result":
        this.#result(row, at);
        break;
      case "system":
        this.#system(row, at, line);
    }
    if (this.output.needs === "text") for (const image of imagesIn(row, at)) this.output.emit(image);
  }

  #user(row: Fields, at: number | null, line: number): void {
    const { state, output } = this;
    const { subtype, provenance = "real_user" } = row;
    const commandLine = state.command && (at ?? 0) - state.command.at < EXPANSION_MS ? state.command.line : null;
    const { typed, appended } = splitPrompt(row);
    const isTyped = provenance === "real_user" && commandLine === null;
    if (isTyped && typed) output.emit({ type: "prompt", at, text: typed });
    if (output.needs === "text") {
      if (isTyped && !typed && imagesIn(row, at).length > 0)
        output.emit({ type: "prompt", at, text: "[Image]", isAside: true });
      const name = commandLine === null ? subtype : "command";
      const added = isTyped ? appendedIn(appended, at) : injectedIfText(at, "other", name, wordsIn(row["message"]));
      for (const event of added) output.emit(event);
      state.prompts.push({ parentUuid: asText(row["parentUuid"]) ?? null, line: commandLine ?? line });
    }
    this.#closeCalls(at, WORKING);
  }

  #reply(row: Fields, at: number | null): void {
    const { state, output } = this;
    const calls = callsIn(row, at);
    this.#emitDetailIfChanged("model", row["model"]);
    this.#turn(row, at);
    if (output.needs === "text") {
      const text = wordsIn(row["message"]);
      if (text) output.emit({ type: "replyText", at, text });
      for (const event of calls.flatMap(withWhatItSays)) output.emit(event);
    }
    for (const { id, asks } of calls)
      state.calls.push({ id, wants: asks === "question" || asks === "plan" ? asks : null });
    // Missing usage does not show an interruption, since a provider may send none. A request never logged as completed
    // does.
    const ending =
      state.hasResponse || row["usageMetadata"] || row["subtype"] === "realtime_message" ? IDLE : INTERRUPTED;
    state.hasResponse = false;
    // A subagent's text and its calls are separate rows, so its text does not show that it has finished.
    if (calls.length > 0) this.#continue(at);
    else this.#closeCalls(at, state.isSubagent ? WORKING : ending);
  }

  #turn(row: Fields, at: number | null): void {
    const { state, output } = this;
    const counts = asFields(row["usageMetadata"]);
    const tokens = asCount(counts?.["promptTokenCount"]);
    if (tokens === 0 || at === null) {
      // An interrupted reply has no usage at all, and neither has the second row of a subagent's.
      const isMalformed = counts !== undefined && (counts["promptTokenCount"] !== 0 || at === null);
      if (counts || !state.isSubagent) output.emit({ type: "replyWithoutUsage", isMalformed });
      return;
    }
    const cacheRead = asCount(counts?.["cachedContentTokenCount"]);
    const pendingTokens = outputOf(tokens, counts?.["candidatesTokenCount"], counts?.["totalTokenCount"]);
    const usage = withCacheApart({ input: tokens, cacheRead, cacheWrite: 0, output: pendingTokens });
    state.window = asCount(row["contextWindowSize"]) || null;
    output.emit({ type: "turn", at, tokens, usage, pendingTokens });
    output.emit({ type: "window", at, tokens: state.window });
  }

  #result(row: Fields, at: number | null): void {
    const { state, output } = this;
    const results = resultsIn(row, at);
    state.calls = state.calls.filter(({ id }) => !results.some(({ callId }) => callId === id));
    output.emit({ type: "progress", at });
    if (output.needs === "text")
      for (const event of results.flatMap((result) => withAnswers(result, row))) output.emit(event);
    // When the user refuses or interrupts a call, the model is not asked again.
    if (asFields(row["toolCallResult"])?.["status"] === "cancelled") this.#closeCalls(at, INTERRUPTED);
    else this.#continue(at);
  }

  #system(row: Fields, at: number | null, line: number): void {
    const { state, output } = this;
    const payload = asFields(row["systemPayload"]) ?? {};
    switch (row["subtype"]) {
      case "ui_telemetry":
        this.#telemetry(row, asFields(payload["uiEvent"]) ?? {}, at);
        break;
      case "chat_compression": {
        const tokens = asCount(asFields(payload["info"])?.["newTokenCount"]) || null;
        output.emit({ type: "compaction", at });
        if (output.needs === "text") output.emit(summaryIn(payload, at));
        output.emit({ type: "figure", tokens, estimateReason: AFTER_COMPACTION });
        break;
      }
      case "custom_title": {
        const key = payload["titleSource"] === "auto" ? "agentTitle" : "userTitle";
        output.emit({ type: "details", details: { [key]: asText(payload["customTitle"]) ?? null } });
        break;
      }
      case "slash_command":
        this.#command(payload, at, line);
        break;
      case "session_model":
        if (state.recorded.model && payload["modelId"] !== state.recorded.model) this.#chooseModel(at);
        break;
      case "turn_result":
        // Only a session that an editor or the daemon drives has this kind of row.
        if (payload["state"] === "cancelled") this.#closeCalls(at, INTERRUPTED);
        break;
      case "rewind":
        if (output.needs === "text") this.#rewind(asText(row["parentUuid"]) ?? null, at, line);
        this.#closeCalls(at, IDLE);
    }
  }

  /** A slash command that has no arguments and is not sent to the model, such as `/clear`, is housekeeping. */
  #command({ phase, rawCommand, sentToModel, hiddenInvocation }: Fields, at: number | null, line: number): void {
    const text = asText(rawCommand) ?? "";
    if (/^\/model\s+[^-\s]/.test(text)) this.#chooseModel(at);
    if (phase !== "invocation" || hiddenInvocation === true) return;
    if (sentToModel === true) this.state.command = { line, at: at ?? 0 };
    if (sentToModel === true || /\s\S/.test(text))
      this.output.emit({ type: "prompt", at, text, isAside: sentToModel !== true && !text.startsWith("/goal ") });
  }

  /** Neither the new model nor its window is recorded before its first reply. */
  #chooseModel(at: number | null): void {
    this.output.emit({ type: "modelChoice", model: null, isPending: true });
    this.output.emit({ type: "window", at, tokens: this.state.window });
  }

  /** A rewind has the same parent as the first prompt that it drops. */
  #rewind(parentUuid: string | null, at: number | null, line: number): void {
    const { prompts } = this.state;
    const index = prompts.findLastIndex((prompt) => prompt.parentUuid === parentUuid);
    const [first] = index < 0 ? [] : prompts.splice(index);
    this.output.emit({ type: "rewind", at, dropped: first ? [[first.line, line - 1]] : [] });
  }

  /** Only these rows name every billed request with its model: the replies, the summaries and the subagents'. */
  #telemetry(row: Fields, event: Fields, at: number | null): void {
    const { output } = this;
    const isForPrompt = !event["subagent_name"] && asText(event["prompt_id"])?.includes(PROMPT_ID_MARK);
    if (event["event.name"] === "qwen-code.api_error" && isForPrompt) {
      if (output.needs === "text") output.emit(failureIn(event, at));
      this.#closeCalls(at, IDLE);
    }
    const [id, recordedAt] = [asText(row["uuid"]), parseTime(asText(row["timestamp"]))];
    if (event["event.name"] !== "qwen-code.api_response" || id === undefined || recordedAt === null) return;
    if (isForPrompt) this.state.hasResponse = true;
    const input = asCount(event["input_token_count"]);
    const usage = withCacheApart({
      input,
      cacheRead: asCount(event["cached_content_token_count"]),
      cacheWrite: 0,
      output: outputOf(input, event["output_token_count"], event["total_token_count"]),
    });
    const [model, isCopy] = [asText(event["model"]) ?? null, row["forkedFrom"] !== undefined];
    if (totalOf(usage) > 0) output.emit({ type: "spend", at: recordedAt, id, isCopy, model, usage });
  }

  /** The activity that follows from the calls that are open. */
  #continue(at: number | null): void {
    const { calls } = this.state;
    const wants = calls.find((call) => call.wants)?.wants;
    const busy = calls.length > 0 ? IN_TOOL : WORKING;
    this.output.emit({ type: "activity", at, activity: wants ? { state: "waiting", detail: wants, wants } : busy });
  }

  /** No call is open any more. */
  #closeCalls(at: number | null, activity: ActivityState): void {
    this.state.calls = [];
    this.state.command = null;
    this.output.emit({ type: "activity", at, activity });
  }

  #emitDetailIfChanged(key: "cwd" | "branch" | "version" | "model", value: unknown): void {
    const { recorded } = this.state;
    if (typeof value !== "string" || value === recorded[key]) return;
    recorded[key] = value;
    this.output.emit({ type: "details", details: { [key]: value } });
  }
}

/** Some providers count thoughts within the output and some beside it. The total has them once. */
const outputOf = (input: number, output: unknown, total: unknown): number =>
  Math.max(asCount(output), asCount(total) - input);
