import * as vscode from "vscode";
import { isLocal } from "../model/hosts";
import { isAgentsFile } from "./agent-files";
import type { Store } from "./store";

/** Whether a file is one that an agent keeps, which we never write to. */
export const isProtected = (file: string, { status, sessions }: Store): Promise<boolean> =>
  isAgentsFile(file, [
    ...new Set([
      ...(status?.triedFolders.map(({ path }) => path) ?? []),
      ...[...sessions.values()].filter(isLocal).map(({ home }) => home),
    ]),
  ]);

/** Asks where to export. Undefined if the user cancels. */
export async function chooseExportFile(
  store: Store,
  options: vscode.SaveDialogOptions,
): Promise<vscode.Uri | undefined> {
  const target = await vscode.window.showSaveDialog(options);
  if (target?.scheme === "file" && (await isProtected(target.fsPath, store)))
    throw new Error("Context Ring does not write to an agent's own folder or settings. Choose another place.");
  return target;
}
