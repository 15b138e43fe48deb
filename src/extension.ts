import * as vscode from "vscode";
import type { ContextRingApi } from "./api";
import { errorMessage } from "./model/problem";
import { createApi } from "./ui/api";
import { Backend } from "./ui/backend";
import { registerCommands } from "./ui/commands";
import { Documents } from "./ui/documents";
import { asNotification } from "./ui/escape";
import { Navigation } from "./ui/navigation";
import { Resumer } from "./ui/navigation/resumer";
import { Terminals } from "./ui/navigation/terminals";
import { Notices } from "./ui/notices";
import { Pages } from "./ui/page";
import { Pin } from "./ui/pin";
import { Ring } from "./ui/ring";
import { registerSeen } from "./ui/seen";
import { registerTranscriptFiles } from "./ui/transcripts";
import { SessionsTree } from "./ui/tree";
import { UsagePage } from "./ui/usage";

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
  const resumer = own(new Resumer(backend.store));
  const pin = own(new Pin(context.workspaceState));
  const pages = own(new Pages(context.extensionUri, backend));
  const usage = own(new UsagePage(context.extensionUri, backend));
  const navigation: Navigation = own(new Navigation(backend, terminals, resumer));
  own(new Ring(backend.store, terminals, pin));
  own(new SessionsTree(backend.store, pin));
  own(registerTranscriptFiles());
  own(new Notices(backend, terminals, navigation));
  own(registerSeen(backend, terminals));
  own(registerCommands({ backend, context, documents, navigation, pages, pin, resumer, usage }));

  backend.start();
  return createApi(backend.store);
}

export async function deactivate(): Promise<void> {
  await backend?.stop();
}
