import { structuredPatch } from "diff";
import type { Edit, FileUse } from "../../model/conversation";
import type { FileDiff } from "./types";

/** The search for the shortest diff takes time by the square of this. */
const MAX_EDIT_LENGTH = 300;

const linesIn = (text: string) => (text === "" ? [] : text.replace(/\r?\n$/, "").split(/\r?\n/));

/** Each passage's lines. Those that differ too much to compare are all removed, and all added. */
function passagesOf(edit: Edit): string[][] {
  const [before, after] = [linesIn(edit.before), linesIn(edit.after)];
  const whole = (lines: string[]) => `${lines.join("\n")}\n`;
  const options = { context: 3, maxEditLength: MAX_EDIT_LENGTH };
  const patch =
    before.length > 0 && after.length > 0
      ? structuredPatch("", "", whole(before), whole(after), undefined, undefined, options)
      : undefined;
  return (
    patch?.hunks.map(({ lines }) => lines) ?? [
      [...before.map((line) => `-${line}`), ...after.map((line) => `+${line}`)],
    ]
  );
}

/** With as many lines as fit in `maxCharacters`. */
export function diffOf({ path, action, edits }: FileUse, maxCharacters: number): FileDiff {
  const all = edits.flatMap(passagesOf).flatMap((lines, index) => (index === 0 ? lines : ["@@", ...lines]));
  let characters = 0;
  const lines = all.filter((line) => {
    characters += line.length + 1;
    return characters <= maxCharacters;
  });
  const count = (sign: string) => all.filter((line) => line.startsWith(sign)).length;
  return { path, action, lines, omittedLines: all.length - lines.length, added: count("+"), removed: count("-") };
}
