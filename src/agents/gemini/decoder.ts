import { AFTER_COMPACTION } from "../../model/events";
import { type ActivityState, IDLE, IN_TOOL, WORKING } from "../../model/facts";
import type { TokenTotals } from "../../model/session";
import type { DecoderOutput } from "../agent";
import { toolCall } from "../tool-calls";
import { GeminiContext } from "./context";
import { ASKING_TOOLS, failureIn, resultIn, wordsIn } from "./conversation";
import type { Edit, Message, MessagePatch, Metadata } from "./records";
import { spendOf } from "./spend";

/** Far more than survive a compression. */
const MAX_MESSAGES = 5000;
const CHARACTERS_PER_TOKEN = 4;
/** A chat's smallest fill is about its fixed prompt, unless it began with a large paste. */
const FIXED_PROMPT_TOKENS = { usual: 10_000, most: 20_000 };
const FINISHED = ["success", "error", "cancelled"];
const SNAPSHOT = /^<state_snapshot>|<\/state_snapshot>$/;

/** What we keep of a message: no text. */
interface KnownMessage {
  id: string;
  kind: "prompt" | "reply" | "toolCall" | "toolResult" | "summary" | "other";
  /** The context that a reply was given: 0 until it is known, and -1 once a compression has outdated it. */
  tokens: number;
  characters: number;
  calls: number;
  finishedCalls: number;
}

export interface GeminiState {
  isSubagent: boolean;
  messages: KnownMessage[];
  lastTurn: { id: string; at: number; usage: TokenTotals } | null;
  /** The time of the newest message. An edit has none of its own. */
  lastAt: number | null;
  leastTokens: number | null;
  model?: string | undefined;
}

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
    this.#context?.afterEdit(edit);
    this.#emitFigureAndActivity();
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
    if (!state.messages.findLast((known) => known.id === id)) {
      const known = { id, kind: this.#emitNew(message, at), tokens: 0, characters: 0, calls: 0, finishedCalls: 0 };
      if (state.messages.push(known) > MAX_MESSAGES) state.messages.shift();
      state.lastAt = at ?? state.lastAt;
      this.#context?.noteMessage(message, known.kind, at);
    }
    if (message.tokens?.input && model) output.emit({ type: "details", details: { model } });
    state.model = model ?? state.model;
    this.#update(message, at);
  }

  #emitNew({ type, content = [], model }: Message, at: number | null): KnownMessage["kind"] {
    const { output } = this;
    if (type === "gemini") {
      // Synthetic replies name no model. A real one may get its tokens in a later copy.
      if (model) output.emit({ type: "replyWithoutUsage", isMalformed: true });
      return "reply";
    }
    const words = wordsIn(content);
    if (type === "error" && output.needs === "text") output.emit(failureIn(words, at));
    if (type !== "user" || words.startsWith("<session_context>")) return "other";
    if (SNAPSHOT.test(words)) {
      output.emit({ type: "compaction", at });
      // The messages that a compression keeps still carry their counts from before it.
      for (const known of this.state.messages) known.tokens &&= -1;
      return "summary";
    }
    if (content.some((part) => part.functionResponse)) output.emit({ type: "progress", at });
    else if (words && !/^[/?]\w*(\s|$)/.test(words)) output.emit({ type: "prompt", at, text: words });
    return "prompt";
  }

  #update(patch: MessagePatch, at: number | null): void {
    const { id, content, tokens } = patch;
    const known = this.state.messages.findLast((candidate) => candidate.id === id);
    if (!known) return;
    const hadText = known.characters > 0;
    if (content) known.characters = content.reduce((sum, part) => sum + (part.text ?? JSON.stringify(part)).length, 0);
    if (!["reply", "toolCall", "toolResult"].includes(known.kind)) return;

    if (tokens?.input && at !== null && known.tokens >= 0) this.#count(known, tokens, at);
    const text = this.output.needs === "text" && !hadText && content && wordsIn(content);
    if (text) this.output.emit({ type: "replyText", at, text });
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
    if (known.tokens === 0 || state.lastTurn?.id === known.id) output.emit(spendOf(known.id, counts, at, state.model));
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
    const finished = calls.filter(({ status }) => FINISHED.includes(status ?? ""));
    if (output.needs === "text") {
      for (const { id = "", name, args } of calls.slice(known.calls))
        output.emit({ ...toolCall(at, id, name, args), asks: ASKING_TOOLS.get(name) });
      for (const call of finished.slice(known.finishedCalls)) output.emit(resultIn(call));
    }
    known.calls = calls.length;
    known.finishedCalls = finished.length;
    for (const call of finished) output.emit({ type: "progress", at: output.checkTime(call.timestamp) });
    // A subagent's last word is this call.
    if (finished.some(({ name, status }) => name === "complete_task" && status === "success")) known.kind = "reply";
    else known.kind = finished.length < calls.length ? "toolCall" : "toolResult";
  }

  /** The figure and the activity follow from whichever messages survive. */
  #emitFigureAndActivity(): void {
    const { output } = this;
    const { messages, leastTokens, lastAt } = this.state;
    const measured = messages.findLast(({ tokens }) => tokens > 0);
    if (!measured && messages.some(({ kind }) => kind === "summary")) {
      const fixedPrompt = Math.min(leastTokens ?? FIXED_PROMPT_TOKENS.usual, FIXED_PROMPT_TOKENS.most);
      const characters = messages.reduce((sum, known) => sum + known.characters, 0);
      const tokens = fixedPrompt + Math.round(characters / CHARACTERS_PER_TOKEN);
      output.emit({ type: "figure", tokens, estimateReason: AFTER_COMPACTION });
    } else output.emit({ type: "figure", tokens: measured?.tokens ?? null, estimateReason: null });
    output.emit({ type: "activity", at: lastAt, activity: ACTIVITY_AFTER[messages.at(-1)?.kind ?? "other"] });
  }
}
