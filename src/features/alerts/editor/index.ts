import * as vscode from "vscode";
import { errorMessage } from "../../../model/problem";
import type { Backend } from "../../../ui/backend";
import { registerCommands, type Services } from "../../../ui/commands";
import { untilWindowAnswers } from "../../../ui/connection";
import { asNotification } from "../../../ui/escape";
import { type AlertCalls, IN_USE_EVERY_MS } from "../types";

/** A window keeps the focus when the user walks away, and stops being active about a minute later. */
const isInUse = () => vscode.window.state.focused && vscode.window.state.active;

async function testAlert(backend: Backend): Promise<void> {
  const results = await backend.callsOf<AlertCalls>().testAlert();
  const hasFailed = results.some(({ outcome }) => outcome === "failed");
  const show = hasFailed ? vscode.window.showWarningMessage : vscode.window.showInformationMessage;
  if (!(await show(asNotification(results.map(({ message }) => message).join(" ")), "Settings"))) return;
  const command = vscode.env.remoteName ? "workbench.action.openRemoteSettings" : "workbench.action.openSettings";
  await vscode.commands.executeCommand(command, { query: "contextRing.alerts" });
}

export function registerAlerts({ backend, navigation }: Services): vscode.Disposable {
  const tell = (call: (calls: AlertCalls) => Promise<void>) => backend.inBackground(() => call(backend.callsOf()));
  const noteWindow = () =>
    tell((calls) => calls.noteWindow({ isInUse: isInUse(), isRemote: vscode.env.remoteName !== undefined }));

  // A window that has lost its connection still seems to be in use, but does not answer.
  let isAsking = false;
  const timer = setInterval(async () => {
    if (isAsking || !isInUse()) return;
    isAsking = true;
    await untilWindowAnswers().then(noteWindow, (error) => backend.log.warn(errorMessage(error)));
    isAsking = false;
  }, IN_USE_EVERY_MS);

  let hadStatus = false;
  return vscode.Disposable.from(
    { dispose: () => clearInterval(timer) },
    vscode.window.onDidChangeWindowState(noteWindow),
    // Each new worker has to be told.
    backend.store.onDidChange(() => {
      if (backend.store.status && !hadStatus) noteWindow();
      hadStatus = Boolean(backend.store.status);
    }),
    navigation.onDidShow((key) => tell((calls) => calls.noteShown(key))),
    registerCommands(backend, { testAlert: () => testAlert(backend) }),
  );
}
