import * as vscode from "vscode";

/** The extension's page cannot link to a file or a command, so it names this command instead. */
export const openManual = ({ extensionUri }: vscode.ExtensionContext): Thenable<unknown> =>
  vscode.commands.executeCommand("markdown.showPreview", vscode.Uri.joinPath(extensionUri, "docs/guide/README.md"));
