import * as vscode from "vscode";
import type { Commands } from "./commands";

/** The extension's page cannot link to a file or a command, so it names this command instead. */
export function registerManual(commands: Commands, context: vscode.ExtensionContext): void {
  // Packaging makes the front page from the README.
  const frontPage = context.extensionMode === vscode.ExtensionMode.Production ? "manual.md" : "README.md";
  commands.add("openManual", () =>
    vscode.commands.executeCommand("markdown.showPreview", vscode.Uri.joinPath(context.extensionUri, frontPage)),
  );
}
