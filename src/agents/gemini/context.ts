// Which lines of a chat leave Gemini CLI's context, at a compression or a rewind.
import type { DecoderOutput } from "../../transcripts/format";
import type { Edit, Message } from "./records";

/** Kept only by a reader of text, and so never saved. */
interface Memory {
  /** The messages in the conversation, each with the line that first held it and the last that changed it. */
  spans: { id: string; lines: [number, number] }[];
  /** A summary has come, and the removal of what it replaces has not. */
  isCompressing: boolean;
}

export class GeminiContext {
  readonly #memory: Memory;

  constructor(
    private readonly state: { messages: { id: string }[]; lastAt: number | null; context?: Memory },
    private readonly output: DecoderOutput,
  ) {
    state.context ??= { spans: [], isCompressing: false };
    this.#memory = state.context;
  }

  /** For a message that is new. */
  noteMessage({ id, tokens }: Message, kind: string): void {
    const memory = this.#memory;
    memory.spans.push({ id, lines: [this.output.line, this.output.line] });
    if (memory.spans.length > 2 * this.state.messages.length + 100) this.#forgetRemoved();
    if (kind === "summary") memory.isCompressing = true;
    else if (tokens) memory.isCompressing = false;
  }

  afterEdit(edit: Edit): void {
    const memory = this.#memory;
    if ("message" in edit) {
      const newest = memory.spans.at(-1);
      if (newest?.id === edit.message.id) newest.lines[1] = this.output.line;
      return;
    }
    if ("$set" in edit && !edit.$set.messages) return;
    const removed = this.#forgetRemoved();
    if (removed.length === 0) return;
    if (memory.isCompressing) {
      memory.isCompressing = false;
      this.output.emit({ type: "kept", lines: memory.spans.map(({ lines: [first, last] }) => [first, last]) });
    } else {
      // A line that lists many messages cannot be dropped for one of them.
      const inUse = new Set(memory.spans.map(({ lines }) => lines[0]));
      const dropped = removed.map(({ lines }) => lines).filter(([first]) => !inUse.has(first));
      if (dropped.length > 0) this.output.emit({ type: "rewind", at: this.state.lastAt, dropped });
    }
  }

  #forgetRemoved(): Memory["spans"] {
    const present = new Set(this.state.messages.map(({ id }) => id));
    const { spans } = this.#memory;
    this.#memory.spans = spans.filter(({ id }) => present.has(id));
    return spans.filter(({ id }) => !present.has(id));
  }
}
