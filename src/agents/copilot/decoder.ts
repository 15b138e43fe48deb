import { isEmbeddableId } from "../../model/embedded";
import { AFTER_COMPACTION, type SessionEvent } from "../../model/events";
import { type ActivityState, IDLE, WORKING } from "../../model/facts";
import type { TokenTotals } from "../../model/session";
import { parseTime } from "../../model/time";
import type { DecoderOutput } from "../agent";
import { asCount, asFields, asList, asText, type Fields } from "../fields";
import { isOlder } from "../homes";
import { totalOf, withCacheApart } from "../usage";
import { ASKING_TOOLS, isInjected, resultIn, textIn } from "./conversation";
import { type CopilotState, FIRST_WITH_USAGE, newThread, type Thread, type Wait } from "./state";

/** The calls that carry another context than the conversation's. They are billed, and are no turns. */
const SIDE_CALLS: unknown[] = ["conversation-compaction", "conversation-sampling", "conversation-background"];

interface Line {
  id: string | undefined;
  at: number | null;
  data: Fields;
  thread: Thread;
}

const usageIn = (counts: Fields): TokenTotals =>
  withCacheApart({
    input: asCount(counts["inputTokens"]),
    cacheRead: asCount(counts["cacheReadTokens"]),
    cacheWrite: asCount(counts["cacheWriteTokens"]),
    output: asCount(counts["outputTokens"]),
  });

/** What each line of a Copilot CLI transcript means. */
export class CopilotDecoder {
  constructor(
    private readonly state: CopilotState,
    private readonly output: DecoderOutput,
  ) {}

  decode(row: Fields): void {
    const { type } = row;
    const thread = this.#threadOf(asText(row["agentId"]));
    if (!thread) return;
    const at = this.output.checkTime(parseTime(asText(row["timestamp"])));
    const line = { id: asText(row["id"]), at, data: asFields(row["data"]) ?? {}, thread };
    if (typeof type === "string" && type.startsWith("session.")) this.#session(type, line);
    else this.#conversation(type, line);
    if (this.output.needs === "text") for (const event of textIn(type, line.data, at)) this.#emit(thread, event);
  }

