// A session's net change to one file: the text before its first edit, and that text with its own edits alone.
import type { FileUse, RecordedChange } from "../../model/conversation";
import type { OnDisk } from "./disk";
import type { Blob } from "./git";
import { hunksBetween } from "./passages";
import { Step, type Text, withPlainLineEnds } from "./step";
import type { FileChange } from "./types";

type Change = Pick<FileUse, "action" | "edits"> & { recorded: RecordedChange | undefined };
type Sides = Pick<FileChange, "before" | "after" | "doubt">;
export type Net = Sides & Pick<FileChange, "isExecutable">;

const DOUBTS = {
  moved: "The lines around an edit have changed since.",
  mixed: "Something else changed the same lines between its edits, so only the edited passages are shown.",
  lost: "The earlier text is not in the transcript, and the file has moved on, so only the edited passages are shown.",
  replaced: "The text that it replaced or deleted is not in the transcript.",
  encoding: "The file is not UTF-8 text, and the transcript lacks some of its characters.",
  lineEnds: "The file has more than one kind of line end.",
};

function undone(steps: Step[], from: Text | undefined): { text: Text; isSure: boolean } | undefined {
  let state = from === undefined ? undefined : { text: from, isSure: true };
  for (const step of steps.toReversed()) {
    const earlier = typeof state?.text === "string" ? step.undoneIn(state.text) : undefined;
    state = state && earlier && { text: earlier.text, isSure: state.isSure && earlier.isSure };
  }
  return state;
}

/** From the first whole text on record, else from the file as it is now. */
function textBefore(steps: Step[], now: Text | undefined) {
  const recorded = steps.findIndex(({ before }) => before !== undefined);
  return undone(steps.slice(0, recorded), steps[recorded]?.before) ?? undone(steps, now);
}

function replayed(steps: Step[], from: Text): Text | undefined {
  let text: Text | undefined = from;
  for (const step of steps) {
    if (text === undefined) break;
    const isOwnFile = from === null && step.before === undefined;
    text = (isOwnFile && step.after) || step.appliedTo(text);
  }
  return text;
}

function passagesOnly(steps: Step[]): Pick<Sides, "before" | "after"> {
  const passages = steps.flatMap((step) => (step.hunks.length > 0 ? step.hunks : step.edits));
  const joined = (side: "before" | "after") =>
    passages.map((passage) => passage[side].replace(/(?<=[^\n])$/, "\n")).join("⋯\n");
  return { before: joined("before"), after: joined("after") };
}

function sidesOf(steps: Step[], disk: OnDisk): Sides {
  const start = textBefore(steps, disk.text && withPlainLineEnds(disk.text));
  const after = start && replayed(steps, start.text);
  if (start && after !== undefined) return { before: start.text, after, doubt: start.isSure ? null : DOUBTS.moved };

  const written = steps.findLastIndex((step) => step.after !== undefined && step.before === undefined);
  const sinceWritten = written < 0 ? undefined : replayed(steps.slice(written), null);
  if (sinceWritten !== undefined) return { before: start?.text ?? "", after: sinceWritten, doubt: DOUBTS.replaced };
  const { before, after: passages } = passagesOnly(steps);
  const doubt = start ? DOUBTS.mixed : (disk.refusal ?? DOUBTS.lost);
  return {
    before: steps[0]?.before === null ? null : before,
    after: steps.at(-1)?.after === null ? null : passages,
    doubt,
  };
}

const withWindowsEnds = (text: Text): Text => text?.replaceAll("\n", "\r\n") ?? null;

/** An edit keeps a file's line ends, unless its diff takes out lines that had others. A write may bring its own. */
const mayMakeEndsPlain = ({ action, recorded }: Change) => action === "write" || /^-.*\r$/m.test(recorded?.diff ?? "");
const writesWindowsEnds = ({ action, edits }: Change) => action === "write" && edits[0]?.after.includes("\r\n");

/** Some agents record a text with plain line ends, and keep the file's own. So the file and its commit are asked first. */
function withLineEnds(sides: Sides, changes: Change[], disk: OnDisk, committed: Blob | undefined): Sides {
  const [first] = changes;
  const sample = disk.text ?? first?.recorded?.before ?? first?.edits[0]?.after ?? "";
  const [before, after] = [withWindowsEnds(sides.before), withWindowsEnds(sides.after)];
  if (!sample.includes("\r\n")) {
    if (!before?.includes("\r") || !committed?.holds(before)) return sides;
    return changes.some(mayMakeEndsPlain) ? { ...sides, before } : { ...sides, before, after };
  }
  if (/(?<!\r)\n/.test(sample)) return { ...sides, doubt: sides.doubt ?? DOUBTS.lineEnds };
  // Git may keep plain ends for a file that has others, so only the session's own write shows that they changed.
  const wasPlain = sides.before !== null && changes.some(writesWindowsEnds) && committed?.holds(sides.before);
  return wasPlain ? { ...sides, after } : { ...sides, before, after };
}

export function fileChange(path: string, sides: Net): FileChange {
  const { before, after } = sides;
  const lines = hunksBetween(before ?? "", after ?? "").flatMap((hunk) => hunk.lines);
  const count = (sign: string) => lines.filter((line) => line[0] === sign).length;
  const action = after === null ? "deleted" : before === null ? "added" : "modified";
  return { path, action, added: count("+"), removed: count("-"), ...sides };
}

/** `changes` are in the order in which they were made. */
export function netOf(changes: Change[], disk: OnDisk, committed?: Blob): Net {
  const steps = changes.map((change) => new Step(change, change.recorded));
  const sides = withLineEnds(sidesOf(steps, disk), changes, disk, committed);
  // Some agents record the filling of an empty file as its creation.
  if (sides.before === null && steps[0]?.edits[0]?.after && committed?.holds("")) sides.before = "";
  if (sides.before?.includes("\uFFFD") && !committed?.holds(sides.before)) sides.doubt ??= DOUBTS.encoding;
  return { ...sides, isExecutable: committed?.isExecutable === true };
}
