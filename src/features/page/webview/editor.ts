// The webview's link to the editor: calls, and the state that outlives a hidden tab or a reload.
import { createBirpc } from "birpc";
import { useCallback, useState } from "preact/hooks";
import type { Answer, EditorCalls, PageQueries, PageSource, Query, View, WebviewEvents } from "../types";

/** The editor writes this to disk, so it holds no text from the transcript. */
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

declare function acquireVsCodeApi(): {
  postMessage(message: unknown): void;
  getState(): Partial<Saved> | undefined;
  setState(state: Partial<Saved>): void;
};
const api = acquireVsCodeApi();

export const saved: Partial<Saved> = { ...api.getState() };

export function save(changes: Partial<Saved>): void {
  api.setState(Object.assign(saved, changes));
}

export function useSaved<Name extends keyof Saved>(name: Name, initial: Saved[Name]) {
  const [value, setValue] = useState((saved[name] ?? initial) as Saved[Name]);
  const set = useCallback(
    (next: Saved[Name]) => {
      save({ [name]: next });
      setValue(next);
    },
    [name],
  );
  return [value, set] as const;
}

/** The page sets these before it says that it is ready. */
export const listeners: WebviewEvents = { onUpdate: () => {}, onGoTo: () => {} };

export const editor = createBirpc<EditorCalls, WebviewEvents>(listeners, {
  post: (message) => api.postMessage(message),
  on: (listener) => addEventListener("message", ({ data }) => listener(data)),
  // A dialog waits for the user, and a large transcript takes a while.
  timeout: -1,
});

export const query = <Name extends Query>(name: Name, ...args: Parameters<PageQueries[Name]>) =>
  editor.query(name, args) as Promise<Answer<Name>>;
