// Gives the editor's terminals the CLI, and gives the CLI the user's settings.
import path from "node:path";
import * as vscode from "vscode";
import { AGENT_VARIABLES, folderVariablesIn, type SettingsCopy } from "../../../system/settings-copy";
import { stateFolder } from "../../../system/state-folder";
import { registerCommands, type Services } from "../../../ui/commands";
import { affectsWorker, userSettings } from "../../../ui/settings";
import { launcherFolder, type ShellCommandCalls } from "../types";
import { install, uninstall } from "./install";

function settingsCopy({ globalStorageUri }: vscode.ExtensionContext): SettingsCopy {
  const variables = vscode.workspace.getConfiguration().inspect(AGENT_VARIABLES)?.globalValue;
  return {
    editor: vscode.env.appName,
    // The storage is User/globalStorage/<extension> in that folder.
    dataFolder: path.resolve(globalStorageUri.fsPath, "..", "..", ".."),
    settings: { ...userSettings(), [AGENT_VARIABLES]: folderVariablesIn(variables) },
  };
}

/** The folder is the same after an update, so that no open terminal has to be restarted. */
function addToPath({ environmentVariableCollection: variables }: vscode.ExtensionContext): void {
  const folder = launcherFolder(stateFolder());
  // The shell would split such a name, and look for programs below the current folder. The worker reports it.
  if (folder.includes(path.delimiter)) {
    variables.clear();
    return;
  }
  variables.description = "Adds the `context-ring` command";
  // A login shell's profile may set the PATH anew, and the shell integration runs after that.
  // On Windows it would put a Windows path and its semicolon into Git Bash's PATH.
  const applyAtShellIntegration = process.platform !== "win32";
  variables.prepend("PATH", folder + path.delimiter, { applyAtProcessCreation: true, applyAtShellIntegration });
}

export function registerShellCommand({ backend, context }: Services): vscode.Disposable {
  const calls = () => backend.callsOf<ShellCommandCalls>();
  const noteEditor = () => backend.inBackground(() => calls().noteEditor(settingsCopy(context)));
  addToPath(context);

  let hadStatus = false;
  let wasFocused = vscode.window.state.focused;
  return vscode.Disposable.from(
    // A change is missed while no worker runs, so each new one is told.
    backend.store.onDidChange(() => {
      if (backend.store.status && !hadStatus) noteEditor();
      hadStatus = Boolean(backend.store.status);
    }),
    vscode.workspace.onDidChangeConfiguration((event) => affectsWorker(event) && noteEditor()),
    // Of two editors or profiles, the CLI follows the one that was used last.
    vscode.window.onDidChangeWindowState(({ focused }) => {
      if (focused && !wasFocused) noteEditor();
      wasFocused = focused;
    }),
    registerCommands(backend, {
      installShellCommand: () => install(calls),
      uninstallShellCommand: () => uninstall(calls),
    }),
  );
}
