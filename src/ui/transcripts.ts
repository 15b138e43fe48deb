// Transcripts open through a file system that cannot write, so no key, auto-save or formatter reaches an agent's file.
// A text content provider would decode the whole file on the extension host's thread. This only passes bytes on.
import path from "node:path";
import * as vscode from "vscode";
import { splitTranscript } from "../model/embedded";
import type { Session } from "../model/session";

const SCHEME = "context-ring-transcript";

/**
 * The real path is in the query, where an extension that writes to a document's `fsPath` does not find it.
 * The version makes a changed file a new document: the editor would otherwise select a line in the text it has loaded.
 */
function viewOf(transcript: string, { size, mtime }: vscode.FileStat): vscode.Uri {
  const query = new URLSearchParams({ file: transcript, version: `${size}-${mtime}` }).toString();
  return vscode.Uri.from({ scheme: SCHEME, path: `/${path.basename(transcript)}`, query });
}

const transcriptOf = (view: vscode.Uri): string => new URLSearchParams(view.query).get("file") ?? "";

function refuse(view: vscode.Uri): never {
  throw vscode.FileSystemError.NoPermissions(view);
}

export function registerTranscriptFiles(): vscode.Disposable {
  const noEvents = () => new vscode.Disposable(() => {});
  const files: vscode.FileSystemProvider = {
    stat: (view) => vscode.workspace.fs.stat(vscode.Uri.file(transcriptOf(view))),
    readFile: (view) => vscode.workspace.fs.readFile(vscode.Uri.file(transcriptOf(view))),
    readDirectory: () => [],
    watch: noEvents,
    onDidChangeFile: noEvents,
    writeFile: refuse,
    createDirectory: refuse,
    rename: refuse,
    delete: refuse,
  };
  return vscode.workspace.registerFileSystemProvider(SCHEME, files, {
    isCaseSensitive: true,
    isReadonly: new vscode.MarkdownString("This is the agent's own file, so it is read-only here."),
  });
}

async function closeEarlierViews(view: vscode.Uri): Promise<void> {
  const isEarlier = ({ input }: vscode.Tab) =>
    input instanceof vscode.TabInputText &&
    input.uri.scheme === SCHEME &&
    input.uri.query !== view.query &&
    transcriptOf(input.uri) === transcriptOf(view);
  await vscode.window.tabGroups.close(vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs).filter(isEarlier), true);
}

/** Shows one of an agent's files as it is now. `line` counts from 1. */
export async function openReadOnly(file: string, line = 1): Promise<void> {
  const view = viewOf(file, await vscode.workspace.fs.stat(vscode.Uri.file(file)));
  const options: vscode.TextDocumentShowOptions = { selection: new vscode.Range(line - 1, 0, line - 1, 0) };
  // Unlike `showTextDocument`, this also opens a file too large to be shared with extensions.
  await vscode.commands.executeCommand("vscode.open", view, options);
  await closeEarlierViews(view);
}

/** Other transcripts are compressed, or are rows of a database. */
export const isTextFile = (transcript: string): boolean => /\.jsonl?$/i.test(splitTranscript(transcript).file);

/** One that is no text file, or is on another host, opens as its conversation. */
export async function openTranscript({ key, transcript, host }: Session): Promise<void> {
  if (transcript === null) throw new Error("This session has no transcript until its first prompt.");
  if (host === null && isTextFile(transcript)) await openReadOnly(splitTranscript(transcript).file);
  else await vscode.commands.executeCommand("contextRing._showConversationAt", key, 1);
}
