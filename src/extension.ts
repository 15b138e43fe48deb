import * as vscode from "vscode";
import type { ContextRingApi } from "./api";
import { registerAlerts } from "./features/alerts/editor";
import { registerAttention } from "./features/attention/editor";
import { registerChanges } from "./features/changes/editor";
import { registerConnect } from "./features/connect/editor";
import { registerHosts } from "./features/hosts/editor";
import { registerPages } from "./features/page/editor";
import { registerSearch } from "./features/search/editor";
import { registerShellCommand } from "./features/shell-command/editor";
import { registerUsage } from "./features/usage/editor";
import { errorMessage } from "./model/problem";
import { createApi } from "./ui/api";
import { Backend } from "./ui/backend";
import { registerCommands, shellCommands } from "./ui/commands";
import { Documents } from "./ui/documents";
import { asNotification } from "./ui/escape";
import { Navigation } from "./ui/navigation";
import { Resumer } from "./ui/navigation/resumer";
import { Terminals } from "./ui/navigation/terminals";
import { Pin } from "./ui/pin";
import { Ring } from "./ui/ring";
import { registerTranscriptFiles } from "./ui/transcripts";
import { SessionsTree } from "./ui/tree";

const FEATURES = [
  registerAlerts,
  registerAttention,
  registerChanges,
  registerPages,
  registerSearch,
  registerConnect,
  registerHosts,
  registerShellCommand,
  registerUsage,
];

let backend: Backend | undefined;

export function activate(context: vscode.ExtensionContext): ContextRingApi {
  const log = vscode.window.createOutputChannel("Context Ring", { log: true });
  try {
    return start(context, log);
  } catch (error) {
    // The editor tells the user nothing, and would leave a ring that never gets a figure.
    vscode.Disposable.from(...context.subscriptions.splice(0)).dispose();
    log.error(error instanceof Error ? error : errorMessage(error));
    void vscode.window
      .showErrorMessage(asNotification(`Context Ring could not start: ${errorMessage(error)}`), "Show log")
      .then((answer) => answer && log.show());
    throw error;
  } finally {
    context.subscriptions.push(log);
  }
}

function start(context: vscode.ExtensionContext, log: vscode.LogOutputChannel): ContextRingApi {
  const own = <Owned extends vscode.Disposable>(owned: Owned): Owned => {
    context.subscriptions.push(owned);
    return owned;
  };
  backend = own(
    new Backend(context.asAbsolutePath("dist/worker.js"), log, (key) => navigation.showForOtherWindow(key)),
  );
  const documents = own(new Documents());
  const terminals = own(new Terminals(backend));
  const resumer = own(new Resumer(backend));
  const pin = own(new Pin(context.workspaceState));
  const navigation: Navigation = own(new Navigation(backend, terminals, resumer));
  own(new Ring(backend.store, terminals, pin));
  own(new SessionsTree(backend.store, pin));
  own(registerTranscriptFiles());
  const services = { backend, context, documents, navigation, pin, resumer, terminals };
  own(registerCommands(backend, shellCommands(services)));
  for (const register of FEATURES) own(register(services));

  backend.start();
  return createApi(backend.store);
}

export async function deactivate(): Promise<void> {
  await backend?.stop();
}
