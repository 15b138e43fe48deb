// A session's changes and overlaps, in words.
import type { ChangeTotal, Overlap, Session } from "./session";
import { oneLine, plural, truncate } from "./text";

export const linesText = ({ added, removed }: Pick<ChangeTotal, "added" | "removed">): string =>
  `+${added} −${removed}`;

/** Such as "+120 −30 in 4 files". */
export const totalText = (total: ChangeTotal): string =>
  `${linesText(total)} in ${plural(total.files, "file")}${total.inexact > 0 ? `, ${total.inexact} not exact` : ""}`;

/** The overlaps in which work can be lost. Only these mark a row and raise a notice. */
export const collisionsOf = ({ overlaps }: Session): Overlap[] =>
  overlaps.filter(({ kind }) => kind === "bothChanged" || kind === "checkout");

export const hasCheckout = ({ overlaps }: Session): boolean => overlaps.some(({ kind }) => kind === "checkout");

export const fileNameOf = ({ path }: Pick<Overlap, "path">): string => oneLine(path.split(/[\\/]/).at(-1) ?? "");

/** How many files these name beside the first one's. */
export const otherFileCount = (overlaps: Overlap[]): number => new Set(overlaps.map(({ path }) => path)).size - 1;

export const otherOf = ({ withAgentName, withTitle }: Overlap): string =>
  `${withAgentName}${withTitle ? ` “${truncate(withTitle, 60)}”` : ""}`;

/** A sentence about the session that has the overlap. */
export function overlapText(overlap: Overlap): string {
  const [file, other] = [fileNameOf(overlap), otherOf(overlap)];
  const byWhom = overlap.with === null ? "" : ` by ${other}`;
  return {
    bothChanged: `${file} was also changed${byWhom}.`,
    oldCopy: `${file} was changed${byWhom} after this session read it.`,
    oldInstructions: `${file} was changed${byWhom} after this session loaded it.`,
    checkout: `${other} ran a git command that may have moved or discarded this session's change to ${file}.`,
  }[overlap.kind];
}
