import * as vscode from "vscode";
import type { BridgeCalls } from "../../../model/bridge";
import { type BridgeAction, type BridgePlan, NO_BRIDGE_HOME, type SettingsEdit } from "../../../model/bridge";
import type { Backend } from "../../../ui/backend";
import { registerCommands, type Services } from "../../../ui/commands";
import type { Documents } from "../../../ui/documents";
import { asIconText, asNotification } from "../../../ui/escape";

const WORDING = {
  install: {
    verb: "Connect",
    done: "connected",
    detail:
      "A small script saves what the agent hands to its status line, then runs your own command as before. " +
      "Uninstalling Context Ring removes the script and what it saved, and your own status line keeps working. " +
      "This change stays in the file unless you run Disconnect status line first.",
  },
  uninstall: { verb: "Disconnect", done: "disconnected", detail: "The status line goes back to what it was." },
};

async function chooseHome(plans: BridgePlan[]): Promise<BridgePlan | undefined> {
  if (plans.length === 0) throw new Error(NO_BRIDGE_HOME);
  if (plans.length === 1) return plans[0];
  const items = plans.map((plan) => ({ label: asIconText(plan.home), plan }));
  return (await vscode.window.showQuickPick(items, { placeHolder: "For which folder?" }))?.plan;
}

async function closeDiff(modified: vscode.Uri): Promise<void> {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  const isOurs = ({ input }: vscode.Tab) =>
    input instanceof vscode.TabInputTextDiff && input.modified.toString() === modified.toString();
  await vscode.window.tabGroups.close(tabs.filter(isOurs));
}

let questionsAsked = 0;

async function confirm(documents: Documents, action: BridgeAction, { file, before, after }: SettingsEdit) {
  const { verb, detail } = WORDING[action];
  // Each question has its own diff, so that answering one does not close another's.
  const folder = ++questionsAsked;
  const current = documents.put(`${folder}/current/settings.json`, before ?? "");
  const proposed = documents.put(`${folder}/proposed/settings.json`, after ?? "");
  await vscode.commands.executeCommand("vscode.diff", current, proposed, `${verb} status line: proposed change`);
  // A modal dialog would stop the diff from being scrolled. Of the other messages, only an error stays until answered.
  const question = asNotification(`Change ${file} as shown? ${detail}`);
  const answer = await vscode.window.showErrorMessage(question, verb, "Cancel");
  await closeDiff(proposed);
  return answer === verb;
}

async function changeStatusLine(backend: Backend, documents: Documents, action: BridgeAction): Promise<void> {
  const plan = await chooseHome(await backend.callsOf<BridgeCalls>().planStatusLine(action));
  if (!plan) return;
  if ("refusal" in plan) throw new Error(plan.refusal);
  const isChange = plan.edit.before !== plan.edit.after;
  if (isChange && !(await confirm(documents, action, plan.edit))) return;
  // Even with nothing to edit, connecting restores a lost script.
  await backend.callsOf<BridgeCalls>().applyStatusLine(action, plan.home, plan.edit);
  void vscode.window.showInformationMessage(
    `The status line is ${isChange ? "now" : "already"} ${WORDING[action].done}.`,
  );
}

export const registerStatusLine = ({ backend, documents }: Services): vscode.Disposable =>
  registerCommands(backend, {
    connectStatusLine: () => changeStatusLine(backend, documents, "install"),
    disconnectStatusLine: () => changeStatusLine(backend, documents, "uninstall"),
  });
