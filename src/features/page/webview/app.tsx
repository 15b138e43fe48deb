import { useCallback, useEffect, useLayoutEffect, useState } from "preact/hooks";
import { errorMessage } from "../../../model/problem";
import type { Destination, PageUpdate, View } from "../types";
import { type Page, PageContext } from "./context";
import { ConversationView } from "./conversation";
import { editor, listeners, save, saved } from "./editor";
import { FilesView } from "./files";
import { Header } from "./header";
import { TimelineView } from "./timeline";
import { WindowView } from "./window";

export function App() {
  const [{ heading, extent, notice, failures }, setState] = useState<
    PageUpdate & { failures: number; hasFailed?: boolean }
  >({
    failures: 0,
  });
  const [destination, setDestination] = useState<Destination | undefined>(saved.view && { view: saved.view });

  useLayoutEffect(() => {
    listeners.onGoTo = setDestination;
    listeners.onUpdate = (update) =>
      setState((state) => ({
        ...state,
        ...update,
        // What failed is asked again once the transcript has been read.
        ...(update.extent && state.hasFailed && { failures: state.failures + 1, hasFailed: false }),
      }));
    void editor.ready();
  }, []);

  const fail = useCallback((error: unknown) => {
    void editor.logError(errorMessage(error));
    setState((state) => ({ ...state, hasFailed: true, notice: `This page is not current: ${errorMessage(error)}` }));
  }, []);

  // An ended session opens at its beginning, which can be shown while the rest is read.
  const [previewRows, setPreviewRows] = useState(0);
  const isNewAndEnded = heading?.isLive === false && !destination;
  useEffect(() => void (isNewAndEnded && editor.preview().then(setPreviewRows, fail)), [isNewAndEnded]);

  const status = (
    <p id="notice" role="status">
      {notice ?? (!extent && (previewRows === 0 || destination) && "Reading the transcript…")}
    </p>
  );
  if (!heading) return status;

  const view: View = destination?.view ?? saved.view ?? (heading.isLive ? "window" : "conversation");
  if (view !== saved.view) save({ view });
  const shown = extent ?? (previewRows > 0 && !destination ? { rowCount: previewRows, version: "preview" } : undefined);
  const page: Page | undefined = shown && {
    heading,
    rowCount: shown.rowCount,
    revision: `${shown.version} ${heading.context.tokens} ${failures}`,
    showLine: (line, name, address) => setDestination({ view: "conversation", line, name, address }),
    fail,
  };
  return (
    <>
      <Header heading={heading} view={view} onChoose={(chosen) => setDestination({ view: chosen })} />
      {status}
      <div id="view" role="tabpanel" aria-labelledby={`tab-${view}`}>
        <PageContext.Provider value={page}>
          {page && view === "window" && <WindowView />}
          {page && view === "conversation" && <ConversationView destination={destination} />}
          {page && view === "files" && <FilesView />}
          {page && view === "timeline" && <TimelineView />}
        </PageContext.Provider>
      </div>
    </>
  );
}
