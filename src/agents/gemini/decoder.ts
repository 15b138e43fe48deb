import { AFTER_COMPACTION } from "../../model/events";
import { type ActivityState, IDLE, IN_TOOL, INTERRUPTED, WORKING } from "../../model/facts";
import type { TokenTotals } from "../../model/session";
import type { DecoderOutput } from "../../transcripts/format";
import { injected } from "../shared/injected";
import { unknownRecord } from "../shared/unknown-record";
import { GeminiContext } from "./context";
import { CANNED_REPLIES, eventsOfResult, failureIn, userMessageIn, wordsIn } from "./conversation";
import {
  type Call,
  type Content,
  type Edit,
  MESSAGE_TYPES,
  type Message,
  type MessagePatch,
  type Metadata,
} from "./records";
import { spendOf } from "./spend";
import { ASKING_TOOLS, toolCall } from "./tools";

/** How many messages are remembered. Far fewer survive a compression. */
const MAX_MESSAGES = 5000;
const CHARACTERS_PER_TOKEN = 4;
/** A chat's smallest fill is about its fixed prompt, unless it began with a large paste. */
const FIXED_PROMPT_TOKENS = { usual: 10_000, most: 20_000 };

/** What we keep of a message: no text. */
interface KnownMessage {
  id: string;
  kind: "prompt" | "reply" | "toolCall" | "toolResult" | "summary" | "other";
  /** The context that a reply was given: 0 until it is known, and -1 once a compression has outdated it. */
  tokens: number;
  characters: number;
  calls: number;
  /** The indexes of the calls that have not finished. They finish in any order. */
  openCalls?: number[];
}

export interface GeminiState {
  isSubagent: boolean;
  messages: KnownMessage[];
  lastTurn: { id: string; at: number; usage: TokenTotals } | null;
  /** The time of the newest message. An edit has none of its own. */
  lastAt: number | null;
  leastTokens: number | null;
  model?: string | undefined;
  /** The time that the newest message gives. Spend goes by it, since `checkTime` depends on our clock. */
  writtenAt?: number | undefined;
  /** A compression writes the messages that it keeps again, under new ids, and then removes the old ones. */
  isCopying?: boolean;
  /** The last request was cancelled. Its prompt may then be the newest message that survives. */
  wasCancelled?: boolean;
}

const isFinished = ({ status = "" }: Call) => ["success", "error", "cancelled"].includes(status);
const textOf = (content: Content) => content.map((part) => part.text ?? JSON.stringify(part)).join("");

const ACTIVITY_AFTER: Record<KnownMessage["kind"], ActivityState> = {
  prompt: WORKING,
  summary: WORKING,
  toolCall: IN_TOOL,
  toolResult: WORKING,
  reply: IDLE,
  other: IDLE,
};

/** Replays a chat's edits. */
export class GeminiDecoder {
  readonly #context: GeminiContext | undefined;

  constructor(
    private readonly state: GeminiState,
    private readonly output: DecoderOutput,
  ) {
    if (output.needs === "text") this.#context = new GeminiContext(state, output);
  }

  decode(edit: Edit): void {
    const { state } = this;
    // Gemini CLI takes back a request that fails. A headless run leaves no other trace of the error.
    const hasFailed = "$rewindTo" in edit && state.messages.at(-1)?.kind === "prompt" && !state.wasCancelled;
    if ("message" in edit) this.#message(edit.message);
    else if ("$set" in edit) this.#set(edit.$set);
    else if ("$rewindTo" in edit) {
      // An unknown id clears everything, as it does in Gemini CLI.
      state.messages.length = Math.max(
        0,
        state.messages.findIndex(({ id }) => id === edit.$rewindTo),
      );
    } else {
      const { updates, removeIds, orderIds } = edit.$patch;
      for (const update of updates) this.#update(update, state.lastAt);
      const removed = new Set(removeIds);
      const order = new Map(orderIds.map((id, index) => [id, index]));
      state.messages = state.messages
        .filter(({ id }) => !removed.has(id))
        .sort((a, b) => (order.get(a.id) ?? -1) - (order.get(b.id) ?? -1));
    }
    if ("$patch" in edit || ("$set" in edit && edit.$set.messages)) state.isCopying = false;
    this.#context?.afterEdit(edit);
    this.#emitFigureAndActivity();
    if (hasFailed) this.output.emit({ type: "activity", at: state.lastAt, activity: { ...IDLE, hasFailed } });
  }

