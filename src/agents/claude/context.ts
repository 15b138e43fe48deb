// What enters and leaves Claude Code's context, beside prompts, replies and tool results.

import { label } from "../../model/text";
import type { DecoderOutput } from "../../transcripts/format";
import { asFields, asList, asText, type Fields, textIn } from "../shared/fields";
import { type Addition, injected, recordIfChanged } from "../shared/injected";
import { additionInText, additionsInAttachment, commandBegunBy, summaryOf, unsizedIn } from "./additions";
import { type Branches, beginExchange, extendBranch } from "./branches";
import { blocksIn, blocksOf } from "./conversation";
import { isAmongCopies, isCopy } from "./copies";
import { commandIn, mayHoldPrompt, promptAmong, promptIn, textsIn } from "./prompts";
import { isNewToQueue } from "./queue";
import { envelopeOf } from "./records";
import type { ClaudeState } from "./state";

const RECENT_ROWS = 500;

/** Kept only by a reader of text, and so never saved. */
interface Memory extends Branches {
  /** The newest rows, by id, among which a compaction names those that it preserves. */
  recent: [string, number][];
  lengths: Record<string, number>;
  /** The names of the tools in the last snapshot. */
  toolNames: string[];
  /** The command or skill whose output or text may come next. */
  command: string | null;
}

const shortened = (uuid: unknown) => asText(uuid)?.slice(-12) ?? "";

/**
 * A note on an approval follows the result as plain text. Claude Code's own notes there begin with a tag or a known
 * phrase.
 */
const isApprovalNote = (text: string) => !/^\s*(<|\[Request interrupted|Tool loaded\.$|$)/.test(text);

export class ClaudeContext {
  readonly #memory: Memory;

  constructor(
    private readonly state: ClaudeState & { context?: Memory },
    private readonly output: DecoderOutput,
  ) {
    state.context ??= { exchanges: [], isLinked: false, recent: [], lengths: {}, toolNames: [], command: null };
    this.#memory = state.context;
  }

  /** A rewind comes before the events of the row that reveals it. */
  beforeRow(row: Fields | undefined): void {
    if (!row?.["uuid"] || (row["isSidechain"] === true && !this.state.isSubagent)) return;
    const link = { id: shortened(row["uuid"]), parentId: shortened(row["parentUuid"]), line: this.output.line };
    const { recent } = this.#memory;
    if (recent.push([link.id, link.line]) > 2 * RECENT_ROWS) recent.splice(0, RECENT_ROWS);
    const blocks = row["type"] === "user" ? blocksOf(row) : [];
    const envelope = blocks[0] && blocks[0]["type"] !== "tool_result" ? envelopeOf(row) : undefined;
    if (!envelope || isCopy(this.state.copies, envelope)) {
      extendBranch(this.#memory, link);
      return;
    }
    const prompt = mayHoldPrompt(row) ? promptAmong(blocks) : undefined;
    const change = beginExchange(this.#memory, link, prompt !== undefined && !prompt.isAside);
    if (change) this.output.emit({ type: "rewind", at: envelope.timestamp, ...change });
  }

  afterRow(row: Fields): void {
    const envelope = envelopeOf(row);
    if (isAmongCopies(this.state.copies, envelope)) return;
    const at = envelope.timestamp;
    if (row["subtype"] === "compact_boundary") this.#notePreserved();
    for (const addition of this.#additionsIn(row, at))
      if (recordIfChanged(this.#memory.lengths, addition)) this.output.emit(injected(addition, at));
  }

  #additionsIn(row: Fields, at: number | null): Addition[] {
    const attachment = asFields(row["attachment"]);
    if (attachment) {
      const additions = this.#queuedPrompt(attachment, at) ?? additionsInAttachment(attachment, row["rendered"]);
      const listsTools = attachment["type"] === "prompt_snapshot" && attachment["tools"];
      return listsTools ? [...additions, ...this.#toolsMissingFrom(additions)] : additions;
    }
    if (row["type"] === "user") return this.#additionsAsUser(row, at);
    if (row["type"] === "assistant") this.#memory.command = null;
    const printed = row["subtype"] === "local_command" && asText(row["content"]);
    if (!printed) return [];
    const addition = this.#additionIn(printed);
    const typed = commandIn(printed) && promptIn(printed);
    if (typed) this.output.emit({ type: "prompt", at, ...typed, isAside: true });
    return typed ? [] : [addition];
  }

  #notePreserved(): void {
    const preserved = new Set(this.state.copies.preservedUuids.map(shortened));
    const lines = this.#memory.recent
      .filter(([id]) => preserved.has(id))
      .map(([, line]): [number, number] => [line, line]);
    if (lines.length > 0) this.output.emit({ type: "kept", lines });
  }

  #toolsMissingFrom(snapshot: Addition[]): Addition[] {
    const names = snapshot.flatMap(({ kind, name }) => (kind === "tools" ? name : []));
    const missing = this.#memory.toolNames.filter((name) => !names.includes(name));
    this.#memory.toolNames = names;
    return missing.map((name) => ({ kind: "tools", name, text: "" }));
  }

  /** A prompt that was typed during a turn gets no `user` row. */
  #queuedPrompt({ type, prompt, commandMode = "prompt", origin, isMeta }: Fields, at: number | null) {
    const isHuman = (asFields(origin)?.["kind"] ?? "human") === "human" && isMeta !== true;
    const typed = type === "queued_command" && commandMode === "prompt" && isHuman && promptAmong(blocksIn(prompt));
    if (!typed) return undefined;
    if (isNewToQueue(this.state.queue, textIn(prompt))) this.output.emit({ type: "prompt", at, ...typed });
    return unsizedIn(asList(prompt));
  }

  #additionsAsUser(row: Fields, at: number | null): Addition[] {
    const blocks = blocksOf(row);
    const texts = textsIn(blocks);
    if (row["isCompactSummary"] === true) return [summaryOf(texts.join("\n"))];
    const isResult = blocks[0]?.["type"] === "tool_result";
    if (isResult) this.#memory.command = label(asText(asFields(row["toolUseResult"])?.["commandName"]));
    const additions = texts.flatMap((text) => {
      const isTyped = mayHoldPrompt(row) && (isResult ? isApprovalNote(text) : promptIn(text));
      if (!isTyped) return this.#additionIn(text);
      if (isResult) this.output.emit({ type: "prompt", at, text, isAside: true });
      this.#memory.command = label(commandBegunBy(text));
      return [];
    });
    return [...additions, ...unsizedIn(blocks)];
  }

  #additionIn(text: string): Addition {
    const begun = label(commandBegunBy(text));
    const addition = additionInText(text, begun ?? this.#memory.command);
    this.#memory.command = begun;
    return addition;
  }
}
