import * as vscode from "vscode";

/** The extension's page cannot link to a file or a command, so it names this command instead. */
export function openManual({ extensionMode, extensionUri }: vscode.ExtensionContext): Thenable<unknown> {
  // Packaging makes the front page from the README.
  const frontPage = extensionMode === vscode.ExtensionMode.Production ? "manual.md" : "README.md";
  return vscode.commands.executeCommand("markdown.showPreview", vscode.Uri.joinPath(extensionUri, frontPage));
}
