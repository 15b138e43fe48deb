import * as vscode from "vscode";
import type { ContextRingApi } from "./api";
import { createApi } from "./ui/api";
import { Backend } from "./ui/backend";
import { Commands } from "./ui/commands";
import { registerDoctor } from "./ui/doctor";
import { Documents } from "./ui/documents";
import { Navigation } from "./ui/navigation";
import { Terminals } from "./ui/navigation/terminals";
import { registerNotices } from "./ui/notices";
import { Pin } from "./ui/pin";
import { registerRescan } from "./ui/rescan";
import { Ring } from "./ui/ring";
import { registerSessionCommands } from "./ui/session-commands";
import { registerStatusLine } from "./ui/status-line";
import { Timelines } from "./ui/timeline";
import { SessionsTree } from "./ui/tree";

let backend: Backend | undefined;

export function activate(context: vscode.ExtensionContext): ContextRingApi {
  const own = <Owned extends vscode.Disposable>(owned: Owned): Owned => {
    context.subscriptions.push(owned);
    return owned;
  };
  const log = own(vscode.window.createOutputChannel("Context Ring", { log: true }));
  backend = own(new Backend(context.asAbsolutePath("dist/worker.js"), log));

  const commands = own(new Commands(backend.store, log));
  const documents = own(new Documents());
  const terminals = own(new Terminals(backend));
  const pin = own(new Pin(context.workspaceState, commands));
  const navigation = new Navigation(backend.store, terminals, commands);
  own(new Ring(backend.store, terminals, pin));
  own(new SessionsTree(backend.store, pin));
  own(new Timelines(context.extensionUri, backend, commands));
  own(registerNotices(backend, terminals, navigation));
  registerRescan(backend, commands);
  registerSessionCommands(commands);
  registerStatusLine(backend, commands, documents);
  registerDoctor(backend, commands, documents, context.extension.packageJSON.version);

  backend.start();
  return createApi(backend.store);
}

export async function deactivate(): Promise<void> {
  await backend?.stop();
}
