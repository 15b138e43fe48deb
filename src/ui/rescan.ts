import * as vscode from "vscode";
import { type RescanMode, type RescanResult, wasThrottled } from "../model/rescan";
import { rescanSummary } from "../model/words";
import type { Backend } from "./backend";
import type { Commands } from "./commands";
import { asNotification } from "./escape";
import { VIEW_ID } from "./tree";

export function registerRescan(backend: Backend, commands: Commands): void {
  async function rescan(mode: RescanMode): Promise<RescanResult> {
    const scanning = backend.calls.rescan(mode);
    for (const location of [{ viewId: VIEW_ID }, vscode.ProgressLocation.Window]) {
      void vscode.window.withProgress({ location, title: "Rescanning transcripts" }, () =>
        Promise.allSettled([scanning]),
      );
    }
    const result = await scanning;
    // Not awaited: a notification only resolves when it is dismissed.
    void announce(result);
    return result;
  }

  async function announce(result: RescanResult): Promise<void> {
    const text = asNotification(rescanSummary(result, Date.now()));
    backend.log.info(text);
    if (result.outcome === "failed") {
      if (await vscode.window.showErrorMessage(text, "Doctor"))
        await vscode.commands.executeCommand("contextRing.doctor");
    } else if (wasThrottled(result)) {
      if (await vscode.window.showInformationMessage(text, "Rescan now"))
        await vscode.commands.executeCommand("contextRing._rescanNow");
    } else await vscode.window.showInformationMessage(text);
  }

  commands.add("rescan", () => rescan("throttled"));
  commands.add("_rescanNow", () => rescan("force"));
  commands.add("rebuildIndex", () => rescan("rebuild"));
}
