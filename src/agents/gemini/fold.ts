import { type ActivityState, IDLE, IN_TOOL, WORKING } from "../../model/facts";
import { label } from "../../model/text";
import { AFTER_COMPACTION, type Recorder } from "../recorder";
import type { Edit, Message, MessagePatch, Metadata } from "./records";

/** Far more than survive a compression. */
const MAX_MESSAGES = 5000;
const CHARACTERS_PER_TOKEN = 4;
/** A chat's smallest fill is about its fixed prompt, unless it began with a large paste. */
const FIXED_PROMPT_TOKENS = { usual: 10_000, most: 20_000 };
const FINISHED = ["success", "error", "cancelled"];
const SNAPSHOT = /^<state_snapshot>|<\/state_snapshot>$/;

/** What we keep of a message: no text. */
interface Kept {
  id: string;
  kind: "prompt" | "reply" | "toolCall" | "toolResult" | "summary" | "other";
  /** The context that a reply was given: 0 until it is known, and -1 once a compression has outdated it. */
  tokens: number;
  characters: number;
  calls: number;
}

export interface GeminiMemo {
  messages: Kept[];
  leastTokens: number | null;
}

const ACTIVITY_AFTER: Record<Kept["kind"], ActivityState> = {
  prompt: WORKING,
  summary: WORKING,
  toolCall: IN_TOOL,
  toolResult: WORKING,
  reply: IDLE,
  other: IDLE,
};

/** Replays a chat's edits. */
export class GeminiFold {
  constructor(
    private readonly recorder: Recorder,
    private readonly memo: GeminiMemo,
  ) {}

  apply(edit: Edit): void {
    const { memo } = this;
    if ("message" in edit) this.#message(edit.message);
    else if ("$set" in edit) this.#set(edit.$set);
    else if ("$rewindTo" in edit) {
      // An unknown id clears everything, as it does in Gemini CLI.
      memo.messages.length = Math.max(
        0,
        memo.messages.findIndex(({ id }) => id === edit.$rewindTo),
      );
    } else {
      const { updates, removeIds, orderIds } = edit.$patch;
      for (const update of updates) this.#update(update, this.recorder.facts.lastRecordAt);
      const removed = new Set(removeIds);
      const order = new Map(orderIds.map((id, index) => [id, index]));
      memo.messages = memo.messages
        .filter(({ id }) => !removed.has(id))
        .sort((a, b) => (order.get(a.id) ?? -1) - (order.get(b.id) ?? -1));
    }
    this.#conclude();
  }

  #set({ sessionId, startTime, summary, messages }: Metadata): void {
    const { facts } = this.recorder;
    facts.id = sessionId ?? facts.id;
    facts.lastRecordAt ??= startTime;
    // A subagent's summary is its result, not a title.
    if (summary && facts.parentId === null) facts.agentTitle = label(summary);
    if (!messages) return;
    for (const message of messages) this.#message(message);
    const known = new Map(this.memo.messages.map((kept) => [kept.id, kept]));
    this.memo.messages = messages.flatMap(({ id }) => known.get(id) ?? []);
  }

  #message(message: Message): void {
    const { recorder, memo } = this;
    const { id, timestamp: at } = message;
    if (!memo.messages.findLast((kept) => kept.id === id)) {
      const kind = this.#introduce(message);
      if (memo.messages.push({ id, kind, tokens: 0, characters: 0, calls: 0 }) > MAX_MESSAGES) memo.messages.shift();
      recorder.facts.lastRecordAt = at ?? recorder.facts.lastRecordAt;
    }
    if (message.tokens?.input) recorder.facts.model = label(message.model) ?? recorder.facts.model;
    this.#update(message, at);
  }

  #introduce({ type, content = [], model, timestamp: at }: Message): Kept["kind"] {
    const { recorder } = this;
    if (type === "gemini") {
      // Synthetic replies name no model. A real one may get its tokens in a later copy.
      if (model) recorder.facts.repliesWithoutUsage++;
      return "reply";
    }
    const words = content
      .map((part) => part.text ?? "")
      .join("")
      .trim();
    if (type !== "user" || words.startsWith("<session_context>")) return "other";
    if (SNAPSHOT.test(words)) {
      recorder.compaction();
      // The messages that a compression keeps still carry their counts from before it.
      for (const kept of this.memo.messages) kept.tokens &&= -1;
      return "summary";
    }
    if (content.some((part) => part.functionResponse)) recorder.progress(at);
    else if (!/^[/?]\w*(\s|$)/.test(words)) recorder.prompt(words);
    return "prompt";
  }

  #update({ id, content, tokens, toolCalls }: MessagePatch, at: number | null): void {
    const { recorder, memo } = this;
    const kept = memo.messages.findLast((candidate) => candidate.id === id);
    if (!kept) return;
    if (content) kept.characters = content.reduce((sum, part) => sum + (part.text ?? JSON.stringify(part)).length, 0);
    if (!["reply", "toolCall", "toolResult"].includes(kept.kind)) return;

    if (tokens?.input && at !== null && kept.tokens >= 0) {
      const { input, cached: cacheRead, output, thoughts } = tokens;
      const usage = { input: Math.max(0, input - cacheRead), cacheRead, cacheWrite: 0, output: output + thoughts };
      if (kept.tokens === 0) recorder.turn({ at, tokens: input, usage });
      kept.tokens = input;
      memo.leastTokens = Math.min(memo.leastTokens ?? input, input);
    }
    if (!toolCalls?.length) return;
    for (const { name, args } of toolCalls.slice(kept.calls)) recorder.toolCall(name, args);
    kept.calls = toolCalls.length;
    const finished = toolCalls.filter(({ status }) => FINISHED.includes(status ?? ""));
    for (const call of finished) recorder.progress(call.timestamp);
    // A subagent's last word is this call.
    if (finished.some(({ name, status }) => name === "complete_task" && status === "success")) kept.kind = "reply";
    else kept.kind = finished.length < toolCalls.length ? "toolCall" : "toolResult";
  }

  /** The figure and the activity follow from whichever messages survive. */
  #conclude(): void {
    const { recorder, memo } = this;
    const { messages } = memo;
    const measured = messages.findLast(({ tokens }) => tokens > 0);
    const isCompressed = !measured && messages.some(({ kind }) => kind === "summary");
    if (isCompressed) {
      const fixedPrompt = Math.min(memo.leastTokens ?? FIXED_PROMPT_TOKENS.usual, FIXED_PROMPT_TOKENS.most);
      const characters = messages.reduce((sum, kept) => sum + kept.characters, 0);
      recorder.figure(fixedPrompt + Math.round(characters / CHARACTERS_PER_TOKEN), AFTER_COMPACTION);
    } else recorder.figure(measured?.tokens ?? null);
    recorder.facts.activity = ACTIVITY_AFTER[messages.at(-1)?.kind ?? "other"];
  }
}
