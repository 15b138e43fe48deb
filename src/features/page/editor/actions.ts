// What a page does outside itself. A transcript chooses the paths here, and neither action may write to an agent's file.

import os from "node:os";
import path from "node:path";
import * as vscode from "vscode";
import { findSession } from "../../../model/session-key";
import { shortId } from "../../../model/text";
import type { Backend } from "../../../ui/backend";
import { asNotification } from "../../../ui/escape";
import { chooseExportFile, isProtected } from "../../../ui/export";
import { openReadOnly } from "../../../ui/transcripts";
import type { PageCalls, PageSource } from "../types";

export async function openFile(file: string, { key }: PageSource, { store }: Backend): Promise<void> {
  const session = findSession(store.sessions, key);
  if (!session) throw new Error("That session is no longer listed.");
  if (session.host !== null)
    throw new Error(`${file} is on ${session.host}. “Show changes” opens what was changed in it.`);
  if (!path.isAbsolute(file)) throw new Error(`${file} is not a full path on this machine.`);
  const uri = vscode.Uri.file(file);
  // The editor's own call refuses a network share that the user has not allowed.
  const { type } = await vscode.workspace.fs.stat(uri).then(undefined, (error) => {
    throw error instanceof vscode.FileSystemError && error.code === "FileNotFound"
      ? new Error(`${file} is not on this machine, or no longer there.`)
      : error;
  });
  if (!(type & vscode.FileType.File)) throw new Error(`${file} is not an ordinary file.`);
  if (await isProtected(file, store)) await openReadOnly(file);
  else await vscode.commands.executeCommand("vscode.open", uri);
}

export async function exportMarkdown(backend: Backend, source: PageSource): Promise<void> {
  const session = findSession(backend.store.sessions, source.key);
  if (!session) throw new Error("That session is no longer listed.");
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri ?? vscode.Uri.file(os.homedir());
  const name = `${session.agent}-${shortId(session.id).replace(/[^\w-]/g, "_")}.md`;
  const target = await chooseExportFile(backend.store, {
    title: "Export as Markdown",
    defaultUri: vscode.Uri.joinPath(folder, name),
    filters: { Markdown: ["md"] },
  });
  if (!target) return;
  if (target.scheme !== "file") throw new Error("Choose a file on the machine where Context Ring runs.");
  await vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title: "Exporting the session" }, () =>
    backend.callsOf<PageCalls>().exportPage(source, target.fsPath),
  );
  void vscode.window
    .showInformationMessage(asNotification(`Exported to ${target.fsPath}.`), "Open")
    .then((answer) => answer && vscode.commands.executeCommand("vscode.open", target));
}
