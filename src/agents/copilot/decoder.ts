import { isEmbeddableId } from "../../model/embedded";
import type { SessionEvent } from "../../model/events";
import { type ActivityState, IDLE, INTERRUPTED, WORKING } from "../../model/facts";
import { label } from "../../model/text";
import { parseTime } from "../../model/time";
import type { DecoderOutput } from "../../transcripts/format";
import { asFields, asList, asText, type Fields } from "../shared/fields";
import { unknownRecord } from "../shared/unknown-record";
import { promptIn, resultIn, textIn } from "./conversation";
import { Figures } from "./figures";
import { isKnown } from "./record-types";
import { type CopilotState, type Line, newThread, STORED_CALLS, type Thread, type Wait } from "./state";
import type { StoredCall } from "./store";
import { ASKING_TOOLS, SUBAGENT_TOOL } from "./tools";

/** What each line of a Copilot CLI transcript means. */
export class CopilotDecoder {
  readonly #figures: Figures;

  constructor(
    private readonly state: CopilotState,
    private readonly output: DecoderOutput,
  ) {
    this.#figures = new Figures(state, (subagentId, event) => this.#emit({ subagentId }, event));
  }

  decode(row: Fields): void {
    const { state } = this;
    const { type } = row;
    const data = asFields(row["data"]) ?? {};
    if (!isKnown(row)) this.output.emit(unknownRecord(row, type));
    const thread = this.#threadOf(asText(row["agentId"]) ?? this.#callRunningSubagent(type, data));
    if (!thread) return;
    const recordedAt = parseTime(asText(row["timestamp"]));
    const at = this.output.checkTime(recordedAt);
    const line = { id: asText(row["id"]), at, recordedAt, data, thread };
    state.lastAt = recordedAt ?? state.lastAt;
    if (type === STORED_CALLS) state.storedCalls = state.storedCalls.concat(row["calls"] as StoredCall[]);
    // A usage record and the store can hold the same call. Taking the stored one first would count it twice.
    if (type !== "session.usage_record") this.#figures.takeStoredCalls(line);
    if (typeof type === "string" && type.startsWith("session.")) this.#session(type, line);
    else this.#conversation(type, line);
    if (this.output.needs === "text") for (const event of textIn(type, data, at)) this.#emit(thread, event);
  }

