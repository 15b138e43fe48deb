// Puts passages of text in place of others, and gives up wherever the place is in doubt.
import { structuredPatch } from "diff";
import type { Edit } from "../../model/conversation";

/** The search for the shortest diff takes time by the square of this. */
const MAX_EDIT_LENGTH = 2000;
const NO_NEWLINE = "\\ No newline at end of file";

export interface Hunk {
  oldStart: number;
  newStart: number;
  /** Each begins with its sign, as in a unified diff. */
  lines: string[];
}

export interface Passage extends Edit {
  /** Set for whole lines: where they began, and where they begin once the passages above them are in place. */
  lines?: [before: number, after: number];
}

export const reversed = ({ before, after, lines }: Passage): Passage => ({
  before: after,
  after: before,
  ...(lines && { lines: [lines[1], lines[0]] }),
});

function signed(sign: string, text: string): string[] {
  const lines = text.split("\n").map((line) => sign + line);
  return lines.at(-1) === sign ? lines.slice(0, -1) : [...lines, NO_NEWLINE];
}

/** Texts that differ too much to compare are all removed, and all added. */
export function hunksBetween(before: string, after: string): Hunk[] {
  const options = { context: 3, maxEditLength: MAX_EDIT_LENGTH };
  const patch = before && after ? structuredPatch("", "", before, after, undefined, undefined, options) : undefined;
  const lines = patch ? [] : [...signed("-", before), ...signed("+", after)];
  return patch?.hunks ?? (lines.length > 0 ? [{ oldStart: 1, newStart: 1, lines }] : []);
}

/** The hunks of a unified diff of one file. Their counts are not checked, since some agents get them wrong. */
export function hunksIn(diff: string): Hunk[] {
  const hunks: Hunk[] = [];
  for (const line of diff.split("\n")) {
    const [, oldStart, newStart] = /^@@ -(\d+)(?:,\d+)? \+(\d+)/.exec(line) ?? [];
    if (oldStart) hunks.push({ oldStart: Number(oldStart), newStart: Number(newStart), lines: [] });
    else if (/^[ +\\-]/.test(line)) hunks.at(-1)?.lines.push(line);
  }
  return hunks;
}

export function passageOf({ oldStart, newStart, lines }: Hunk): Passage {
  const sideWithout = (sign: string) =>
    lines
      .map((line, index) => {
        if (line[0] === sign || line[0] === "\\") return "";
        return lines[index + 1]?.[0] === "\\" ? line.slice(1) : `${line.slice(1)}\n`;
      })
      .join("");
  return { before: sideWithout("+"), after: sideWithout("-"), lines: [oldStart, newStart] };
}

function offsetOfLine(text: string, line: number): number {
  let offset = 0;
  for (let passed = 1; passed < line && offset < text.length; passed++)
    offset = text.indexOf("\n", offset) + 1 || text.length;
  return offset;
}

/** Of several places, only the one on the recorded line will do. */
function placeOf({ before, lines }: Passage, text: string): number | undefined {
  if (before === "") return text === "" ? 0 : undefined;
  const [within, wanted] = lines ? [`\n${text}`, `\n${before}`] : [text, before];
  const first = within.indexOf(wanted);
  if (first < 0) return undefined;
  if (!within.includes(wanted, first + 1)) return first;
  const recorded = lines && offsetOfLine(text, lines[1]);
  return recorded !== undefined && text.startsWith(before, recorded) ? recorded : undefined;
}

/** Undefined if there are none, or if one has no certain place. */
export function withPassages(text: string, passages: Passage[]): string | undefined {
  let changed = text;
  for (const passage of passages) {
    const { before, after, isEverywhere } = passage;
    if (isEverywhere && before !== "" && changed.includes(before)) {
      changed = changed.replaceAll(before, () => after);
      continue;
    }
    const place = placeOf(passage, changed);
    if (place === undefined) return undefined;
    changed = changed.slice(0, place) + after + changed.slice(place + before.length);
  }
  return passages.length > 0 ? changed : undefined;
}
