import { AFTER_COMPACTION } from "../../model/events";
import { type ActivityState, type Details, IDLE, IN_TOOL, WORKING } from "../../model/facts";
import { HOUR, MINUTE } from "../../model/time";
import type { DecoderOutput } from "../../transcripts/format";
import { asCount, asFields, asText, type Fields, textIn } from "../shared/fields";
import { unknownRecord } from "../shared/unknown-record";
import { ClaudeContext } from "./context";
import { blocksIn, replyContent, syntheticContent, toolResults } from "./conversation";
import { isAmongCopies, isCopy, noteIfOriginal } from "./copies";
import { ModelTracker } from "./model-tracker";
import { activityAfterTexts, mayHoldPrompt, promptAmong, textsIn } from "./prompts";
import { isNewToQueue, noteReplyTo, takenPrompt } from "./queue";
import { IGNORED_ROW_TYPES } from "./record-types";
import { contextTokens, type Envelope, envelopeOf, type Reply, replyIn } from "./records";
import { emitSpend } from "./spend";
import type { ClaudeState } from "./state";
import { surfaceOf } from "./surface";

const REMEMBERED_RESPONSES = 4;
/** A session's smallest fill is about its fixed prompt, unless it began with a large paste. */
const FIXED_PROMPT_TOKENS = { usual: 20_000, most: 40_000 };
const USUAL_SUMMARY_TOKENS = 3000;
const SYNTHETIC = "<synthetic>";

function activityAfter(stopReason: string | undefined): ActivityState | null {
  if (stopReason === undefined) return null;
  if (stopReason === "tool_use") return IN_TOOL;
  return stopReason === "pause_turn" ? WORKING : IDLE;
}

/** What each row of a Claude Code transcript means. */
export class ClaudeDecoder {
  readonly #model: ModelTracker;
  readonly #context: ClaudeContext | undefined;

  constructor(
    private readonly state: ClaudeState,
    private readonly output: DecoderOutput,
  ) {
    this.#model = new ModelTracker(state, output);
    if (output.needs === "text") this.#context = new ClaudeContext(state, output);
  }

  decode(record: object | undefined): void {
    const row = asFields(record);
    this.#context?.beforeRow(row);
    if (row?.["type"] === "assistant" && !this.isOwn(row)) this.decodeReply(replyIn(row), row);
    if (!row || !this.isOwn(row)) return;
    // A row that carries an attachment is an attachment, whatever its type says.
    switch (row["attachment"] !== undefined ? "attachment" : row["type"]) {
      case "assistant":
        this.decodeReply(replyIn(row), row);
        break;
      case "user":
        this.#user(row);
        break;
      case "system":
        this.#system(row);
        break;
      case "attachment":
        this.#model.noteAttachment(asFields(row["attachment"]) ?? {});
        break;
      case "queue-operation":
        for (const event of takenPrompt(this.state, row, this.output.needs)) this.output.emit(event);
        break;
      case "custom-title":
        this.#details({ userTitle: asText(row["customTitle"]) ?? null });
        break;
      case "ai-title":
        this.#details({ agentTitle: asText(row["aiTitle"]) ?? null });
        break;
      case "relocated":
        this.#moveTo(asText(row["relocatedCwd"]));
        break;
      case "continued-in":
        this.state.hasMoved = true;
        this.#details({ continuedIn: asText(row["continuedInSessionId"]) ?? null });
        break;
      case "api-request-route":
        this.#details({ provider: asText(row["provider"]) ?? null });
        break;
      case "cost-state":
        this.#exit(row["totalCostUSD"]);
        break;
      default:
        if (!IGNORED_ROW_TYPES.has(row["type"])) this.output.emit(unknownRecord(row, row["type"]));
    }
    this.#context?.afterRow(row);
  }

  /** Early versions wrote a subagent's rows into its parent's file. */
  isOwn(row: Fields): boolean {
    return this.state.isSubagent || row["isSidechain"] !== true;
  }

  /** The one definition of a row that belongs to a completed turn. */
  isTurn({ envelope, id, model, lastRequest }: Reply): boolean {
    const isMeasured = envelope.timestamp !== null && model !== SYNTHETIC && contextTokens(lastRequest) > 0;
    return isMeasured && !isCopy(this.state.copies, envelope, id);
  }

