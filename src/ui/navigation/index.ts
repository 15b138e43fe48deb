import fs from "node:fs/promises";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import * as vscode from "vscode";
import type { ShownElsewhere } from "../../model/places";
import { byRelevance, needsUser } from "../../model/relevance";
import type { Session } from "../../model/session";
import { truncate } from "../../model/text";
import { SECOND } from "../../model/time";
import { titleOf } from "../../model/words";
import type { Backend } from "../backend";
import { untilWindowAnswers } from "../connection";
import { asNotification } from "../escape";
import { markSeen } from "../seen";
import { canResume } from "../session-actions";
import type { Resumer } from "./resumer";
import { Round } from "./round";
import type { Terminals } from "./terminals";
import { whereabouts } from "./whereabouts";

/** The Claude Code extension finds only the sessions of exactly this folder, and starts a new one for any other id. */
async function isInFirstFolder({ cwd }: Session): Promise<boolean> {
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
  if (folder === undefined || cwd === null) return false;
  const names = [folder, await fs.realpath(folder).catch(() => folder)];
  return names.some((name) => path.relative(name.normalize(), cwd.normalize()) === "");
}

/** Only in newer desktop editors. */
const FOCUS_WINDOW = "workbench.action.focusWindow";
/** After a reload the editor takes this long to restore its terminals. */
const RESTORING_MS = 5 * SECOND;

/** Takes the user to a session. */
export class Navigation implements vscode.Disposable {
  readonly #shown = new vscode.EventEmitter<string>();
  /** Fires with the key of a session that the user has been taken to. */
  readonly onDidShow = this.#shown.event;
  readonly #startedAt = performance.now();
  readonly #round = new Round();

  constructor(
    private readonly backend: Backend,
    private readonly terminals: Terminals,
    private readonly resumer: Resumer,
  ) {}

  async show(key: string): Promise<void> {
    const session = this.backend.store.sessions.get(key);
    if (!session) return;
    const isShown =
      (await this.#showHere(session)) ||
      (await this.#showElsewhere(session)) ||
      (await this.#showOnceRestored(session));
    if (isShown) await this.#noteShown(key);
    else void this.#explain(session);
  }

  async showForOtherWindow(key: string): Promise<ShownElsewhere | undefined> {
    const askedAt = performance.now();
    await untilWindowAnswers();
    const session = this.backend.store.sessions.get(key);
    const isStillWanted = performance.now() - askedAt < 2 * SECOND;
    if (!session || !isStillWanted || !(await this.#showHere(session, false))) return undefined;
    this.#shown.fire(key);
    const canRaise =
      vscode.env.uiKind === vscode.UIKind.Desktop && (await vscode.commands.getCommands()).includes(FOCUS_WINDOW);
    if (canRaise) await vscode.commands.executeCommand(FOCUS_WINDOW);
    return { windowName: vscode.workspace.name ?? "with no folder", isRaised: canRaise };
  }

  /** Goes round the sessions that need the user, the most urgent first. */
  async showNextWaiting(): Promise<void> {
    const needing = [...this.backend.store.sessions.values()].filter(needsUser).sort(byRelevance);
    const next = this.#round.next(needing);
    if (next) await this.show(next.key);
    else vscode.window.setStatusBarMessage("No session needs you", 3 * SECOND);
  }

  async #showHere(session: Session, mayAttach = true): Promise<boolean> {
    const { key, tab, live } = session;
    const known = this.terminals.placeOf(key);
    // The user may have detached tmux or attached it elsewhere, and no event says so.
    const place = (known && !known.pane) || !live ? known : await this.terminals.find(key);
    const terminal = place?.terminal ?? (await this.resumer.terminalOf(key));
    if (terminal) {
      terminal.show();
      if (place?.pane) await this.backend.calls.showPane(place.pane).then(() => this.terminals.match());
    } else if (session.attach && mayAttach) await this.resumer.attach(session);
    else if (tab && live && vscode.extensions.getExtension(tab.extension) && (await isInFirstFolder(session))) {
      const { extension: authority, ...link } = tab;
      await vscode.commands.executeCommand(
        "vscode.open",
        vscode.Uri.from({ scheme: vscode.env.uriScheme, authority, ...link }),
      );
    } else return false;
    return true;
  }

  async #showElsewhere(session: Session): Promise<boolean> {
    const shown = session.live ? await this.backend.calls.showInOtherWindow(session.key) : undefined;
    if (!shown) return false;
    const text = `“${truncate(titleOf(session), 60)}” is in the window ${shown.windowName}, which has switched to it.`;
    // A window that asks for the focus does not always get it.
    if (!shown.isRaised || vscode.window.state.focused) void vscode.window.showInformationMessage(asNotification(text));
    return true;
  }

  async #showOnceRestored(session: Session): Promise<boolean> {
    const waitMs = this.#startedAt + RESTORING_MS - performance.now();
    if (waitMs > 0 && session.live) await delay(waitMs);
    // Asking the other windows has taken a while too.
    return session.live && this.#showHere(session);
  }

  async #noteShown(key: string): Promise<void> {
    this.#shown.fire(key);
    await markSeen(key);
  }

  async #explain(session: Session): Promise<void> {
    const offers = new Map<string, string>();
    if (canResume(session)) offers.set("Resume", "contextRing.resume");
    if (session.transcript) offers.set("Show session", "contextRing.showSession");
    const answer = await vscode.window.showInformationMessage(asNotification(whereabouts(session)), ...offers.keys());
    const command = answer && offers.get(answer);
    if (command) await vscode.commands.executeCommand(command, session.key);
  }

  dispose(): void {
    this.#shown.dispose();
  }
}
