import fs from "node:fs/promises";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import * as vscode from "vscode";
import { NOWHERE, type ShownElsewhere, type Sighting } from "../../model/places";
import { errorMessage } from "../../model/problem";
import { byRelevance, cutOffTogether, needsUser } from "../../model/relevance";
import type { Session } from "../../model/session";
import { truncate } from "../../model/text";
import { SECOND } from "../../model/time";
import { titleOf } from "../../model/words";
import type { Backend } from "../backend";
import { untilWindowAnswers } from "../connection";
import { asIconText, asNotification } from "../escape";
import { markSeen } from "../seen";
import { canResume, mayBeRunning } from "../session-actions";
import type { Resumer } from "./resumer";
import { Round } from "./round";
import type { SessionTerminal, Terminals } from "./terminals";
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
  #awaitingFocus: vscode.Disposable | undefined;

  constructor(
    private readonly backend: Backend,
    private readonly terminals: Terminals,
    private readonly resumer: Resumer,
  ) {}

  async show(key: string): Promise<void> {
    const session = this.backend.store.sessions.get(key);
    if (!session) return;
    if (session.host !== null) return vscode.commands.executeCommand("contextRing._jumpOnHost", key);
    let sighting = await this.#sight(key);
    if (await this.#showHere(session, sighting)) return;
    if (session.attach) return void (await this.resumer.open(session, session.attach));
    if (session.live || sighting.hasProcess) {
      if (await this.#showElsewhere(session)) return;
      await delay(Math.max(0, this.#startedAt + RESTORING_MS - performance.now()));
      sighting = await this.#sight(key);
      if (await this.#showHere(session, sighting)) return;
    } else if (needsUser(session) && session.transcript) {
      return vscode.commands.executeCommand("contextRing.showSession", key);
    }
    this.#explain(session, sighting).catch((error) => this.#report(error));
  }

  /** Goes to the session instead, if some window has resumed it already. */
  async resume(session: Session): Promise<void> {
    if (!session.resume) throw new Error("This session cannot be resumed from here.");
    if (mayBeRunning(session)) return this.show(session.key);
    if (session.host !== null) return vscode.commands.executeCommand("contextRing._resumeOnHost", session.key);
    if (await this.resumer.open(session, session.resume)) return markSeen(session.key);
    // On a double click, the first click's terminal is still starting.
    await delay(SECOND);
    await this.show(session.key);
  }

  /** One session that cannot be resumed does not hold back the others. */
  async resumeAll(): Promise<void> {
    const sessions = cutOffTogether([...this.backend.store.sessions.values()]);
    if (sessions.length === 0) void vscode.window.showInformationMessage("No session was cut off.");
    for (const session of sessions.sort(byRelevance).reverse())
      await this.resume(session).catch((error) => this.#report(`“${titleOf(session)}”: ${errorMessage(error)}`));
  }

  async showForOtherWindow(key: string): Promise<ShownElsewhere | undefined> {
    const askedAt = performance.now();
    await untilWindowAnswers();
    const session = this.backend.store.sessions.get(key);
    const sighting = await this.#sight(key);
    const isStillWanted = performance.now() - askedAt < 2 * SECOND;
    if (!session || !isStillWanted || !(await this.#showHere(session, sighting))) return undefined;
    const canRaise =
      vscode.env.uiKind === vscode.UIKind.Desktop && (await vscode.commands.getCommands()).includes(FOCUS_WINDOW);
    if (canRaise) await vscode.commands.executeCommand(FOCUS_WINDOW);
    return { windowName: vscode.workspace.name ?? "with no folder", isRaised: canRaise };
  }

  /** For a feature that has itself taken the user to a session. */
  noteShown(key: string): void {
    this.#shown.fire(key);
    this.#markSeenOnceFocused(key);
  }

  /** Goes round the sessions that need the user, the most urgent first. */
  async showNextWaiting(): Promise<void> {
    const needing = [...this.backend.store.sessions.values()].filter(needsUser).sort(byRelevance);
    const next = this.#round.next(needing);
    if (next) await this.show(next.key);
    else vscode.window.setStatusBarMessage("No session needs you", 3 * SECOND);
  }

  /** Looks again unless the place is certain: no event tells that tmux was detached, or that a guess no longer holds. */
  async #sight(key: string): Promise<Sighting<SessionTerminal>> {
    const place = this.terminals.placeOf(key);
    return place && !place.pane && !place.isGuess ? { ...NOWHERE, hasProcess: true, place } : this.terminals.sight(key);
  }

  async #showHere(session: Session, { place }: Sighting<SessionTerminal>): Promise<boolean> {
    const { key, tab, live } = session;
    if (place) await this.#showTerminal(place);
    else if (tab && live && vscode.extensions.getExtension(tab.extension) && (await isInFirstFolder(session))) {
      const { extension: authority, ...link } = tab;
      await vscode.commands.executeCommand(
        "vscode.open",
        vscode.Uri.from({ scheme: vscode.env.uriScheme, authority, ...link }),
      );
    } else return false;
    this.#shown.fire(key);
    // A window that was asked by another may stay out of sight. It marks nothing until it has the focus.
    if (!place?.isGuess && !place?.isSuspended) this.#markSeenOnceFocused(key);
    return true;
  }

  async #showTerminal({ terminal, pane }: SessionTerminal): Promise<void> {
    terminal.show();
    if (pane) await this.backend.calls.showPane(pane).then(() => this.terminals.match());
  }

  #markSeenOnceFocused(key: string): void {
    this.#awaitingFocus?.dispose();
    const need = this.backend.store.sessions.get(key)?.attention?.since;
    const mark = ({ focused }: vscode.WindowState) => {
      if (!focused) return;
      this.#awaitingFocus?.dispose();
      if (this.backend.store.sessions.get(key)?.attention?.since === need)
        this.backend.inBackground(() => markSeen(key));
    };
    this.#awaitingFocus = vscode.window.onDidChangeWindowState(mark);
    mark(vscode.window.state);
  }

  async #showElsewhere(session: Session): Promise<boolean> {
    const shown = await this.backend.calls.showInOtherWindow(session.key);
    if (!shown) return false;
    this.#shown.fire(session.key);
    const text = `“${truncate(titleOf(session), 60)}” is in the window ${shown.windowName}, which has switched to it.`;
    // A window that asks for the focus does not always get it.
    if (!shown.isRaised || vscode.window.state.focused) void vscode.window.showInformationMessage(asNotification(text));
    return true;
  }

  async #explain(session: Session, sighting: Sighting<SessionTerminal>): Promise<void> {
    const { hasProcess, candidates, tmuxAttach } = sighting;
    const offers = new Map<string, () => unknown>();
    if (tmuxAttach) offers.set("Attach", () => this.resumer.open(session, tmuxAttach));
    if (candidates.length > 0) offers.set("Choose a terminal", () => this.#chooseTerminal(session, candidates));
    if (canResume(session) && !hasProcess) offers.set("Resume", () => this.resume(session));
    if (session.transcript)
      offers.set("Show session", () => vscode.commands.executeCommand("contextRing.showSession", session.key));
    const text = asNotification(whereabouts(session, sighting));
    const answer = await vscode.window.showInformationMessage(text, ...offers.keys());
    if (answer) await offers.get(answer)?.();
  }

  async #chooseTerminal(session: Session, candidates: SessionTerminal[]): Promise<void> {
    const items = candidates.map((place) => ({
      label: asIconText(place.terminal.name),
      description: `terminal ${vscode.window.terminals.indexOf(place.terminal) + 1}${place.pane ? `, tmux pane ${place.pane.id}` : ""}`,
      place,
    }));
    const chosen = await vscode.window.showQuickPick(items, {
      title: `Which terminal has “${truncate(titleOf(session), 60)}”?`,
      // Terminals often share a name, so each is shown as the user moves over it.
      onDidSelectItem: (item: (typeof items)[number]) => item.place.terminal.show(true),
    });
    if (chosen) await this.#showTerminal(chosen.place);
  }

  #report(error: unknown): void {
    this.backend.log.error(errorMessage(error));
    void vscode.window.showErrorMessage(asNotification(errorMessage(error)));
  }

  dispose(): void {
    this.#shown.dispose();
    this.#awaitingFocus?.dispose();
  }
}
