import type { FileUse, RecordedChange } from "../../model/conversation";
import { hunksBetween, hunksIn, type Passage, passageOf, reversed, withPassages } from "./passages";

/** A file's whole text, or null where there is no file. */
export type Text = string | null;

export const withPlainLineEnds = (text: string): string => text.replaceAll("\r\n", "\n");

const plain = <Given extends Text | undefined>(text: Given) => (text && withPlainLineEnds(text)) as Given;

/** One successful change to a file, which can be made again on another text, or undone. Its line ends are plain. */
export class Step {
  /** The whole file as it was, if that is on record. */
  readonly before: Text | undefined;
  /** As the call asked for them. */
  readonly edits: Passage[];
  readonly #action: FileUse["action"];
  readonly #recorded: RecordedChange;

  constructor({ action, edits }: Pick<FileUse, "action" | "edits">, recorded: RecordedChange = {}) {
    this.#action = action;
    this.#recorded = recorded;
    const isInDiff =
      recorded.before === undefined && action === "delete" && recorded.diff && !recorded.lacksIndentation;
    this.before = plain(isInDiff ? hunksIn(recorded.diff ?? "").map(passageOf)[0]?.before : recorded.before);
    this.edits = edits.map((edit) => ({ ...edit, before: plain(edit.before), after: plain(edit.after) }));
  }

  /** The whole file as it was left, if that is on record or is what the call gave. */
  get after(): Text | undefined {
    if (this.#action === "delete") return null;
    const given = this.#action === "write" ? this.edits[0]?.after : undefined;
    return plain(this.#recorded.after) ?? given;
  }

  /** What really changed, with the lines around it. Empty if that is not on record. */
  get hunks(): Passage[] {
    const { before, after } = this;
    const hasBoth = typeof before === "string" && typeof after === "string";
    return (hasBoth ? hunksBetween(before, after) : hunksIn(plain(this.#recorded.diff ?? ""))).map(passageOf);
  }

  /** Undefined if it does not fit that text. */
  appliedTo(text: Text): Text | undefined {
    const { before, after } = this;
    if (after === null) return null;
    // With no record of what it replaced, a write is the session's own only in a file that the session made.
    if (after !== undefined && (before === text || text === null)) return after;
    const edited = this.#withHunks(text ?? "", this.hunks);
    return edited ?? (this.#action === "edit" ? withPassages(text ?? "", this.edits) : undefined);
  }

  /** The text before it. `isSure` is false if the recorded lines around the edit are no longer there. */
  undoneIn(text: string): { text: string; isSure: boolean } | undefined {
    const { hunks, edits } = this;
    const byHunks = this.#withHunks(text, hunks.map(reversed));
    if (byHunks !== undefined) return { text: byHunks, isSure: true };
    // Some of the places that now hold the new text may have held it before.
    if (this.#action !== "edit" || edits.some(({ isEverywhere }) => isEverywhere)) return undefined;
    const byEdits = withPassages(text, edits.map(reversed).reverse());
    if (byEdits === undefined) return undefined;
    // A diff that was made for display has two spaces for each tab of an indentation.
    const displayed = text.replace(/^\t+/gm, (tabs) => "  ".repeat(tabs.length));
    return {
      text: byEdits,
      isSure: hunks.length === 0 || this.#withHunks(displayed, hunks.map(reversed)) !== undefined,
    };
  }

  #withHunks(text: string, hunks: Passage[]): string | undefined {
    const indentations = this.#recorded.lacksIndentation ? text.match(/^[ \t]+/gm) : null;
    for (const indentation of new Set(["", ...(indentations ?? [])])) {
      const indented = (lines: string) => (indentation ? lines.replace(/^(?=.)/gm, indentation) : lines);
      const changed = withPassages(
        text,
        hunks.map((hunk) => ({ ...hunk, before: indented(hunk.before), after: indented(hunk.after) })),
      );
      if (changed !== undefined) return changed;
    }
    return undefined;
  }
}
