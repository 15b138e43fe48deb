import * as vscode from "vscode";
import { contributes } from "../../package.json";
import type { Settings } from "../model/settings";
import type { WorkerSetup } from "../worker/protocol";

const SECTION = "contextRing";
/** The official Claude Code extension gives these to the agents it starts. */
const AGENT_VARIABLES = "claudeCode.environmentVariables";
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
  // Objects come back as proxies, which cannot be sent to a thread.
  const settings = JSON.parse(JSON.stringify(Object.fromEntries(KEYS.map((key) => [key, section.get(key)]))));
  const folders = vscode.workspace.workspaceFolders?.filter(({ uri }) => uri.scheme === "file") ?? [];
  return {
    configuration: { settings, discover: true, agentVariables: agentVariables() },
    workspaceFolders: folders.map(({ uri }) => uri.fsPath),
  };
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

export function protectedNames(): string[] {
  const value = vscode.workspace.getConfiguration(SECTION).get<unknown>("protected");
  if (Array.isArray(value) && value.every((entry) => typeof entry === "string")) return value;
  throw new Error(`The setting ${SECTION}.protected is not a list of names. Correct it first.`);
}