  #set({ sessionId, startTime, summary, messages }: Metadata): void {
    const { state, output } = this;
    if (sessionId) output.emit({ type: "details", details: { id: sessionId } });
    state.lastAt ??= output.checkTime(startTime);
    // A subagent's summary is its result, not a title.
    if (summary && !state.isSubagent) output.emit({ type: "details", details: { agentTitle: summary } });
    if (!messages) return;
    for (const message of messages) this.#message(message);
    const byId = new Map(state.messages.map((known) => [known.id, known]));
    state.messages = messages.flatMap(({ id }) => byId.get(id) ?? []);
  }

  #message(message: Message): void {
    const { state, output } = this;
    const { id, model } = message;
    const at = output.checkTime(message.timestamp);
    state.writtenAt = message.timestamp ?? state.writtenAt;
    if (!state.messages.findLast((known) => known.id === id)) {
      const known = { id, kind: this.#emitNew(message, at), tokens: 0, characters: 0, calls: 0 };
      if (state.messages.push(known) > MAX_MESSAGES) state.messages.shift();
      state.lastAt = at ?? state.lastAt;
      this.#context?.noteMessage(message, known.kind);
    }
    if (message.tokens?.input && model) output.emit({ type: "details", details: { model } });
    state.model = model ?? state.model;
    this.#update(message, at);
  }

  #emitNew(message: Message, at: number | null): KnownMessage["kind"] {
    const { state, output } = this;
    const { type, content = [], model, tokens } = message;
    if (!MESSAGE_TYPES.includes(type)) output.emit(unknownRecord(message, type));
    if (type !== "user" && type !== "gemini") {
      const words = wordsIn(content);
      if (type === "error" && output.needs === "text") output.emit(failureIn(words, at));
      if (words === "Request cancelled.") state.wasCancelled = true;
      state.isCopying = false;
      return "other";
    }
    // Only a real reply names its model. It may get its tokens in a later copy.
    if (model || tokens) state.isCopying = false;
    else if (type === "gemini" && CANNED_REPLIES.includes(wordsIn(content))) return "other";
    if (state.isCopying) {
      if (output.needs === "text")
        output.emit(injected({ kind: "other", name: "Kept by the compression", text: textOf(content) }, at));
      return "other";
    }
    state.wasCancelled = false;
    if (type === "user") return this.#userMessage(message, at);
    if (model) output.emit({ type: "replyWithoutUsage", isMalformed: true });
    return "reply";
  }

  #userMessage(message: Message, at: number | null): KnownMessage["kind"] {
    const { state, output } = this;
    const { kind, typed, added } = userMessageIn(message);
    if (kind === "summary") {
      output.emit({ type: "compaction", at });
      // With no earlier reply in this file, what follows is the only record of the kept messages.
      state.isCopying = state.messages.some(({ tokens }) => tokens !== 0);
      // Older versions keep messages under their ids, with their counts from before the compression.
      for (const known of state.messages) known.tokens &&= -1;
    }
    if (message.content?.some((part) => part.functionResponse)) output.emit({ type: "progress", at });
    if (typed) output.emit({ type: "prompt", at, ...typed });
    if (added && output.needs === "text") output.emit(injected(added, at));
    return kind;
  }

  #update(patch: MessagePatch, at: number | null): void {
    const { id, content, tokens } = patch;
    const known = this.state.messages.findLast((candidate) => candidate.id === id);
    if (!known) return;
    const hadText = known.characters > 0;
    if (content) known.characters = textOf(content).length;
    if (!["reply", "toolCall", "toolResult"].includes(known.kind)) return;

    if (tokens?.input && at !== null && known.tokens >= 0) this.#count(known, tokens, at);
    const text = this.output.needs === "text" && !hadText && content && wordsIn(content);
    if (text && !CANNED_REPLIES.includes(text)) this.output.emit({ type: "replyText", at, text });
    this.#noteCalls(known, patch, at);
  }

  #count(known: KnownMessage, counts: NonNullable<MessagePatch["tokens"]>, at: number): void {
    const { state, output } = this;
    const { input: tokens, cached: cacheRead, thoughts } = counts;
    const usage = {
      input: Math.max(0, tokens - cacheRead),
      cacheRead,
      cacheWrite: 0,
      output: counts.output + thoughts,
    };
    if (known.tokens === 0 || state.lastTurn?.id === known.id)
      output.emit(spendOf(known.id, counts, state.writtenAt ?? at, state.model));
    if (known.tokens === 0) {
      output.emit({ type: "turn", at, tokens, usage });
      state.lastTurn = { id: known.id, at, usage };
    } else if (state.lastTurn?.id === known.id) {
      output.emit({ type: "revision", at: state.lastTurn.at, tokens, usage, replacedUsage: state.lastTurn.usage });
      state.lastTurn.usage = usage;
    }
    known.tokens = tokens;
    state.leastTokens = Math.min(state.leastTokens ?? tokens, tokens);
  }

  #noteCalls(known: KnownMessage, { toolCalls: calls = [] }: MessagePatch, at: number | null): void {
    const { output } = this;
    if (calls.length === 0) return;
    const finished = calls.filter(isFinished);
    if (output.needs === "text") {
      for (const { id = "", name, args } of calls.slice(known.calls))
        output.emit({ ...toolCall(at, id, name, args), asks: ASKING_TOOLS.get(name) });
      const wereOpen = calls.filter((_, index) => index >= known.calls || known.openCalls?.includes(index));
      for (const event of wereOpen.filter(isFinished).flatMap(eventsOfResult)) output.emit(event);
    }
    known.calls = calls.length;
    known.openCalls = calls.flatMap((call, index) => (isFinished(call) ? [] : index));
    for (const call of finished) output.emit({ type: "progress", at: output.checkTime(call.timestamp) });
    // A subagent's last word is this call.
    if (finished.some(({ name, status }) => name === "complete_task" && status === "success")) known.kind = "reply";
    else known.kind = finished.length < calls.length ? "toolCall" : "toolResult";
  }

  /** The figure and the activity follow from whichever messages survive. */
  #emitFigureAndActivity(): void {
    const { output } = this;
    const { messages, leastTokens, lastAt, wasCancelled } = this.state;
    const measured = messages.findLast(({ tokens }) => tokens > 0);
    if (!measured && messages.some(({ kind }) => kind === "summary")) {
      const fixedPrompt = Math.min(leastTokens ?? FIXED_PROMPT_TOKENS.usual, FIXED_PROMPT_TOKENS.most);
      const characters = messages.reduce((sum, known) => sum + known.characters, 0);
      const tokens = fixedPrompt + Math.round(characters / CHARACTERS_PER_TOKEN);
      output.emit({ type: "figure", tokens, estimateReason: AFTER_COMPACTION });
    } else output.emit({ type: "figure", tokens: measured?.tokens ?? null, estimateReason: null });
    const activity = wasCancelled ? INTERRUPTED : ACTIVITY_AFTER[messages.at(-1)?.kind ?? "other"];
    output.emit({ type: "activity", at: lastAt, activity });
  }
}