  #session(type: string, line: Line): void {
    const { state } = this;
    const { data, thread } = line;
    switch (type) {
      case "session.start":
        state.startedAt = line.recordedAt;
        state.version = asText(data["copilotVersion"]) ?? null;
        this.#emit(thread, { type: "details", details: { version: state.version } });
        this.#open(line);
        break;
      case "session.resume":
        this.#figures.resume();
        this.#open(line);
        break;
      case "session.context_changed":
        this.#moveTo(thread, data);
        break;
      case "session.model_change":
        this.#figures.select(line, asText(data["newModel"]));
        break;
      case "session.usage_record":
        this.#figures.usageRecord(line);
        break;
      case "session.usage_checkpoint":
        this.#figures.checkpoint(line);
        break;
      case "session.context_cleared":
        this.#figures.clearing(line);
        break;
      case "session.truncation":
        this.#figures.truncation(line);
        break;
      case "session.compaction_complete":
        this.#figures.compaction(line);
        break;
      case "session.task_complete":
        // The autopilot's last tool call gets no reply.
        thread.call.hasTools = false;
        break;
      case "session.error":
        this.#stop(line);
        break;
      case "session.shutdown":
        this.#figures.exit(line);
        this.#leave(line);
        this.#emit(thread, { type: "exit" });
    }
  }

  #conversation(type: unknown, line: Line): void {
    const { state } = this;
    const { at, data, thread } = line;
    const callId = asText(data["toolCallId"]) ?? "";
    switch (type) {
      case "user.message": {
        for (const prompt of promptIn(data, at)) this.#emit(thread, prompt);
        this.#setActivity(line, WORKING);
        break;
      }
      case "assistant.turn_start":
        thread.call = { beganAt: at, hasUsage: false, hasTools: false };
        this.#setActivity(line, WORKING);
        break;
      case "assistant.message":
        thread.call.hasTools ||= asList(data["toolRequests"]).length > 0;
        this.#figures.reply(line);
        break;
      case "assistant.turn_end":
        // A turn is one model call and its tools, whose results lead to another call.
        this.#setActivity(line, thread.call.hasTools ? WORKING : IDLE);
        break;
      case "tool.execution_start":
        thread.call.hasTools = true;
        if (data["toolName"] === SUBAGENT_TOOL)
          state.delegations.push({ callId, title: label(asText(asFields(data["arguments"])?.["description"])) });
        this.#beginWait(line, callId, ASKING_TOOLS.get(data["toolName"]));
        break;
      case "tool.execution_complete":
        this.#result(line, callId);
        break;
      case "permission.requested":
        if (data["resolvedByHook"] !== true) this.#beginWait(line, asText(data["requestId"]) ?? "", "approval");
        break;
      case "permission.completed":
        this.#endWait(line, asText(data["requestId"]));
        break;
      case "abort":
        this.#stop(line, INTERRUPTED);
        break;
      case "subagent.started":
        this.#startSubagent(line, callId);
        break;
      case "subagent.completed":
      case "subagent.failed":
        if (thread !== state.main) this.#finish(line);
    }
  }

  /** Call when a process starts or resumes the session. */
  #open(line: Line): void {
    this.#moveTo(line.thread, asFields(line.data["context"]) ?? {});
    this.#figures.select(line, asText(line.data["selectedModel"]));
    this.#leave(line);
  }

  /** Closes the calls, waits and subagents that the last process left open. */
  #leave(line: Line): void {
    for (const thread of this.state.subagents) this.#finish({ ...line, thread, at: null });
    this.state.delegations = [];
    this.#stop(line);
  }

  #finish(line: Line): void {
    this.#stop(line);
    this.#emit(line.thread, { type: "exit" });
    this.state.subagents = this.state.subagents.filter((thread) => thread !== line.thread);
  }

  #moveTo(thread: Thread, context: Fields): void {
    const cwd = asText(context["cwd"]);
    if (cwd) this.#emit(thread, { type: "details", details: { cwd, branch: asText(context["branch"]) ?? null } });
  }

  /** Older versions describe the kind of subagent, so its task is taken from the call that started it. */
  #startSubagent(line: Line, callId: string): void {
    const { data, thread } = line;
    if (thread.subagentId === null) return;
    const delegation = this.state.delegations.find((candidate) => candidate.callId === callId);
    if (delegation) delegation.subagentId = thread.subagentId;
    const agentTitle = delegation?.title || asText(data["agentDescription"]) || (asText(data["agentName"]) ?? null);
    this.#emit(thread, { type: "details", details: { agentTitle, model: asText(data["model"]) ?? null } });
    this.#setActivity(line, WORKING);
  }

  #result(line: Line, callId: string): void {
    const { state } = this;
    const { at, data, thread } = line;
    const delegation = state.delegations.find((candidate) => candidate.callId === callId);
    state.delegations = state.delegations.filter((candidate) => candidate !== delegation);
    this.#emit(thread, { type: "progress", at });
    this.#figures.toolUsage(line);
    if (this.output.needs === "text") {
      const isAnswer = state.waits.some(({ id, wants }) => id === callId && wants === "question");
      for (const event of resultIn(data, at, delegation?.subagentId, isAnswer)) this.#emit(thread, event);
    }
    this.#endWait(line, callId);
  }

  #beginWait(line: Line, id: string, wants: Wait["wants"] | undefined): void {
    if (wants) this.state.waits.push({ id, wants, subagentId: line.thread.subagentId });
    this.#setActivity(line, WORKING);
  }

  #endWait(line: Line, id: string | undefined): void {
    this.state.waits = this.state.waits.filter((wait) => wait.id !== id);
    this.#setActivity(line, line.thread.activity);
  }

  #stop(line: Line, activity = IDLE): void {
    this.state.waits = this.state.waits.filter(({ subagentId }) => subagentId !== line.thread.subagentId);
    line.thread.call.hasTools = false;
    this.#setActivity(line, activity);
  }

  /** The user answers a subagent's requests in the main session, so that one waits too. */
  #setActivity({ at, thread }: Line, activity: ActivityState): void {
    const { main, waits } = this.state;
    const activityOf = (own: Thread): ActivityState => {
      const wait = waits.find(({ subagentId }) => own === main || subagentId === own.subagentId);
      return wait ? { state: "waiting", detail: wait.wants, wants: wait.wants } : own.activity;
    };
    thread.activity = activity;
    this.#emit(thread, { type: "activity", at, activity: activityOf(thread) });
    const mainWaits = waits.length > 0;
    if (thread !== main && (mainWaits || this.state.mainWaits))
      this.#emit(main, { type: "activity", at, activity: activityOf(main) });
    this.state.mainWaits = mainWaits;
  }

  /** Early versions give a subagent's lines no `agentId`, and name only the call that runs it. */
  #callRunningSubagent(type: unknown, data: Fields): string | undefined {
    if (type === "subagent.started") return asText(data["toolCallId"]);
    const callId =
      data[type === "subagent.completed" || type === "subagent.failed" ? "toolCallId" : "parentToolCallId"];
    return this.state.subagents.find(({ subagentId }) => subagentId === callId)?.subagentId ?? undefined;
  }

  /** Undefined for an id that no subagent could have. */
  #threadOf(subagentId: string | undefined): Thread | undefined {
    const { main, subagents } = this.state;
    if (subagentId === undefined) return main;
    if (!isEmbeddableId(subagentId)) return undefined;
    const thread = subagents.find((known) => known.subagentId === subagentId) ?? newThread(subagentId);
    if (!subagents.includes(thread)) subagents.push(thread);
    return thread;
  }

  #emit({ subagentId }: Pick<Thread, "subagentId">, event: SessionEvent): void {
    this.output.emit(subagentId === null ? event : { type: "embedded", subagentId, event });
  }
}
