// Lays text out in columns. For a terminal it fits the width, and for a pipe it leaves everything whole.
import { oneLine } from "../model/text";
import { colours } from "./output";
import { cutToWidth, widthOf, wrapToWidth } from "./text-width.js";

const GAP = "  ";

export type Paint = (text: string) => string;
/** Its text may come from outside: no control character of it is printed. */
export type Cell = string | { text: string; paint?: Paint | undefined; indent?: string };

export interface Column {
  heading?: string;
  isRightAligned?: boolean;
  /** Where there is too little room, the column with the lowest rank goes first. One with no rank stays. */
  rank?: number;
  /** It is cut to this width before any column is dropped. Without it, the column is never cut. */
  least?: number;
  /** In a terminal it is no wider than this. */
  most?: number;
  /** It is cut at its beginning, as a path should be. */
  keepsEnd?: boolean;
  /** It is left out if no row has anything in it. */
  isOptional?: boolean;
}

export interface Row {
  cells: Cell[];
  /** A line below the cells. */
  note?: Cell | undefined;
}

function cleaned(cell: Cell = ""): { text: string; paint: Paint } {
  const { text, paint = String, indent = "" } = typeof cell === "string" ? { text: cell } : cell;
  return { text: indent + oneLine(text), paint };
}

const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);

/** The width of each column, which is 0 for one that is dropped. */
function fit(columns: Column[], whole: number[], width: number): number[] {
  const wanted = whole.map((size, index) => Math.min(size, columns[index]?.most ?? size));
  const widths = wanted.map((size, index) => Math.min(size, columns[index]?.least ?? size));
  const spare = () => width - sum(widths.map((size) => size && size + GAP.length)) + GAP.length;
  const byRank = columns.flatMap(({ rank }, index) => (rank === undefined ? [] : { rank, index }));
  for (const { index } of byRank.sort((a, b) => a.rank - b.rank)) if (spare() < 0) widths[index] = 0;

  const mayGrow = (size: number, index: number) => size > 0 && size < (wanted[index] ?? 0);
  while (spare() > 0 && widths.some(mayGrow))
    for (const [index, size] of widths.entries()) if (spare() > 0 && mayGrow(size, index)) widths[index] = size + 1;
  return widths;
}

/** The headings' line, and the lines of each row. */
export function layOut(columns: Column[], rows: Row[], width: number | undefined) {
  const headings = columns.map(({ heading = "" }) => cleaned({ text: heading, paint: colours.dim }));
  const table = [headings, ...rows.map(({ cells }) => cells.map(cleaned))];
  const whole = columns.map(({ isOptional }, index) => {
    const [heading = 0, ...sizes] = table.map((cells) => widthOf(cells[index]?.text ?? ""));
    const widest = sizes.reduce((most, size) => Math.max(most, size), 0);
    return isOptional && widest === 0 ? 0 : Math.max(heading, widest);
  });
  const widths = width === undefined ? whole : fit(columns, whole, width);

  function lineOf(cells: ReturnType<typeof cleaned>[]): string {
    const shown = cells.flatMap(({ text, paint }, index) => {
      const [size = 0, column] = [widths[index], columns[index]];
      if (size === 0) return [];
      const cut = cutToWidth(text, size, column?.keepsEnd ? "start" : "end");
      const [painted, padding] = [cut && paint(cut), " ".repeat(Math.max(0, size - widthOf(cut)))];
      return column?.isRightAligned ? padding + painted : painted + padding;
    });
    return fitLine(shown.join(GAP).trimEnd(), width);
  }

  // In a terminal a note needs the room, so it begins below the second column. Otherwise it is below the last.
  const beforeNote = width === undefined ? widths.slice(0, -1) : widths.slice(0, 1);
  const noteIndent = " ".repeat(sum(beforeNote.map((size) => size + GAP.length)));
  const noteLines = ({ text, paint }: ReturnType<typeof cleaned>) =>
    text.trim() ? [noteIndent + paint(fitLine(text, width && width - noteIndent.length))] : [];
  return {
    heading: lineOf(headings),
    rows: rows.map(({ note }, index) => [lineOf(table[index + 1] ?? []), ...noteLines(cleaned(note))]),
  };
}

/** Where no column has a heading, there is no line for them. */
export function tableText(columns: Column[], rows: Row[], width: number | undefined): string {
  const laidOut = layOut(columns, rows, width);
  return [...(laidOut.heading ? [laidOut.heading] : []), ...laidOut.rows.flat()].join("\n");
}

/** Cuts a line, which may be in colour, to a terminal's width. */
export const fitLine = (line: string, width: number | undefined, position: "start" | "end" = "end"): string =>
  width === undefined ? line : cutToWidth(line, width, position);

/** Breaks a line between words. The lines after the first begin with `indent` spaces. */
export function wrapLine(line: string, width: number | undefined, indent = 0): string[] {
  if (width === undefined || widthOf(line) <= width) return [line];
  const kept = Math.min(indent, Math.floor(width / 2));
  return wrapToWidth(line.slice(kept), width - kept, { hard: true })
    .split("\n")
    .map((part, index) => (index === 0 ? line.slice(0, kept) : " ".repeat(kept)) + part);
}
