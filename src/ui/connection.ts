import * as vscode from "vscode";

/**
 * Resolves once the window has answered. The extension host of a browser tab or remote window lives on for hours after
 * its connection is lost, and must not take on what a window that the user can see would do.
 */
export async function untilWindowAnswers(): Promise<void> {
  await vscode.commands.executeCommand("setContext", "contextRing.isConnected", true);
}
