import type { ConversationEvent } from "../../../model/conversation";
import { OLD_FILL } from "../../../model/events";
import { type ActivityState, IDLE, INTERRUPTED, WORKING } from "../../../model/facts";
import { latest } from "../../../model/time";
import type { DecoderOutput } from "../../../transcripts/format";
import { asFields, asList, asText, type Fields } from "../../shared/fields";
import { IMAGE, injected, SUMMARY } from "../../shared/injected";
import { unknownRecord } from "../../shared/unknown-record";
import { changesIn } from "../changes";
import { asDollars, asTime, countsOf, hasFailed, providerOf, UNREAD } from "../fields";
import { PART_TYPES } from "../record-types";
import { decodeSessionRecord, type SessionRecord, type SessionState } from "../session-record";
import { ASKING_TOOLS, toolCall } from "../tools";
import { activityOf, stateOf, timesOf } from "./replies";
import type { MessageRecord, Part, Row } from "./rows";

export interface State extends SessionState {
  /** What has been emitted from the newest reply on. Those rows come again at every read. */
  seen: string[];
  lastAt: number | null;
  /** The sum over the replies, for a version that keeps no total. */
  usd: number;
  hasFigure: boolean;
  /** The model that was last emitted. */
  model?: string | null;
  provider?: string | null;
}

export const initialState = (): State => ({ seen: [], lastAt: null, usd: 0, undone: null, hasFigure: false });

export class Decoder {
  constructor(
    private readonly state: State,
    private readonly output: DecoderOutput,
  ) {}

  decode(record: Row): void {
    if (record.row === "session") this.#session(record);
    else this.#message(record);
  }

  #message(message: MessageRecord): void {
    const { data } = message;
    // A prompt's own row is not needed, and is the one that grows too large to read. Only a reply has steps.
    const hasOnlyPromptParts = () =>
      message.parts.length > 0 && !message.parts.some((part) => part.data?.["type"] === "step-start");
    if (data?.["role"] === "assistant") this.#reply(message, data);
    else if (data ? data["role"] === "user" : hasOnlyPromptParts()) this.#prompt(message);
    else if (!this.#isNew(message.id)) return;
    else if (data) this.output.emit(unknownRecord(data, data["role"]));
    else this.output.emit({ type: "damaged", reason: "a message that is too large, or not valid JSON" });
  }

