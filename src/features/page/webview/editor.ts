import { connect } from "../../../ui/webview/connect";
import type { EditorCalls, PageSource, View, WebviewEvents } from "../types";

export interface Saved {
  source: PageSource;
  view: View;
  /** The `data-focus` of the element that had the focus. */
  focus: string;
  scrollTops: Partial<Record<View, number>>;
  openParts: string[];
  place: { row: number; offset: number } | "end";
  currentRow: number;
  /** See `Folds`. */
  unfolded: Record<string, boolean>;
  turn: number | null;
  zoom: [number, number] | null;
}

export const { editor, listeners, saved, save, useSaved } = connect<EditorCalls, WebviewEvents, Saved>();