  decodeReply(reply: Reply, row: Fields): void {
    const { state, output } = this;
    if (!this.isOwn(row)) {
      // A subagent's reply changes no figure here, but was paid for.
      emitSpend(state, reply, row, output);
      return;
    }
    const { envelope, id, model } = reply;
    const isTurn = this.isTurn(reply);
    const isKnown = id !== undefined && state.responseIds.includes(id);
    if (!noteIfOriginal(state.copies, envelope, id, !isKnown)) return;
    const at = this.#beginRow(envelope);
    noteReplyTo(state.queue, envelope.timestamp);
    output.emit({ type: "activity", at, activity: model === SYNTHETIC ? IDLE : activityAfter(reply.stopReason) });
    if (model === SYNTHETIC) {
      if (output.needs === "text") for (const event of syntheticContent(row, at)) output.emit(event);
      return;
    }

    emitSpend(state, reply, row, output);
    if (isTurn && at !== null) this.#turn(reply, at);
    else {
      if (!isKnown && (id === undefined || id !== state.idWithoutUsage))
        output.emit({ type: "replyWithoutUsage", isMalformed: !reply.hasUsage || at === null });
      state.idWithoutUsage = id ?? null;
    }
    if (output.needs === "text") for (const event of replyContent(row, at)) output.emit(event);
  }

  /** Rows that share a response id are one turn, and the last of them has the final usage. */
  #turn(reply: Reply, at: number): void {
    const { state, output } = this;
    const { id, usage: counts, lastRequest, cacheLifetime } = reply;
    this.#model.noteReply(reply);
    const tokens = contextTokens(lastRequest);
    state.leastTokens = Math.min(state.leastTokens ?? tokens, tokens);
    if (cacheLifetime === "5m" || cacheLifetime === "1h")
      state.cacheLifetimeMs = cacheLifetime === "1h" ? HOUR : 5 * MINUTE;
    if (state.copies.preservedUuids.length > 0) state.copies.preservedUuids = [];

