import type * as vscode from "vscode";
import { registerCommands, type Services } from "../../../ui/commands";
import { addHost, removeHost } from "./manage";
import { jumpOnHost, resumeOnHost } from "./terminals";

export const registerHosts = (services: Services): vscode.Disposable =>
  registerCommands(services.backend, {
    addHost: () => addHost(services.backend),
    removeHost: () => removeHost(services.backend),
    _jumpOnHost: { prompt: "Go to session", run: (session) => jumpOnHost(session, services) },
    _resumeOnHost: { prompt: "Resume which session?", run: (session) => resumeOnHost(session, services) },
  });
