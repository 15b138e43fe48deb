// What a page does outside itself. A transcript chooses the paths here, and neither action may write to an agent's file.

import os from "node:os";
import path from "node:path";
import * as vscode from "vscode";
import type { Session } from "../../../model/session";
import { shortId } from "../../../model/text";
import type { Backend } from "../../../ui/backend";
import { asNotification } from "../../../ui/escape";
import { openReadOnly } from "../../../ui/transcripts";
import type { PageCalls, PageSource } from "../types";
import { isAgentsFile } from "./agent-files";

const isProtected = (file: string, { store }: Backend, { home }: Session) =>
  isAgentsFile(file, [home, ...(store.status?.triedFolders.map((tried) => tried.path) ?? [])]);

export async function openFile(file: string, backend: Backend, session: Session): Promise<void> {
  if (!path.isAbsolute(file)) throw new Error(`${file} is not a full path on this machine.`);
  const uri = vscode.Uri.file(file);
  // The editor's own call refuses a network share that the user has not allowed.
  const { type } = await vscode.workspace.fs.stat(uri).then(undefined, (error) => {
    throw error instanceof vscode.FileSystemError && error.code === "FileNotFound"
      ? new Error(`${file} is not on this machine, or no longer there.`)
      : error;
  });
  if (!(type & vscode.FileType.File)) throw new Error(`${file} is not an ordinary file.`);
  if (await isProtected(file, backend, session)) await openReadOnly(file);
  else await vscode.commands.executeCommand("vscode.open", uri);
}

export async function exportMarkdown(backend: Backend, session: Session, source: PageSource): Promise<void> {
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri ?? vscode.Uri.file(os.homedir());
  const name = `${session.agent}-${shortId(session.id).replace(/[^\w-]/g, "_")}.md`;
  const target = await vscode.window.showSaveDialog({
    title: "Export as Markdown",
    defaultUri: vscode.Uri.joinPath(folder, name),
    filters: { Markdown: ["md"] },
  });
  if (!target) return;
  if (target.scheme !== "file") throw new Error("Choose a file on the machine where the session ran.");
  if (await isProtected(target.fsPath, backend, session))
    throw new Error("Context Ring does not write to an agent's own folder or settings. Choose another place.");
  await vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title: "Exporting the session" }, () =>
    backend.callsOf<PageCalls>().exportPage(source, target.fsPath),
  );
  void vscode.window
    .showInformationMessage(asNotification(`Exported to ${target.fsPath}.`), "Open")
    .then((answer) => answer && vscode.commands.executeCommand("vscode.open", target));
}
