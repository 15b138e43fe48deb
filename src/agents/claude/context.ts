// What enters and leaves Claude Code's context, beside prompts, replies and tool results.
import { label } from "../../model/text";
import type { DecoderOutput } from "../agent";
import { asFields, asList, asText, type Fields, textIn } from "../fields";
import { type Addition, injected, isNews } from "../injected";
import { additionInText, additionsInAttachment, commandBegunBy, picturesIn, summaryOf } from "./additions";
import { type Branches, beginStretch, extendBranch } from "./branches";
import { isAmongCopies, isCopy } from "./copies";
import { promptIn } from "./prompts";
import { envelopeOf } from "./records";
import type { ClaudeState } from "./state";

/** Kept only by a reader of text, and so never saved. */
interface Memory extends Branches {
  line: number;
  lengths: Record<string, number>;
  /** The command or skill whose output or text may come next. */
  command: string | null;
}

const shortened = (uuid: unknown) => asText(uuid)?.slice(-12) ?? "";

function blocksOf(row: Fields): Fields[] {
  const content = asFields(row["message"])?.["content"];
  return typeof content === "string" ? [{ type: "text", text: content }] : asList(content);
}

const textsIn = (blocks: Fields[]) => blocks.flatMap(({ type, text }) => (type === "text" && asText(text)) || []);

const mayHoldPrompt = (row: Fields) =>
  row["isMeta"] !== true &&
  row["isCompactSummary"] !== true &&
  asFields(row["origin"])?.["kind"] !== "task-notification";

export class ClaudeContext {
  readonly #memory: Memory;

  constructor(
    private readonly state: ClaudeState & { context?: Memory },
    private readonly output: DecoderOutput,
  ) {
    state.context ??= { line: 0, stretches: [], isLinked: false, lengths: {}, command: null };
    this.#memory = state.context;
  }

  /** A rewind comes before the events of the row that reveals it. */
  beforeRow(row: Fields | undefined): void {
    const line = ++this.#memory.line;
    if (!row?.["uuid"] || (row["isSidechain"] === true && !this.state.isSubagent)) return;
    const link = { id: shortened(row["uuid"]), parentId: shortened(row["parentUuid"]), line };
    const blocks = row["type"] === "user" ? blocksOf(row) : [];
    const envelope = blocks[0] && blocks[0]["type"] !== "tool_result" ? envelopeOf(row) : undefined;
    if (!envelope || isCopy(this.state.copies, envelope)) {
      extendBranch(this.#memory, link);
      return;
    }
    const change = beginStretch(this.#memory, link, mayHoldPrompt(row) && textsIn(blocks).some(promptIn));
    if (change) this.output.emit({ type: "rewind", at: envelope.timestamp, ...change });
  }

  afterRow(row: Fields): void {
    const envelope = envelopeOf(row);
    if (isAmongCopies(this.state.copies, envelope)) return;
    const at = envelope.timestamp;
    for (const addition of this.#additionsIn(row, at))
      if (isNews(this.#memory.lengths, addition)) this.output.emit(injected(addition, at));
  }

  #additionsIn(row: Fields, at: number | null): Addition[] {
    const attachment = asFields(row["attachment"]);
    if (attachment) return this.#queuedPrompt(attachment, at) ?? additionsInAttachment(attachment, row["rendered"]);
    if (row["type"] === "user") return this.#additionsAsUser(row);
    if (row["type"] === "assistant") this.#memory.command = null;
    const printed = row["subtype"] === "local_command" && asText(row["content"]);
    return printed ? [this.#additionIn(printed)] : [];
  }

  /** A prompt that was typed during a turn gets no `user` row. */
  #queuedPrompt({ type, prompt, commandMode = "prompt", origin, isMeta }: Fields, at: number | null) {
    const isHuman = (asFields(origin)?.["kind"] ?? "human") === "human" && isMeta !== true;
    const typed = type === "queued_command" && commandMode === "prompt" && isHuman && promptIn(textIn(prompt));
    if (!typed) return undefined;
    this.output.emit({ type: "prompt", at, ...typed });
    return picturesIn(asList(prompt));
  }

  #additionsAsUser(row: Fields): Addition[] {
    const blocks = blocksOf(row);
    const texts = textsIn(blocks);
    if (row["isCompactSummary"] === true) return [summaryOf(texts.join("\n"))];
    const isResult = blocks[0]?.["type"] === "tool_result";
    if (isResult) this.#memory.command = label(asText(asFields(row["toolUseResult"])?.["commandName"]));
    const additions = texts.flatMap((text) => {
      if (isResult || !mayHoldPrompt(row) || !promptIn(text)) return this.#additionIn(text);
      this.#memory.command = label(commandBegunBy(text));
      return [];
    });
    return [...additions, ...picturesIn(blocks)];
  }

  #additionIn(text: string): Addition {
    const begun = label(commandBegunBy(text));
    const addition = additionInText(text, begun ?? this.#memory.command);
    this.#memory.command = begun;
    return addition;
  }
}
