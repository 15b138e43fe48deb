import { type ActivityState, IDLE, IN_TOOL, WORKING } from "../../model/facts";
import type { Surface } from "../../model/session";
import { label } from "../../model/text";
import { HOUR, MINUTE } from "../../model/time";
import { AFTER_COMPACTION, type Recorder } from "../recorder";
import type { ClaudeMemo } from "./memo";
import { isSameModel } from "./models";
import { printedModel, printedWindow } from "./printed";
import { contextTokens, type Envelope, type ReplyRow, type Row, type SystemRow, type UserRow } from "./records";

const REMEMBERED_RESPONSES = 4;
const REMEMBERED_MODELS = 8;
/** A session's smallest fill is about its fixed prompt, unless it began with a large paste. */
const FIXED_PROMPT_TOKENS = { usual: 20_000, most: 40_000 };
const USUAL_SUMMARY_TOKENS = 3000;

const NOT_A_PROMPT =
  /^\s*(<(command-|local-command-|bash-|task-notification|system-reminder|ide_)|\[Request interrupted)/;
const BACK_AT_THE_PROMPT = /^\s*(<(local-command-|bash-stdout)|\[Request interrupted)/;

export function surfaceOf(entrypoint: string | undefined): Surface | undefined {
  if (entrypoint === "cli") return "terminal";
  if (entrypoint === "sdk-cli") return "job";
  return entrypoint === "claude-vscode" ? "editor" : undefined;
}

function activityAfter(stopReason: string | undefined): ActivityState | null {
  if (stopReason === undefined) return null;
  if (stopReason === "tool_use") return IN_TOOL;
  return stopReason === "pause_turn" ? WORKING : IDLE;
}

function cacheLifetime({ message, promptCacheRequested }: ReplyRow): number | undefined {
  const written = message?.usage?.cache_creation;
  // The shorter lifetime covers the end of the prompt, so it decides when the whole stops being warm.
  if (written?.ephemeral_5m_input_tokens) return 5 * MINUTE;
  if (written?.ephemeral_1h_input_tokens || promptCacheRequested === "1h") return HOUR;
  return promptCacheRequested === "5m" ? 5 * MINUTE : undefined;
}

/** What each row of a Claude Code transcript means. */
export class ClaudeFold {
  constructor(
    private readonly recorder: Recorder,
    private readonly memo: ClaudeMemo,
  ) {}

  apply(row: Row | undefined): void {
    const { facts } = this.recorder;
    if (!row || !this.isOwn(row)) return;
    switch (row.type) {
      case "assistant":
        this.#reply(row);
        break;
      case "user":
        this.#user(row);
        break;
      case "system":
        this.#system(row);
        break;
      case "attachment":
        this.#choose(row.attachment.identity.modelId);
        break;
      case "custom-title":
        facts.userTitle = label(row.customTitle);
        break;
      case "ai-title":
        facts.agentTitle = label(row.aiTitle);
        break;
      case "relocated":
        facts.cwd = row.relocatedCwd;
        break;
      case "cost-state":
        this.memo.processEnded = true;
        if (row.totalCostUSD !== undefined && facts.lastRecordAt !== null) {
          facts.cost = { usd: row.totalCostUSD, reportedAt: facts.lastRecordAt };
        }
    }
  }

  /** Early versions wrote a subagent's rows into its parent's file. */
  isOwn(row: Row): boolean {
    return this.memo.isSubagent || !("isSidechain" in row && row.isSidechain);
  }

  /** The one definition of a row that belongs to a completed turn. */
  isTurn(row: ReplyRow): boolean {
    return (
      this.isOwn(row) &&
      row.timestamp !== null &&
      row.message?.model !== "<synthetic>" &&
      fillOf(row) > 0 &&
      !this.#isPreserved(row)
    );
  }

  #isPreserved({ uuid }: ReplyRow): boolean {
    return uuid !== undefined && this.memo.preservedUuids.includes(uuid);
  }

  #reply(row: ReplyRow): void {
    const { recorder, memo } = this;
    const { facts } = recorder;
    const { message, timestamp: at } = row;
    if (this.#isPreserved(row)) return;
    this.#envelope(row);
    if (message?.model === "<synthetic>") {
      recorder.activity(at, IDLE);
      return;
    }
    recorder.activity(at, activityAfter(message?.stop_reason));
    if (!this.isTurn(row) || at === null || !message?.usage) {
      const id = message?.id ?? null;
      if (id === null || (id !== memo.idWithoutUsage && !memo.responseIds.includes(id))) facts.repliesWithoutUsage++;
      memo.idWithoutUsage = id;
      return;
    }

    if (message.model && message.model !== facts.model) {
      if (facts.model)
        memo.earlierModels = [...new Set([facts.model, ...memo.earlierModels])].slice(0, REMEMBERED_MODELS);
      facts.model = label(message.model);
    }
    if (row.requestedModel) this.#choose(row.requestedModel);
    const tokens = fillOf(row);
    this.#count(message.id ?? row.requestId, at, tokens, message.usage);
    facts.pendingTokens = lastRequest(row)?.output_tokens ?? 0;

    if (memo.processEnded) Object.assign(memo, { processEnded: false, stated: null, earlierModels: [] });
    memo.switchedTo = null;
    if (memo.preservedUuids.length > 0) memo.preservedUuids = [];
    memo.openingTokens ??= tokens;
    memo.leastTokens = Math.min(memo.leastTokens ?? tokens, tokens);
    memo.peakTokens = Math.max(memo.peakTokens, tokens);
    memo.cacheLifetimeMs = cacheLifetime(row) ?? memo.cacheLifetimeMs;
    facts.cacheExpiresAt = memo.cacheLifetimeMs && at + memo.cacheLifetimeMs;
  }

  /** Rows that share a response id are one turn, and the last of them has the final usage. */
  #count(id: string | undefined, at: number, tokens: number, counts: Usage): void {
    const { recorder, memo } = this;
    const usage = {
      input: counts.input_tokens,
      cacheRead: counts.cache_read_input_tokens,
      cacheWrite: counts.cache_creation_input_tokens,
      output: counts.output_tokens,
    };
    const age = id === undefined ? -1 : memo.responseIds.indexOf(id);
    if (age < 0) {
      if (memo.responseIds.unshift(id ?? "") > REMEMBERED_RESPONSES) memo.responseIds.pop();
      recorder.turn({ at, tokens, usage });
    } else if (age === 0 && memo.lastUsage) {
      recorder.reviseTurn({ at, tokens, usage }, memo.lastUsage);
    } else {
      recorder.figure(tokens);
      recorder.progress(at);
      return;
    }
    memo.lastUsage = usage;
  }

  #user(row: UserRow): void {
    const { recorder } = this;
    const { content } = row.message;
    if (recorder.facts.firstPrompt === null) this.#envelope(row);
    if (typeof content === "string" && /^[<#]/.test(content)) this.#notePrinted(content, row.timestamp);
    const blocks = typeof content === "string" ? [{ type: "text", text: content }] : content;
    if (blocks[0]?.type === "tool_result") {
      recorder.activity(row.timestamp, WORKING);
      recorder.progress(row.timestamp);
      return;
    }
    if (row.isMeta || row.isCompactSummary) return;
    const texts = blocks.flatMap((block) => (block.type === "text" && block.text) || []);
    recorder.activity(row.timestamp, texts.some((text) => BACK_AT_THE_PROMPT.test(text)) ? IDLE : WORKING);
    const prompt = texts.find((text) => !NOT_A_PROMPT.test(text));
    if (prompt && row.origin?.kind !== "task-notification") recorder.prompt(prompt);
  }

  #system(row: SystemRow): void {
    const { recorder, memo } = this;
    this.#envelope(row);
    if (row.subtype === "turn_duration") recorder.activity(row.timestamp, IDLE);
    if (row.content && (row.subtype === "local_command" || row.tag === "auto_compact_window")) {
      this.#notePrinted(row.content, row.timestamp);
    }
    if (row.subtype !== "compact_boundary") return;

    // `postTokens` leaves out the system prompt and the tool schemas, which the next request carries again.
    const fixedPrompt = Math.min(memo.leastTokens ?? FIXED_PROMPT_TOKENS.usual, FIXED_PROMPT_TOKENS.most);
    recorder.compaction();
    recorder.figure(fixedPrompt + (row.compactMetadata?.postTokens || USUAL_SUMMARY_TOKENS), AFTER_COMPACTION);
    recorder.activity(row.timestamp, recorder.facts.activity);
    memo.preservedUuids = row.compactMetadata?.preservedMessages?.uuids ?? [];
    memo.openingTokens = null;
  }

  #envelope(row: Envelope): void {
    const { facts } = this.recorder;
    facts.cwd ??= row.cwd || null;
    if (this.memo.isSubagent) facts.parentId ??= row.sessionId ?? null;
    if (row.gitBranch !== undefined && row.gitBranch !== facts.branch) {
      facts.branch = row.gitBranch === "HEAD" ? null : label(row.gitBranch);
    }
    if (row.version && row.version !== facts.version) facts.version = label(row.version);
    if (row.entrypoint) facts.surface = surfaceOf(row.entrypoint) ?? null;
  }

  #choose(model: string): void {
    if (model === this.memo.chosenModel) return;
    if (this.memo.chosenModel !== null) this.memo.stated = null;
    this.memo.chosenModel = model;
  }

  #notePrinted(text: string, at: number | null): void {
    const { memo } = this;
    const { lastTurnAt, model: lastModel } = this.recorder.facts;
    const [tokens, model] = [printedWindow(text), printedModel(text)];
    if (tokens !== undefined) memo.stated = tokens ? { tokens, at: at ?? 0, turnBefore: lastTurnAt } : null;
    if (model === undefined) return;
    memo.switchedTo = isSameModel(model, memo.chosenModel ?? lastModel ?? model) ? null : model;
    if (memo.switchedTo) memo.stated = null;
  }
}

type Usage = NonNullable<NonNullable<ReplyRow["message"]>["usage"]>;

/** The top-level usage sums a response's iterations; the context is that of the last real request. */
function lastRequest({ message }: ReplyRow) {
  return message?.usage?.iterations.findLast(({ type }) => type === "message") ?? message?.usage;
}

function fillOf(row: ReplyRow): number {
  const request = lastRequest(row);
  return request ? contextTokens(request) : 0;
}
