// What enters and leaves Codex's context, beside prompts, replies and tool results.
import type { DecoderOutput } from "../../transcripts/format";
import { asCount, asFields, asList, asText, type Fields, textIn } from "../shared/fields";
import {
  type Addition,
  IMAGE,
  injected,
  inWords,
  recordIfChanged,
  SUMMARY,
  SYSTEM_PROMPT,
  tagIn,
  toolsByServer,
} from "../shared/injected";
import { REQUEST_HEADING } from "./conversation";
import type { CodexState } from "./state";

const MAX_PROMPTS = 2000;
/** Codex's own tags have several words, which tells them from the markup that a user may paste. */
const OPENING_TAG = /^\s*<([a-z]+(?:[_ ][a-z]+)+|skill|tools)>/;

/** Kept only by a reader of text, and so never saved. */
interface Memory {
  lengths: Record<string, number>;
  /** The lines of the prompts that have not been rolled back. */
  promptLines: number[];
}

/** Undefined for what the user typed. `origin` is what newer versions record about each block of a message. */
function additionIn(text: string, role: unknown, origin: unknown): Addition | undefined {
  const other = (name: string): Addition => ({ kind: "other", name, text });
  if (origin === "model.base_instructions") return { kind: "system", name: SYSTEM_PROMPT, text };
  const tag = origin === "user.text" ? undefined : OPENING_TAG.exec(text)?.[1];
  if (text.startsWith("# AGENTS.md instructions") || tag === "user_instructions") {
    const [, folder] = /^# AGENTS\.md instructions for (.+)/.exec(text) ?? [];
    return {
      kind: "instructions",
      name: folder ? `AGENTS.md for ${folder}` : "AGENTS.md",
      text,
      path: folder && `${folder}/AGENTS.md`,
    };
  }
  if (tag === "skills_instructions") return { kind: "skills", name: "List of skills", text };
  if (tag === "skill") return { kind: "skills", name: tagIn(text, "name") ?? "Skill", text };
  if (tag === "user_shell_command") return other(`Output of !${tagIn(text, "command") ?? "command"}`);
  if (tag === "tools") return other("Names of tools loaded on demand");
  if (tag) return other(inWords(tag));
  if (role !== "user") return other("Developer instructions");
  const wrapper = text.split(REQUEST_HEADING).slice(0, -1).join("");
  return wrapper ? { kind: "other", name: "Context from the editor", text: wrapper } : undefined;
}

const picturesIn = (blocks: unknown) => (asList(blocks).some(({ type }) => type === "input_image") ? [IMAGE] : []);

function additionsInItem(item: Fields): Addition[] {
  const { type, role, content } = item;
  if (type === "additional_tools") return toolsByServer(asList(item["tools"]));
  if (type === "agent_message")
    return [{ kind: "other", name: `Message from ${asText(item["author"]) ?? "an agent"}`, text: textIn(content) }];
  if (type !== "message" || role === "assistant") return picturesIn(item["output"]);
  const origins = asFields(asFields(item["internal_chat_message_metadata_passthrough"])?.["content_item_kinds"]);
  const additions = asList(content).flatMap(({ text }, index) =>
    typeof text === "string" && text ? (additionIn(text, role, origins?.[index]) ?? []) : [],
  );
  return [...additions, ...picturesIn(content)];
}

/** True if the message has a block that Codex did not add itself. */
const isPrompt = (item: Fields) =>
  item["role"] === "user" &&
  (additionsInItem(item).length < asList(item["content"]).length || REQUEST_HEADING.test(textIn(item["content"])));

export class CodexContext {
  readonly #memory: Memory;

  constructor(
    state: CodexState & { context?: Memory },
    private readonly output: DecoderOutput,
  ) {
    state.context ??= { lengths: {}, promptLines: [] };
    this.#memory = state.context;
  }

  notePrompt(): void {
    const { promptLines } = this.#memory;
    if (promptLines.push(this.output.line) > MAX_PROMPTS) promptLines.shift();
  }

  afterRecord({ type }: Fields, payload: Fields, at: number | null): void {
    if (payload["type"] === "thread_rolled_back") this.#rollBack(asCount(payload["num_turns"]), at);
    for (const addition of this.#additionsIn(type, payload))
      if (recordIfChanged(this.#memory.lengths, addition)) this.output.emit(injected(addition, at));
  }

  #additionsIn(type: unknown, payload: Fields): Addition[] {
    if (type === "response_item") return additionsInItem(payload);
    if (type === "compacted") return this.#compaction(payload);
    const text = type === "session_meta" && asText(asFields(payload["base_instructions"])?.["text"]);
    return text ? [{ kind: "system", name: SYSTEM_PROMPT, text }] : [];
  }

  /** A summary that the server made is encrypted, and has no text here. */
  #compaction(payload: Fields): Addition[] {
    const text = asText(payload["message"]) ?? "";
    const history = asList(payload["replacement_history"]).filter(({ content }) => !text || textIn(content) !== text);
    // The newest prompts stay. Versions that record no history keep them too.
    const { promptLines } = this.#memory;
    const count = payload["replacement_history"] ? history.filter(isPrompt).length : promptLines.length;
    const lines = promptLines
      .slice(Math.max(0, promptLines.length - count))
      .map((line): [number, number] => [line, line]);
    if (lines.length > 0) this.output.emit({ type: "kept", lines });
    return [...history.flatMap(additionsInItem), { kind: "summary", name: SUMMARY, text }];
  }

  /** Drops the last turns. Only older versions record this: newer ones begin another file. */
  #rollBack(turns: number, at: number | null): void {
    const [from] = turns > 0 ? this.#memory.promptLines.splice(-turns) : [];
    if (from !== undefined) this.output.emit({ type: "rewind", at, dropped: [[from, this.output.line - 1]] });
  }
}
