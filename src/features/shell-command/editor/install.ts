// "Install shell command", and its reverse. No start-up file of a shell is ever edited.
import path from "node:path";
import * as vscode from "vscode";
import { asNotification } from "../../../ui/escape";
import type { ShellCommandCalls } from "../types";

type Calls = () => ShellCommandCalls;

export async function install(calls: Calls): Promise<void> {
  const { file, isOnPath, hiddenBy } = await calls().findCommandPlace();
  const detail = `This writes ${file}, a small script that runs the extension's own copy, also after an update.\n\n"Uninstall shell command" removes it.`;
  const question = "Install the context-ring command for every terminal?";
  if (!(await vscode.window.showInformationMessage(question, { modal: true, detail }, "Install"))) return;
  await calls().installCommand(file);

  const warning = isOnPath
    ? hiddenBy && `Your shell finds ${hiddenBy} first. Remove that one to use this.`
    : `Add ${path.dirname(file)} to your PATH, unless your shell has it already.`;
  const show = warning ? vscode.window.showWarningMessage : vscode.window.showInformationMessage;
  void show(asNotification(`Installed ${file}. ${warning ?? "Try context-ring top in any terminal."}`));
}

export async function uninstall(calls: Calls): Promise<void> {
  const removed = await calls().uninstallCommand();
  const text = removed.length > 0 ? `Removed ${removed.join(" and ")}.` : "The shell command is not installed.";
  void vscode.window.showInformationMessage(asNotification(text));
}
