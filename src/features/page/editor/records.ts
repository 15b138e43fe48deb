// The raw record behind a row. A transcript that is compressed, in a database or on another host has no lines for the
// editor to show, so the worker reads the one record, and it opens as a document of its own.

import * as vscode from "vscode";
import { splitTranscript } from "../../../model/embedded";
import { findSession } from "../../../model/session-key";
import type { Backend } from "../../../ui/backend";
import { isTextFile, openReadOnly } from "../../../ui/transcripts";
import type { PageCalls, PageSource } from "../types";

const SCHEME = "context-ring-record";

export function registerRecords(backend: Backend): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent({ query }) {
      const { key = "", transcript = "", line } = Object.fromEntries(new URLSearchParams(query));
      return backend.callsOf<PageCalls>().readRecord({ key, transcript }, Number(line));
    },
  });
}

export async function openRecord(backend: Backend, source: PageSource, lineInPage: number): Promise<void> {
  const { unit, line } = await backend.callsOf<PageCalls>().locateRecord(source, lineInPage);
  const isHere = findSession(backend.store.sessions, source.key)?.host === null;
  if (isHere && isTextFile(unit)) return openReadOnly(splitTranscript(unit).file, line);
  // A record in a database changes in place, and the editor would show the text that it has already loaded.
  const query = new URLSearchParams({ key: source.key, transcript: unit, line: `${line}`, at: `${Date.now()}` });
  await vscode.window.showTextDocument(
    vscode.Uri.from({ scheme: SCHEME, path: `/Record ${line}.json`, query: query.toString() }),
  );
}