    const usage = {
      input: counts.input_tokens,
      cacheRead: counts.cache_read_input_tokens,
      cacheWrite: counts.cache_creation_input_tokens,
      output: counts.output_tokens,
    };
    const [pendingTokens, { cacheLifetimeMs, lastUsage }] = [lastRequest.output_tokens, state];
    const age = id === undefined ? -1 : state.responseIds.indexOf(id);
    if (age < 0) {
      if (state.responseIds.unshift(id ?? "") > REMEMBERED_RESPONSES) state.responseIds.pop();
      output.emit({ type: "turn", at, tokens, usage, pendingTokens, cacheLifetimeMs });
    } else if (age === 0 && lastUsage) {
      output.emit({ type: "revision", at, tokens, usage, pendingTokens, cacheLifetimeMs, replacedUsage: lastUsage });
    } else {
      output.emit({ type: "figure", tokens, estimateReason: null });
      output.emit({ type: "progress", at });
      return;
    }
    state.lastUsage = usage;
  }

  #user(row: Fields): void {
    const { state, output } = this;
    const envelope = envelopeOf(row);
    const content = asFields(row["message"])?.["content"];
    if (typeof content !== "string" && !Array.isArray(content)) {
      output.emit(unknownRecord(row, undefined));
      return;
    }
    const blocks = blocksIn(content);
    const isResult = blocks[0]?.["type"] === "tool_result";
    if (isResult ? isAmongCopies(state.copies, envelope) : !noteIfOriginal(state.copies, envelope, undefined, true))
      return;
    const at = isResult ? output.checkTime(envelope.timestamp) : this.#beginRow(envelope);
    if (isResult) {
      output.emit({ type: "activity", at, activity: WORKING });
      output.emit({ type: "progress", at });
    }
    if (output.needs === "text") for (const event of toolResults(row, at)) output.emit(event);
    if (isResult) return;

    if (typeof content === "string" && /^[<#]/.test(content)) this.#model.notePrinted(content, at);
    if (row["isMeta"] === true || row["isCompactSummary"] === true) return;
    const prompt = mayHoldPrompt(row) ? promptAmong(blocks) : undefined;
    const isRequest = prompt && !prompt.isAside;
    output.emit({ type: "activity", at, activity: isRequest ? WORKING : activityAfterTexts(textsIn(blocks)) });
    if (!prompt) return;
    // Some relays give every reply the same id.
    state.responseIds = [];
    state.idWithoutUsage = null;
    state.spend = { ...state.spend, gatewayReplies: [], ...(isRequest && { prompt: envelope.uuid }) };
    if (isRequest && state.hasMoved) {
      // The old id can be resumed, and is then a conversation of its own again.
      state.hasMoved = false;
      this.#details({ continuedIn: null });
    }
    if (isNewToQueue(state.queue, textIn(blocks))) output.emit({ type: "prompt", at, ...prompt });
  }

  #system(row: Fields): void {
    const { state, output } = this;
    const { subtype, tag } = row;
    const envelope = envelopeOf(row);
    const isCompaction = subtype === "compact_boundary";
    if (isCompaction ? !noteIfOriginal(state.copies, envelope, undefined, true) : isAmongCopies(state.copies, envelope))
      return;
    const at = this.#beginRow(envelope);
    if (subtype === "turn_duration") output.emit({ type: "activity", at, activity: IDLE });
    if (subtype === "local_command" || tag === "auto_compact_window")
      this.#model.notePrinted(asText(row["content"]) ?? "", at);
    if (!isCompaction) return;

    const metadata = asFields(row["compactMetadata"]);
    const preserved = asFields(metadata?.["preservedMessages"])?.["uuids"];
    state.copies.preservedUuids = Array.isArray(preserved) ? preserved.flatMap((uuid) => asText(uuid) ?? []) : [];
    // `postTokens` leaves out the system prompt and the tool schemas, which the next request carries again.
    const fixedPrompt = Math.min(state.leastTokens ?? FIXED_PROMPT_TOKENS.usual, FIXED_PROMPT_TOKENS.most);
    const tokens = fixedPrompt + (asCount(metadata?.["postTokens"]) || USUAL_SUMMARY_TOKENS);
    const triggeredAt = metadata?.["trigger"] === "auto" ? asCount(metadata["preTokens"]) : undefined;
    output.emit({ type: "compaction", at, triggeredAt });
    output.emit({ type: "figure", tokens, estimateReason: AFTER_COMPACTION });
  }

  #exit(usd: unknown): void {
    delete this.state.queue;
    this.output.emit({ type: "exit" });
    if (typeof usd === "number" && usd >= 0) this.output.emit({ type: "cost", usd });
  }

  /** Emits whatever has changed in a row's envelope, and returns the row's time. */
  #beginRow({ cwd, sessionId, gitBranch, version, entrypoint, agentName, timestamp }: Envelope): number | null {
    const { recorded, isSubagent } = this.state;
    // Later rows follow the shell's `cd`.
    if (recorded.cwd === undefined) this.#moveTo(cwd);
    if (sessionId && this.state.lacksParent) {
      this.state.lacksParent = false;
      this.#details({ parentId: sessionId });
    }
    if (gitBranch !== undefined && gitBranch !== recorded.gitBranch) {
      recorded.gitBranch = gitBranch;
      this.#details({ branch: gitBranch === "HEAD" ? null : gitBranch });
    }
    if (version && version !== recorded.version) {
      recorded.version = version;
      this.#details({ version });
    }
    if (entrypoint && entrypoint !== recorded.entrypoint) {
      recorded.entrypoint = entrypoint;
      this.#details({ surface: surfaceOf(entrypoint) ?? null });
    }
    if (agentName && !isSubagent && recorded.agentName === undefined && agentName !== "team-lead") {
      recorded.agentName = agentName;
      this.#details({ role: "teammate" });
    }
    return this.output.checkTime(timestamp);
  }

  #moveTo(cwd: string | undefined): void {
    if (!cwd) return;
    this.state.recorded.cwd = cwd;
    this.#details({ cwd });
  }

  #details(details: Partial<Details>): void {
    this.output.emit({ type: "details", details });
  }
}
