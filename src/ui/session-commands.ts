import * as vscode from "vscode";
import type { Session } from "../model/session";
import { isNamedBy } from "../model/stall";
import { SECOND } from "../model/time";
import type { Commands } from "./commands";
import { changeSetting, protectedNames } from "./settings";

export const hasTranscript = ({ transcript }: Session): boolean => transcript !== null;

/** Through the workbench, so that the file's text need not pass through this extension. `line` counts from 1. */
export async function openTranscript({ transcript }: Session, line = 1): Promise<void> {
  if (transcript === null) throw new Error("This session has no transcript until its first prompt.");
  if (transcript.endsWith(".zst"))
    throw new Error(`This transcript is compressed. Unpack a copy of ${transcript} to read it.`);
  if (transcript.endsWith(".db"))
    throw new Error(`This session is in a database, ${transcript}, and has no file to open.`);
  const options: vscode.TextDocumentShowOptions = { selection: new vscode.Range(line - 1, 0, line - 1, 0) };
  await vscode.commands.executeCommand("vscode.open", vscode.Uri.file(transcript), options);
}

async function copyId({ id }: Session): Promise<void> {
  await vscode.env.clipboard.writeText(id);
  vscode.window.setStatusBarMessage("Session id copied", 3 * SECOND);
}

const namesOtherThan = (session: Session) => protectedNames().filter((entry) => !isNamedBy(entry, session));

export function registerSessionCommands(commands: Commands): void {
  commands.addForSession("openTranscript", "Open which transcript?", hasTranscript, (session) =>
    openTranscript(session),
  );
  commands.addForSession("copySessionId", "Copy the id of which session?", () => true, copyId);
  commands.addForSession(
    "protect",
    "Protect which session from stall notices?",
    (session) => !session.protected && session.liveness !== "dead",
    ({ id }) => changeSetting("protected", [...new Set([...protectedNames(), id])]),
  );
  commands.addForSession(
    "unprotect",
    "Unprotect which session?",
    (session) => session.protected,
    (session) => changeSetting("protected", namesOtherThan(session)),
  );
  commands.add("showWorkspaceOnly", () => changeSetting("tree.workspaceOnly", true));
  commands.add("showAllWorkspaces", () => changeSetting("tree.workspaceOnly", false));
  commands.add("_openFolderSettings", () =>
    vscode.commands.executeCommand("workbench.action.openSettings", "contextRing dirs"),
  );
}
