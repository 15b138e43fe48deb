import type { ConversationEvent } from "../../../model/conversation";
import { type ActivityState, IDLE, IN_TOOL, INTERRUPTED, WORKING } from "../../../model/facts";
import { latest } from "../../../model/time";
import type { DecoderOutput } from "../../../transcripts/format";
import { asFields, asList, asText, type Fields, textIn } from "../../shared/fields";
import { IMAGE, injected, injectedIfText, SUMMARY } from "../../shared/injected";
import { unknownRecord } from "../../shared/unknown-record";
import { changesIn } from "../changes";
import { asDollars, asTime, countsOf, hasFailed, providerOf, UNREAD } from "../fields";
import { CONTENT_TYPES, MESSAGE_TYPES } from "../record-types";
import { decodeSessionRecord, type SessionRecord, type SessionState } from "../session-record";
import { toolCall } from "../tools";
import { type MessageRecord, type Row, type TurnState, wasAborted } from "./rows";

const SUBAGENT_PREFACE = /^You are a subagent spawned by another session\.\n/;
const NO_FIGURE_YET = "OpenCode shows no figure between a compaction and the next reply.";
const ASKING: ActivityState = { state: "waiting", detail: "question", wants: "question" };
const RETRYING: ActivityState = { state: "working", detail: "retrying" };

export interface State extends SessionState {
  /** What has been emitted of the unfinished row, which comes again at every read. */
  seen: string[];
  lastAt: number | null;
  /** What the messages alone say, and what was last emitted. */
  activity: ActivityState | null;
  shownActivity?: ActivityState | null;
  hasFigure: boolean;
  /** The last reply has reported the error that ends the turn. */
  hasReportedFailure?: boolean;
}

export const initialState = (): State => ({ seen: [], lastAt: null, activity: null, undone: null, hasFigure: false });

const timeIn = (fields: Fields, name: string) => asTime(asFields(fields["time"])?.[name]);
const stateOf = (call: Fields): Fields => asFields(call["state"]) ?? {};

function activityOf(reply: Fields): ActivityState {
  const running = asList(reply["content"]).filter((item) => stateOf(item)["status"] === "running");
  if (running.some(({ name }) => name === "question")) return ASKING;
  return running.length > 0 ? IN_TOOL : reply["retry"] ? RETRYING : WORKING;
}

export class Decoder {
  constructor(
    private readonly state: State,
    private readonly output: DecoderOutput,
  ) {}

  decode(record: Row): void {
    if (record.row === "session") this.#session(record);
    else this.#message(record);
  }

