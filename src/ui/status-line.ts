import * as vscode from "vscode";
import { type BridgeAction, type BridgePlan, NO_BRIDGE_HOME } from "../model/bridge";
import type { Backend } from "./backend";
import type { Commands } from "./commands";
import type { Documents } from "./documents";
import { asIconText, asNotification } from "./escape";

const WORDING = {
  install: {
    verb: "Connect",
    done: "connected",
    detail: "A small script saves what the agent hands to its status line, then runs your own command as before.",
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

export function registerStatusLine(backend: Backend, commands: Commands, documents: Documents): void {
  async function change(action: BridgeAction): Promise<void> {
    const plan = await chooseHome(await backend.calls.planStatusLine(action));
    if (!plan) return;
    if ("refusal" in plan) throw new Error(plan.refusal);
    const { file, before, after } = plan.edit;
    const { verb, done, detail } = WORDING[action];

    if (before !== after) {
      const [left, right] = [
        documents.put("current/settings.json", before ?? ""),
        documents.put("proposed/settings.json", after ?? ""),
      ];
      await vscode.commands.executeCommand("vscode.diff", left, right, `${verb} status line: proposed change`);
      // Not modal, so that the change can be scrolled and read.
      const answer = await vscode.window.showWarningMessage(
        asNotification(`Change ${file} as shown? ${detail}`),
        verb,
        "Cancel",
      );
      await closeDiff(right);
      if (answer !== verb) return;
    }
    // Even with nothing to edit, connecting restores a lost script.
    await backend.calls.applyStatusLine(action, plan.home, plan.edit);
    void vscode.window.showInformationMessage(`The status line is ${before === after ? "already" : "now"} ${done}.`);
  }

  commands.add("connectStatusLine", () => change("install"));
  commands.add("disconnectStatusLine", () => change("uninstall"));
}
