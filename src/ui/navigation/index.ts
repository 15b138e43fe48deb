import fs from "node:fs/promises";
import path from "node:path";
import * as vscode from "vscode";
import { byRelevance } from "../../model/relevance";
import type { Session } from "../../model/session";
import { SECOND } from "../../model/time";
import { asNotification } from "../escape";
import { canResume } from "../session-actions";
import type { Store } from "../store";
import type { Resumer } from "./resumer";
import type { Terminals } from "./terminals";
import { whereabouts } from "./whereabouts";

/** The Claude Code extension finds only the sessions of exactly this folder, and starts a new one for any other id. */
async function isInFirstFolder({ cwd }: Session): Promise<boolean> {
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
  if (folder === undefined || cwd === null) return false;
  const names = [folder, await fs.realpath(folder).catch(() => folder)];
  return names.some((name) => path.relative(name.normalize(), cwd.normalize()) === "");
}

/** Takes the user to a session. */
export class Navigation {
  #lastWaitingKey: string | undefined;

  constructor(
    private readonly store: Store,
    private readonly terminals: Terminals,
    private readonly resumer: Resumer,
  ) {}

  async show(key: string): Promise<void> {
    const session = this.store.sessions.get(key);
    const terminal = this.terminals.of(key) ?? (await this.resumer.terminalOf(key));
    if (!session) return;
    if (terminal) return terminal.show();

    const { tab } = session;
    if (tab && session.live && vscode.extensions.getExtension(tab.extension) && (await isInFirstFolder(session))) {
      const link = vscode.Uri.from({
        scheme: vscode.env.uriScheme,
        authority: tab.extension,
        path: tab.path,
        query: tab.query,
      });
      return void (await vscode.commands.executeCommand("vscode.open", link));
    }
    void this.#explain(session);
  }

  async #explain(session: Session): Promise<void> {
    const offers = new Map<string, string>();
    if (canResume(session)) offers.set("Resume", "contextRing.resume");
    if (session.transcript) offers.set("Show timeline", "contextRing.showTimeline");
    const answer = await vscode.window.showInformationMessage(asNotification(whereabouts(session)), ...offers.keys());
    const command = answer && offers.get(answer);
    if (command) await vscode.commands.executeCommand(command, session.key);
  }

  /** Goes round them, the longest waiting first. */
  async showNextWaiting(): Promise<void> {
    const waiting = [...this.store.sessions.values()]
      .filter(({ activity }) => activity === "waiting")
      .sort(byRelevance)
      .reverse();
    const next = waiting[(waiting.findIndex(({ key }) => key === this.#lastWaitingKey) + 1) % waiting.length];
    this.#lastWaitingKey = next?.key;
    if (next) await this.show(next.key);
    else vscode.window.setStatusBarMessage("No session is waiting", 3 * SECOND);
  }
}
