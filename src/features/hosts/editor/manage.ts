// "Add host" and "Remove host". Both only edit the user's own settings, which the worker then follows.
import os from "node:os";
import * as vscode from "vscode";
import { HOST_NAME } from "../../../model/hosts";
import type { HostSetting } from "../../../model/settings";
import type { Backend } from "../../../ui/backend";
import { asIconText, asNotification } from "../../../ui/escape";
import { readSetup } from "../../../ui/settings";
import { COPIES_FOLDER, type HostsCalls } from "../types";
import { sshHostNames, wordsOf } from "./ssh-config";

const section = () => vscode.workspace.getConfiguration("contextRing");
const savedHosts = (): Record<string, unknown> => ({ ...section().get("hosts") });
const saveHosts = (hosts: object) => section().update("hosts", hosts, vscode.ConfigurationTarget.Global);

async function askForDestination(): Promise<HostSetting | undefined> {
  const typed = await vscode.window.showInputBox({
    title: "Add host",
    prompt: "What you would type after ssh. Ports, keys and jumps go in your SSH config.",
    placeHolder: "dev@box",
    validateInput: (text) =>
      /^\s*(ssh\s+)?[^\s-]\S*\s*$/.test(text) ? undefined : "Give one destination, such as dev@box.",
  });
  return typed ? { ssh: wordsOf(typed).at(-1) ?? "" } : undefined;
}

async function askForCommand(): Promise<HostSetting | undefined> {
  const typed = await vscode.window.showInputBox({
    title: "Add host",
    prompt: "A command that runs a program on the host and passes its input on. Context Ring appends sh.",
    placeHolder: "docker exec -i box, wsl -d Ubuntu -e, kubectl exec -i pod --",
    validateInput: (text) =>
      /\s-(it|ti)(\s|$)/.test(text) ? "Use -i without -t: a link needs no terminal." : undefined,
  });
  const words = wordsOf(typed ?? "");
  const [program, ...args] = /^(ba)?sh$/.test(words.at(-1) ?? "") ? words.slice(0, -1) : words;
  return program ? { command: [program, ...args] } : undefined;
}

async function chooseHost(): Promise<HostSetting | undefined> {
  const added = new Set(Object.values(savedHosts()).map((host) => Object(host).ssh));
  const configured = (await sshHostNames(os.homedir())).filter((ssh) => !added.has(ssh));
  const items = [
    ...configured.map((ssh) => ({ label: asIconText(ssh), description: "SSH config", choose: async () => ({ ssh }) })),
    { label: "Another SSH host…", description: "dev@box", choose: askForDestination },
    { label: "A command…", description: "docker exec -i, wsl, kubectl exec -i", choose: askForCommand },
  ];
  return (await vscode.window.showQuickPick(items, { title: "Add host" }))?.choose();
}

async function nameFor(host: HostSetting): Promise<string | undefined> {
  const word = "ssh" in host ? host.ssh : host.command.findLast((each) => !each.startsWith("-"));
  const suggestion = word?.replace(/^.*[@/]/, "") ?? "";
  const complaintOf = (name: string) => {
    if (!HOST_NAME.test(name)) return "Use 2 to 63 letters, digits, dots or dashes.";
    return Object.hasOwn(savedHosts(), name) ? "A host has that name already." : undefined;
  };
  if ("ssh" in host && !complaintOf(suggestion)) return suggestion;
  const typed = await vscode.window.showInputBox({
    title: "Add host",
    prompt: "A short name, for its rows and its usage.",
    value: suggestion,
    validateInput: (text) => complaintOf(text.trim()),
  });
  return typed?.trim();
}

export async function addHost(backend: Backend): Promise<void> {
  const host = await chooseHost();
  const name = host && (await nameFor(host));
  if (!host || !name) return;
  const command = "ssh" in host ? `ssh ${host.ssh}` : host.command.join(" ");
  const detail = [
    `Through “${command}”, Context Ring copies its engine (3 MB) to ~/${COPIES_FOLDER} there, and runs it with that host's Node while a window is open.`,
    "The engine reads the agents' transcripts, and keeps an index and a usage history in its state folder there. It opens no port. “Remove host” deletes the copy.",
  ].join("\n\n");
  if (!(await vscode.window.showInformationMessage(`Add ${name}?`, { modal: true, detail }, "Add host"))) return;

  await saveHosts({ ...savedHosts(), [name]: host });
  await backend.calls.configure(readSetup());
  const failure = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title: `Connecting to ${name}` },
    () => backend.callsOf<HostsCalls>().tryHost(name),
  );
  if (failure) throw new Error(`${name} was added, but is not connected. ${failure}`);
  void vscode.window.showInformationMessage(`${name} is connected. Its sessions are in the Sessions view.`);
}

export async function removeHost(backend: Backend): Promise<void> {
  const names = Object.keys(savedHosts());
  if (names.length === 0) return void vscode.window.showInformationMessage("There is no host to remove.");
  const items = names.map((name) => ({ label: asIconText(name), name }));
  const { name } = (await vscode.window.showQuickPick(items, { title: "Remove which host?" })) ?? {};
  if (name === undefined) return;
  const isCopyGone = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title: `Removing ${name}` },
    () => backend.callsOf<HostsCalls>().removeCopyFrom(name),
  );
  const { [name]: _removed, ...others } = savedHosts();
  await saveHosts(others);
  const copy = isCopyGone
    ? "So is the engine's copy there."
    : `The engine's copy there could not be reached, so delete ~/${COPIES_FOLDER} yourself.`;
  void vscode.window.showInformationMessage(
    asNotification(`${name} is removed. ${copy} Its usage stays in your history.`),
  );
}
