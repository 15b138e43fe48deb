import * as vscode from "vscode";
import { contributes } from "../../package.json";
import type { Settings } from "../model/settings";
import { AGENT_VARIABLES } from "../system/settings-copy";
import type { WorkerSetup } from "../worker/protocol";
import { protectedEntries } from "./protection";

const SECTION = "contextRing";
const KEYS = Object.keys(contributes.configuration.properties).map((key) => key.slice(SECTION.length + 1));

export const affectsWorker = (event: vscode.ConfigurationChangeEvent): boolean =>
  event.affectsConfiguration(SECTION) || event.affectsConfiguration(AGENT_VARIABLES);

/** The user's value only: a repository must not be able to point us at a folder. */
function agentVariables(): Record<string, string> {
  const value = vscode.workspace.getConfiguration().inspect<unknown>(AGENT_VARIABLES)?.globalValue;
  const pairs = Array.isArray(value) ? value.map((entry) => [entry?.name, entry?.value]) : Object.entries(value ?? {});
  return Object.fromEntries(pairs.filter((pair) => pair.every((part) => typeof part === "string")));
}

/** The values go to the worker unchecked: it holds the schema, and reports what is invalid. */
export function readSetup(): WorkerSetup {
  const section = vscode.workspace.getConfiguration(SECTION);
  const values = Object.fromEntries(KEYS.map((key) => [key, section.get(key)]));
  // Objects come back as proxies, which cannot be sent to a thread.
  const settings = JSON.parse(JSON.stringify({ ...values, protected: protectedEntries() }));
  const folders = vscode.workspace.workspaceFolders?.filter(({ uri }) => uri.scheme === "file") ?? [];
  return {
    configuration: { settings, discover: true, withHosts: true, agentVariables: agentVariables() },
    workspaceFolders: folders.map(({ uri }) => uri.fsPath),
  };
}

/** What the user has set, by full key. Nothing of a workspace is among it. */
export function userSettings(): Record<string, unknown> {
  const section = vscode.workspace.getConfiguration(SECTION);
  const values = KEYS.map((key) => [`${SECTION}.${key}`, section.inspect(key)?.globalValue]);
  return JSON.parse(JSON.stringify(Object.fromEntries(values)));
}

/** Writes where the setting now takes effect: in the workspace if it is set there, else for the user. */
export async function changeSetting<Key extends keyof Settings>(key: Key, value: Settings[Key]): Promise<void> {
  const section = vscode.workspace.getConfiguration(SECTION);
  const isSetInWorkspace = section.inspect(key)?.workspaceValue !== undefined;
  await section.update(
    key,
    value,
    isSetInWorkspace ? vscode.ConfigurationTarget.Workspace : vscode.ConfigurationTarget.Global,
  );
}

/** In a remote window, settings of machine scope are on the Remote tab only. */
export async function openFolderSettings(): Promise<void> {
  const ids = KEYS.filter((key) => /dirs$/i.test(key)).map((key) => `${SECTION}.${key}`);
  const command = vscode.env.remoteName ? "workbench.action.openRemoteSettings" : "workbench.action.openSettings";
  await vscode.commands.executeCommand(command, { query: `@id:${ids.join(",")}` });
}
