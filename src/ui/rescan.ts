import * as vscode from "vscode";
import { type RescanMode, type RescanResult, wasThrottled } from "../model/rescan";
import { oneLine } from "../model/text";
import { rescanSummary } from "../model/words";
import type { Backend } from "./backend";
import { asNotification } from "./escape";
import { VIEW_ID } from "./tree";

export async function rescan(backend: Backend, mode: RescanMode): Promise<RescanResult> {
  const scanning = backend.calls.rescan(mode);
  const title = mode === "rebuild" ? "Rebuilding the index" : "Rescanning transcripts";
  for (const location of [{ viewId: VIEW_ID }, vscode.ProgressLocation.Window]) {
    void vscode.window.withProgress({ location, title }, () => Promise.allSettled([scanning]));
  }
  const result = await scanning;
  const summary = rescanSummary(result, Date.now(), mode);
  backend.log.info(oneLine(summary));
  // Not awaited: a notification only resolves when it is dismissed.
  void showOutcome(result, asNotification(summary));
  return result;
}

async function showOutcome(result: RescanResult, text: string): Promise<void> {
  if (result.outcome === "failed") {
    if (await vscode.window.showErrorMessage(text, "Doctor"))
      await vscode.commands.executeCommand("contextRing.doctor");
  } else if (wasThrottled(result)) {
    if (await vscode.window.showInformationMessage(text, "Rescan now"))
      await vscode.commands.executeCommand("contextRing._rescanNow");
  } else await vscode.window.showInformationMessage(text);
}
