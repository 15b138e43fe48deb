import * as vscode from "vscode";

/** For a part of the editor that has shown a session to the user. */
export async function markSeen(key: string): Promise<void> {
  await vscode.commands.executeCommand("contextRing._markSeen", key);
}
