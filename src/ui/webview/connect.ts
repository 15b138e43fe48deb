// A page's link to the editor: calls, and the state that outlives a hidden tab or a reload.
import { createBirpc } from "birpc";
import { type ComponentChild, render } from "preact";
import { useCallback, useState } from "preact/hooks";
import { errorMessage } from "../../model/problem";
import type { HostCalls } from "../page-protocol";

declare function acquireVsCodeApi(): {
  postMessage(message: unknown): void;
  getState(): object | undefined;
  setState(state: object): void;
};

/** A page calls this once. The editor writes `Saved` to disk, so it must hold no text from a transcript. */
export function connect<Calls extends object, Events extends object, Saved>() {
  const api = acquireVsCodeApi();
  const saved: Partial<Saved> = { ...api.getState() };
  const save = (changes: Partial<Saved>) => api.setState(Object.assign(saved, changes));
  save(JSON.parse(decodeURIComponent(document.body.dataset["state"] ?? "{}")));

  function useSaved<Name extends keyof Saved>(name: Name, initial: Saved[Name]) {
    const [value, setValue] = useState((saved[name] ?? initial) as Saved[Name]);
    const set = useCallback(
      (next: Saved[Name]) => {
        saved[name] = next;
        api.setState(saved);
        setValue(next);
      },
      [name],
    );
    return [value, set] as const;
  }

  /** The page sets these before it calls `ready`. */
  const listeners = {} as Events;
  const editor = createBirpc<Calls & HostCalls, Events>(listeners, {
    post: (message) => api.postMessage(message),
    on: (listener) => addEventListener("message", ({ data }) => listener(data)),
    // A dialog waits for the user, and a large transcript takes a while.
    timeout: -1,
  });
  const host = editor as HostCalls;
  addEventListener("error", ({ error }) => error && host.logError(errorMessage(error)));
  addEventListener("unhandledrejection", ({ reason }) => host.logError(errorMessage(reason)));
  return { editor, listeners, saved, save, useSaved };
}

export const showPage = (page: ComponentChild): void => render(page, document.getElementById("page") ?? document.body);