  #session(session: SessionRecord & TurnState): void {
    const { state, output } = this;
    // A fork is newer than the messages that it has copied.
    const createdAt = output.checkTime(asTime(session.createdAt));
    const isNewFork = state.lastAt !== null && createdAt !== null && createdAt > state.lastAt;
    // Migrated turns have no `idle` row, and nor has one that the service's shutdown cut short.
    const isOver = !session.isOpen && state.activity !== null && state.activity.state !== "idle";
    const activity = isOver ? IDLE : state.activity;
    if (isNewFork || activity?.state !== state.shownActivity?.state) this.#show(activity, isNewFork ? createdAt : null);
    const usd = asDollars(session.cost);
    if (usd) output.emit({ type: "cost", usd });
    decodeSessionRecord(session, state, output);
  }

  #message(message: MessageRecord): void {
    const { type, data } = message;
    const { output } = this;
    const at = output.checkTime(asTime(message.createdAt));
    if (!MESSAGE_TYPES.has(type)) output.emit(unknownRecord(data ?? {}, type));
    else if (!data && type === "assistant")
      output.emit({ type: "damaged", reason: "a message that is too large, or not valid JSON" });
    else if (!data) this.#emitText(injected(UNREAD, at));
    else if (type === "user") this.#prompt(data, at);
    else if (type === "assistant") this.#reply(message, data, at);
    else if (type === "shell") this.#shell(data, at);
    else if (type === "compaction") this.#compaction(message, data, at);
    else if (type === "idle") this.#idle(data, at);
    else if (type === "skill") this.#emitText(...injectedIfText(at, "skills", data["name"], data["text"]));
    else this.#emitText(...injectedIfText(at, "other", data["description"], data["text"]));
    if (message.isSettled) this.state.seen = [];
  }

  #prompt(prompt: Fields, at: number | null): void {
    const text = asText(prompt["text"])?.replace(SUBAGENT_PREFACE, "");
    if (text === undefined) this.output.emit(unknownRecord(prompt, undefined));
    else if (text) this.output.emit({ type: "prompt", at, text });
    for (const file of asList(prompt["files"]))
      this.#emitText(injected({ kind: "other", name: asText(file["name"]) ?? "Attachment", text: "" }, at));
    for (const skill of asList(prompt["skills"]))
      this.#emitText(...injectedIfText(at, "skills", skill["name"], skill["text"]));
    this.#setActivity(WORKING, at);
  }

  #reply(message: MessageRecord, reply: Fields, createdAt: number | null): void {
    const { state, output } = this;
    const [completedAt, streamedAt] = [timeIn(reply, "completed"), timeIn(reply, "streamed")];
    const at = output.checkTime(completedAt ?? asTime(message.updatedAt)) ?? createdAt;
    const isMigrated = message.mayBeMigrated && streamedAt === null;
    if (!state.hasFigure) this.#nameModel(reply);
    // Migration gives each fork's copy of a reply another end, so only its start tells that they are one message.
    this.#content(reply, message.isSettled, isMigrated ? createdAt : (output.checkTime(streamedAt) ?? createdAt));
    if (!message.isSettled) {
      this.#setActivity(activityOf(reply), at);
      return;
    }

    const { tokens, usage } = countsOf(reply);
    const error = asFields(reply["error"]);
    if (tokens > 0 && at !== null && !message.isUndone) {
      this.#nameModel(reply);
      state.hasFigure = true;
      output.emit({ type: "turn", at, tokens, usage });
    } else output.emit({ type: "progress", at });
    if (tokens === 0 && !message.isUndone) this.#noUsage(reply);
    // Version 1's own row counts a migrated reply, under an id that its copy cannot give.
    if (!isMigrated) this.#spend(message, reply, completedAt);

    state.hasReportedFailure = error !== undefined && !wasAborted(reply);
    if (state.hasReportedFailure) this.#emitText({ type: "failure", at, text: asText(error?.["message"]) ?? null });
    this.#setActivity(wasAborted(reply) ? INTERRUPTED : WORKING, at);
  }

  #noUsage(reply: Fields): void {
    const isZero = asFields(reply["tokens"])?.["input"] === 0;
    if (isZero) this.output.emit({ type: "figure", tokens: null, estimateReason: null });
    if (reply["finish"] && !reply["error"]) this.output.emit({ type: "replyWithoutUsage", isMalformed: !isZero });
  }

  #content(reply: Fields, isSettled: boolean, replyAt: number | null): void {
    const { output } = this;
    if (output.needs === "text" || !isSettled) {
      for (const [index, item] of asList(reply["content"]).entries()) {
        const text = item["type"] === "text" && asText(item["text"]);
        if (text && this.#isNew(`${index}`)) this.#emitText({ type: "replyText", at: replyAt, text });
        if (item["type"] === "tool") this.#call(item, `${index}`, isSettled, replyAt);
      }
    }
    if (!isSettled) return;
    for (const item of asList(reply["content"]))
      if (!CONTENT_TYPES.has(item["type"])) output.emit(unknownRecord(item, item["type"]));
  }

  #call(item: Fields, key: string, isSettled: boolean, replyAt: number | null): void {
    const { output } = this;
    const state = stateOf(item);
    // Its input is still being written.
    if (state["status"] === "streaming") return;
    const [callId, name] = [asText(item["id"]) ?? `${output.line} ${key}`, asText(item["name"]) ?? "tool"];
    if (this.#isNew(key)) {
      const call = toolCall(output.checkTime(timeIn(item, "created")) ?? replyAt, callId, name, state["input"]);
      this.#emitText({ ...call, asks: name === "question" ? "question" : undefined, precedesTurn: true });
    }
    if (state["status"] === "running" || !this.#isNew(`${key} result`)) return;
    const at = output.checkTime(timeIn(item, "completed")) ?? replyAt;
    if (!isSettled) output.emit({ type: "progress", at });
    const metadata = asFields(state["metadata"]);
    this.#emitText({
      type: "toolResult",
      at,
      callId,
      text: [textIn(state["content"]), asText(asFields(state["error"])?.["message"])].filter(Boolean).join("\n"),
      isError: hasFailed(state),
      recorded: changesIn(metadata, textIn(state["content"])),
      // A migrated call keeps the names of version 1.
      subagentId: asText(name === "subagent" ? metadata?.["sessionID"] : name === "task" && metadata?.["sessionId"]),
      precedesTurn: true,
    });
    if (asList(state["content"]).some(({ type }) => type === "file")) this.#emitText(injected(IMAGE, at));
  }

  /** A command that the user ran with `!`. It starts no turn. */
  #shell(shell: Fields, at: number | null): void {
    const callId = asText(shell["shellID"]) ?? `${this.output.line}`;
    if (this.#isNew("call")) this.#emitText(toolCall(at, callId, "!", { command: shell["command"] }));
    const endedAt = this.output.checkTime(timeIn(shell, "completed"));
    const text = asText(asFields(shell["output"])?.["output"]) ?? "";
    if (endedAt) this.#emitText({ type: "toolResult", at: endedAt, callId, text, isError: shell["exit"] !== 0 });
    this.#setActivity(this.state.activity ?? IDLE, endedAt ?? at);
  }

  #compaction(message: MessageRecord, compaction: Fields, createdAt: number | null): void {
    const { output } = this;
    const at = output.checkTime(asTime(message.updatedAt)) ?? createdAt;
    if (compaction["status"] === "completed" && !message.isUndone) {
      output.emit({ type: "compaction", at });
      output.emit({ type: "figure", tokens: null, estimateReason: NO_FIGURE_YET });
      this.#emitText(...injectedIfText(at, "summary", SUMMARY, compaction["summary"]));
    }
    if (message.isSettled) this.#spend(message, compaction, asTime(message.createdAt));
    this.#setActivity(WORKING, at);
  }

  #idle({ outcome, error }: Fields, at: number | null): void {
    if (outcome === "failed" && !this.state.hasReportedFailure)
      this.#emitText({ type: "failure", at, text: asText(asFields(error)?.["message"]) ?? null });
    this.state.hasReportedFailure = false;
    this.#setActivity(outcome === "interrupted" ? INTERRUPTED : IDLE, at);
  }

  #spend({ type, createdAt, isCopy }: MessageRecord, request: Fields, at: number | null): void {
    const { tokens, usage } = countsOf(request);
    if (tokens === 0 || at === null) return;
    // A fork's copy has a new message id, and keeps the rest.
    const id = [type, createdAt, timeIn(request, "streamed"), at, usage.input, usage.cacheRead, usage.output].join(":");
    const model = asText(asFields(request["model"])?.["id"]) ?? null;
    this.output.emit({ type: "spend", at, id, isCopy, model, usage, usd: asDollars(request["cost"]) });
  }

  /** The window is that of the model behind the figure, so a later model is not named until it has one. */
  #nameModel(reply: Fields): void {
    const { id, providerID } = asFields(reply["model"]) ?? {};
    const details = { model: asText(id) ?? null, provider: providerOf(providerID, reply) };
    this.output.emit({ type: "details", details });
  }

  #setActivity(activity: ActivityState, at: number | null): void {
    this.state.activity = activity;
    this.#show(activity, at);
  }

  #show(activity: ActivityState | null, at: number | null): void {
    const { state } = this;
    state.lastAt = latest(state.lastAt, at);
    state.shownActivity = activity;
    this.output.emit({ type: "activity", at: state.lastAt, activity });
  }

  #emitText(...events: ConversationEvent[]): void {
    if (this.output.needs === "text") for (const event of events) this.output.emit(event);
  }

  #isNew(key: string): boolean {
    const isNew = !this.state.seen.includes(key);
    if (isNew) this.state.seen.push(key);
    return isNew;
  }
}