  #session(session: SessionRecord): void {
    const { state, output } = this;
    // A fork is newer than the messages that it has copied.
    const createdAt = asTime(session.createdAt);
    if (state.lastAt !== null && createdAt !== null && createdAt > state.lastAt) this.#setActivity(IDLE, createdAt);
    const usd = asDollars(session.cost ?? state.usd);
    if (usd) output.emit({ type: "cost", usd });
    decodeSessionRecord(session, state, output);
  }

  #prompt({ id, createdAt, parts }: MessageRecord): void {
    const { output } = this;
    const at = output.checkTime(asTime(createdAt));
    for (const { id: partId, data: part } of parts) {
      if (!this.#isNew(partId)) continue;
      const text = asText(part?.["text"]) ?? "";
      if (!part) this.#emitIfTextNeeded(injected(UNREAD, at));
      else if (!PART_TYPES.has(part["type"])) output.emit(unknownRecord(part, part["type"]));
      else if (part["type"] === "subtask") {
        const command = asText(part["command"]);
        output.emit({ type: "prompt", at, text: asText(part["prompt"]) ?? "", title: command && `/${command}` });
      } else if (part["type"] === "file")
        this.#emitIfTextNeeded({
          type: "injected",
          at,
          kind: "other",
          name: asText(part["filename"]) ?? "Attachment",
          text: "",
        });
      else if (part["type"] !== "text" || !text || part["ignored"]) continue;
      else if (part["synthetic"]) this.#emitIfTextNeeded({ type: "injected", at, kind: "other", name: null, text });
      else output.emit({ type: "prompt", at, text });
    }
    // A plugin's notice has only ignored parts, and gets no reply. A message's row is written before its parts.
    const isForModel = parts.some(({ data }) => !data?.["ignored"]);
    if (isForModel && this.#isNew(id)) this.#setActivity(WORKING, at);
  }

  #reply(message: MessageRecord, reply: Fields): void {
    const { state, output } = this;
    const { id, isSuperseded } = message;
    if (state.seen[0] !== id) state.seen = [id];
    const createdAt = asTime(message.createdAt);
    const completedAt = asTime(asFields(reply["time"])?.["completed"]);
    const isOver = completedAt !== null || isSuperseded;
    const parts = message.parts.map(({ data }) => data).filter((data) => data !== undefined);
    const lastPartAt = () =>
      parts.map(timesOf).reduce<number | null>((at, { start, end }) => latest(at, start, end), createdAt);
    const recordedAt = completedAt ?? lastPartAt();
    const at = output.checkTime(recordedAt);

    if (!state.seen.includes("end")) {
      if (!state.hasFigure) this.#nameModel(reply);
      for (const part of message.parts) this.#part(part, message, isOver, at);
      if (isOver) this.#end(message, reply, parts, recordedAt);
      else {
        // Usage is written a moment before the reply is completed, and a crash can fall between the two.
        const { tokens, hasOutput } = countsOf(reply);
        if (hasOutput && !reply["summary"]) this.#showFigure(reply, tokens);
        this.#setActivity(activityOf(reply, false, parts), at);
      }
    }
    // An error can be added to a reply that is already completed.
    const error = asFields(reply["error"]);
    if (!isOver || !error || !this.#isNew("error")) return;
    const text = asText(asFields(error["data"])?.["message"]) ?? asText(error["name"]) ?? null;
    const wasInterrupted = error["name"] === "MessageAbortedError";
    if (!wasInterrupted) this.#emitIfTextNeeded({ type: "failure", at, text });
    this.#setActivity(wasInterrupted ? INTERRUPTED : IDLE, at);
  }

  #part({ id, data: part }: Part, message: MessageRecord, isOver: boolean, replyAt: number | null): void {
    const { output } = this;
    if (!part) {
      if (this.#isNew(id)) this.#emitIfTextNeeded(injected(UNREAD, replyAt));
      return;
    }
    if (!PART_TYPES.has(part["type"]) && this.#isNew(id)) output.emit(unknownRecord(part, part["type"]));
    const { start, end } = timesOf(part);
    if (part["type"] === "text") {
      const text = asText(part["text"]);
      // Search tells a copy by its time, and the copy in version 2 keeps only that of the reply's start.
      const at = message.isMigrated ? asTime(message.createdAt) : end;
      if (text && !message.data?.["summary"] && (end !== null || isOver) && this.#isNew(id))
        this.#emitIfTextNeeded({ type: "replyText", at: output.checkTime(at) ?? replyAt, text });
    }
    const { status, input, output: result, error, metadata, attachments } = stateOf(part);
    // A pending call has no input yet.
    if (part["type"] !== "tool" || status === "pending") return;

    const callId = asText(part["callID"]) ?? id;
    if (this.#isNew(id)) {
      const call = toolCall(output.checkTime(start) ?? replyAt, callId, asText(part["tool"]) ?? "tool", input);
      this.#emitIfTextNeeded({ ...call, asks: ASKING_TOOLS.get(part["tool"]), precedesTurn: true });
    }
    if (status === "running" || !this.#isNew(`${id} result`)) return;
    const at = output.checkTime(end) ?? replyAt;
    if (!isOver) output.emit({ type: "progress", at });
    this.#emitIfTextNeeded({
      type: "toolResult",
      at,
      callId,
      text: asText(result) ?? asText(error) ?? "",
      isError: hasFailed(stateOf(part)),
      recorded: changesIn(metadata, ""),
      subagentId: part["tool"] === "task" ? asText(asFields(metadata)?.["sessionId"]) : undefined,
      precedesTurn: true,
    });
    if (asList(attachments).length > 0) this.#emitIfTextNeeded(injected(IMAGE, at));
  }

  /** OpenCode writes a reply's usage only when its tools have finished. */
  #end(message: MessageRecord, reply: Fields, parts: Fields[], recordedAt: number | null): void {
    const { state, output } = this;
    const at = output.checkTime(recordedAt);
    const { createdAt, isCopy, isSuperseded, kept } = message;
    state.seen.push("end");
    const { tokens, hasOutput, usage } = countsOf(reply);
    const isSummary = reply["summary"] === true;
    if (isSummary && reply["finish"] && !reply["error"]) {
      output.emit({ type: "compaction", at });
      if (kept) this.#emitIfTextNeeded({ type: "kept", lines: [kept] });
      const text = parts.flatMap((part) => (part["type"] === "text" ? (asText(part["text"]) ?? []) : [])).join("\n");
      this.#emitIfTextNeeded({ type: "injected", at, kind: "summary", name: SUMMARY, text });
    }

    if (hasOutput && isSummary) this.#showFigure(reply, tokens, true);
    else if (hasOutput && at !== null) {
      this.#nameModel(reply);
      state.hasFigure = true;
      output.emit({ type: "turn", at, tokens, usage });
    } else if (tokens === 0 && reply["finish"] === "stop" && !reply["error"])
      output.emit({ type: "replyWithoutUsage", isMalformed: asFields(reply["tokens"])?.["output"] !== 0 });
    // A reply that is no turn still counts as progress. Its tool results cannot show that: a read for figures skips them.
    if (!hasOutput || isSummary) output.emit({ type: "progress", at });

    if (tokens > 0 && recordedAt !== null) {
      // A model with no price has a cost of 0.
      const usd = asDollars(reply["cost"]);
      state.usd += usd ?? 0;
      // A fork's copy has a new message id, and keeps the rest.
      const id = [createdAt, asTime(asFields(reply["time"])?.["completed"]), usage.input, usage.output].join(":");
      output.emit({ type: "spend", at: recordedAt, id, isCopy, model: asText(reply["modelID"]) ?? null, usage, usd });
    }
    this.#setActivity(activityOf(reply, true, isSuperseded ? [] : parts), at);
  }

  #showFigure(reply: Fields, tokens: number, isOldFill = false): void {
    if (!this.#isNew(`figure ${tokens}`)) return;
    this.#nameModel(reply);
    this.state.hasFigure = true;
    this.output.emit({ type: "figure", tokens, estimateReason: isOldFill ? OLD_FILL : null, isOldFill });
  }

  /** The window is that of the model behind the figure, so a later model is not named until it has one. */
  #nameModel(reply: Fields): void {
    const { state } = this;
    const [model, provider] = [asText(reply["modelID"]) ?? null, providerOf(reply["providerID"], reply)];
    if (model === state.model && provider === state.provider) return;
    Object.assign(state, { model, provider });
    this.output.emit({ type: "details", details: { model, provider } });
  }

  #setActivity(activity: ActivityState, at: number | null): void {
    const { state } = this;
    state.lastAt = latest(state.lastAt, at);
    this.output.emit({ type: "activity", at: state.lastAt, activity });
  }

  #emitIfTextNeeded(event: ConversationEvent): void {
    if (this.output.needs === "text") this.output.emit(event);
  }

  #isNew(key: string): boolean {
    const isNew = !this.state.seen.includes(key);
    if (isNew) this.state.seen.push(key);
    return isNew;
  }
}