  #session(type: string, line: Line): void {
    const { state } = this;
    const { at, data, thread } = line;
    switch (type) {
      case "session.start":
        state.startedAt = at;
        state.version = asText(data["copilotVersion"]) ?? null;
        this.#emit(thread, { type: "details", details: { version: state.version } });
        this.#open(line);
        break;
      case "session.resume":
        this.#open(line);
        break;
      case "session.context_changed":
        this.#moveTo(thread, data);
        break;
      case "session.model_change":
        this.#select(line, asText(data["newModel"]));
        break;
      case "session.usage_record":
        this.#usage(line, asFields(data["usage"]) ?? {});
        break;
      case "session.compaction_complete":
        this.#compaction(line);
        break;
      case "session.task_complete":
        // The autopilot's last tool call gets no reply.
        thread.call.hasTools = false;
        break;
      case "session.error":
        this.#stop(line);
        break;
      case "session.shutdown":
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
        const text = asText(data["content"]);
        if (text && !isInjected(data)) this.#emit(thread, { type: "prompt", at, text });
        this.#setWorking(line, true);
        break;
      }
      case "assistant.turn_start":
        thread.call = { hasUsage: false, hasTools: false };
        this.#setWorking(line, true);
        break;
      case "assistant.message":
        this.#reply(line);
        break;
      case "assistant.turn_end":
        // A turn is one model call and its tools, whose results lead to another call.
        this.#setWorking(line, thread.call.hasTools);
        break;
      case "tool.execution_start":
        thread.call.hasTools = true;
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
        this.#stop(line);
        break;
      case "subagent.started": {
        if (thread.subagentId === null) break;
        state.delegations.push({ callId, subagentId: thread.subagentId });
        const agentTitle = asText(data["agentDescription"]) || (asText(data["agentName"]) ?? null);
        this.#emit(thread, { type: "details", details: { agentTitle, model: asText(data["model"]) ?? null } });
        this.#setWorking(line, true);
        break;
      }
      case "subagent.completed":
      case "subagent.failed":
        if (thread !== state.main) this.#finish(line);
    }
  }

  /** A process has taken up the session. */
  #open(line: Line): void {
    this.#moveTo(line.thread, asFields(line.data["context"]) ?? {});
    this.#select(line, asText(line.data["selectedModel"]));
    this.#leave(line);
  }

  /** Whatever the last process left open is over. */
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

  /** A model's window is recorded only with its replies. */
  #select({ at, thread }: Line, model: string | undefined): void {
    if (!model) return;
    this.#emit(thread, { type: "details", details: { model } });
    if (thread.model === null) return;
    this.#emit(thread, { type: "modelChoice", model, isPending: model !== thread.model });
    this.#emit(thread, { type: "window", at, tokens: thread.window });
  }

  #usage(line: Line, counts: Fields): void {
    const { at, thread } = line;
    const usage = this.#spend(line, counts);
    if (at === null || totalOf(usage) === 0 || SIDE_CALLS.includes(counts["interactionType"])) return;
    thread.call.hasUsage = true;
    thread.model = asText(counts["model"]) ?? thread.model;
    thread.window = asCount(counts["maxPromptTokens"]) || null;
    if (thread.model) this.#emit(thread, { type: "details", details: { model: thread.model } });
    this.#emit(thread, { type: "turn", at, tokens: totalOf(usage), usage });
    this.#emit(thread, { type: "window", at, tokens: thread.window });
  }

  #spend({ id, at, thread }: Line, counts: Fields): TokenTotals {
    const { state } = this;
    const usage = usageIn(counts);
    if (id === undefined || at === null || totalOf(usage) === 0) return usage;
    // A fork begins with a start line of its own, then the original's lines with their ids and times.
    const isCopy = at < (state.startedAt ?? 0) && asFields(counts["accounting"])?.["sourceSessionId"] !== state.id;
    const spend = { type: "spend", at, id, isCopy, model: asText(counts["model"]) ?? thread.model, usage } as const;
    this.#emit(thread, spend);
    if (thread !== state.main) this.output.emit(spend);
    return usage;
  }

  #compaction(line: Line): void {
    const { at, data, thread } = line;
    this.#spend(line, asFields(data["compactionTokensUsed"]) ?? {});
    if (data["success"] !== true) return;
    const tokens = asCount(data["postCompactionTokens"]) || null;
    this.#emit(thread, { type: "compaction", at });
    this.#emit(thread, { type: "figure", tokens, estimateReason: AFTER_COMPACTION });
  }

  #reply({ data, thread }: Line): void {
    thread.call.hasTools ||= asList(data["toolRequests"]).length > 0;
    if (thread.call.hasUsage || asCount(data["chunkIndex"]) > 0) return;
    this.#emit(thread, { type: "replyWithoutUsage", isMalformed: !isOlder(this.state.version, FIRST_WITH_USAGE) });
  }

  #result(line: Line, callId: string): void {
    const { state } = this;
    const { at, data, thread } = line;
    const delegation = state.delegations.find((candidate) => candidate.callId === callId);
    state.delegations = state.delegations.filter((candidate) => candidate !== delegation);
    this.#emit(thread, { type: "progress", at });
    if (this.output.needs === "text") this.#emit(thread, resultIn(data, at, delegation?.subagentId));
    this.#endWait(line, callId);
  }

  #beginWait(line: Line, id: string, wants: Wait["wants"] | undefined): void {
    if (wants) this.state.waits.push({ id, wants, subagentId: line.thread.subagentId });
    this.#setWorking(line, true);
  }

  #endWait(line: Line, id: string | undefined): void {
    this.state.waits = this.state.waits.filter((wait) => wait.id !== id);
    this.#setWorking(line, line.thread.isWorking);
  }

  #stop(line: Line): void {
    this.state.waits = this.state.waits.filter(({ subagentId }) => subagentId !== line.thread.subagentId);
    line.thread.call.hasTools = false;
    this.#setWorking(line, false);
  }

  /** The user answers a subagent's requests in the main session, so that one waits too. */
  #setWorking({ at, thread }: Line, isWorking: boolean): void {
    const { main, waits } = this.state;
    const activityOf = (own: Thread): ActivityState => {
      const wait = waits.find(({ subagentId }) => own === main || subagentId === own.subagentId);
      if (wait) return { state: "waiting", detail: wait.wants, wants: wait.wants };
      return own.isWorking ? WORKING : IDLE;
    };
    thread.isWorking = isWorking;
    this.#emit(thread, { type: "activity", at, activity: activityOf(thread) });
    const mainWaits = waits.length > 0;
    if (thread !== main && (mainWaits || this.state.mainWaits))
      this.#emit(main, { type: "activity", at, activity: activityOf(main) });
    this.state.mainWaits = mainWaits;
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

  #emit({ subagentId }: Thread, event: SessionEvent): void {
    this.output.emit(subagentId === null ? event : { type: "embedded", subagentId, event });
  }
}
