import { setTimeout as delay } from "node:timers/promises";
import * as vscode from "vscode";
import type { PlacedSession } from "../../../model/places";
import { errorMessage } from "../../../model/problem";
import { parseTime } from "../../../model/time";
import type { Backend } from "../../../ui/backend";
import { untilWindowAnswers } from "../../../ui/connection";
import { asNotification, commandLink } from "../../../ui/escape";
import { showLastingNotice } from "../../../ui/lasting-notice";
import type { Navigation } from "../../../ui/navigation";
import type { Terminals } from "../../../ui/navigation/terminals";
import { followProtection, isProtectedNow } from "../../../ui/protection";
import { changeSetting } from "../../../ui/settings";
import type { Store } from "../../../ui/store";
import { claimDelayMs, type Notice, noticesFor } from "../notices";
import type { AttentionCalls } from "../types";

/** The notices that stay for as long as their session needs the user. */
const LASTING = ["notify.waiting", "notify.failed", "notify.limit"] as const;

const HANDOFF = { title: "Copy hand-off", command: "copyHandoff" };
/** What a notice offers beside going to its session. */
const OFFERS: Partial<Record<Notice["setting"], { title: string; command: string }>> = {
  "notify.stalled": { title: "Protect", command: "protect" },
  "notify.finished": { title: "Show changes", command: "showChanges" },
  "notify.overlap": { title: "Show both diffs", command: "showOverlap" },
  "notify.compaction": HANDOFF,
  "notify.planUsage": HANDOFF,
  "notify.limit": HANDOFF,
};

export const isLasting = (setting: unknown): setting is (typeof LASTING)[number] =>
  LASTING.some((name) => name === setting);

/** Shows each notice in one window. */
export class Notices implements vscode.Disposable {
  readonly #startedAt = Date.now();
  readonly #workingSince = new Map<string, number | null>();
  readonly #subjectsShown = new Set<string>();
  readonly #store: Store;
  readonly #owned: vscode.Disposable;
  readonly #warnOfSettings = (error: unknown) =>
    this.backend.log.warn(`The list of protected sessions could not be read again: ${errorMessage(error)}`);

  constructor(
    private readonly backend: Backend,
    private readonly terminals: Terminals,
    private readonly navigation: Navigation,
  ) {
    this.#store = backend.store;
    this.#owned = vscode.Disposable.from(
      backend.store.onDidChange((changes) => {
        for (const { before, after } of changes) this.#onChange(before, after);
      }),
      followProtection(() => backend.store.sessions.values(), this.#warnOfSettings),
    );
  }

  #onChange(before: PlacedSession | undefined, after: PlacedSession | undefined): void {
    const key = (after ?? before)?.key ?? "";
    const [settings, workingSince] = [this.#store.status?.settings, this.#workingSince.get(key) ?? null];
    if (after?.activity !== "working") this.#workingSince.delete(key);
    else if (workingSince === null) this.#workingSince.set(key, parseTime(after.activitySince));
    if (!after || !settings) return;
    for (const notice of noticesFor(before, after, {
      settings,
      startedAt: this.#startedAt,
      workingSince,
      now: Date.now(),
    }))
      this.backend.inBackground(() => this.#raise(notice, after));
  }

  async #raise(notice: Notice, session: PlacedSession): Promise<void> {
    const { key } = session;
    const { episode, setting, textFor } = notice;
    const hasTerminal = this.terminals.placeOf(key) !== undefined;
    await delay(
      claimDelayMs({ isFocused: vscode.window.state.focused, hasTerminal, hasWorkspace: session.inWorkspace }),
    );
    await untilWindowAnswers();
    if (setting === "notify.stalled" && (await isProtectedNow(session).catch(this.#warnOfSettings))) return;
    // What a session wants can reach the disk a moment after the news that it waits.
    const text = this.#currentText(key, textFor);
    if (text === undefined || !(await this.backend.callsOf<AttentionCalls>().markNoticeShown(episode))) return;
    // Marked all the same, so that no other window raises it. A terminal shows neither a stall nor an overlap.
    if (setting !== "notify.stalled" && setting !== "notify.overlap" && this.terminals.isInFront(key)) return;
    if (isLasting(setting)) return this.#showLasting(notice, session);

    const offer = OFFERS[setting];
    const actions = ["Show", ...(offer ? [offer.title] : []), "Turn off"];
    const answer = await vscode.window.showInformationMessage(asNotification(text), ...actions);
    if (answer === "Show") await this.navigation.show(key);
    if (offer && answer === offer.title) await vscode.commands.executeCommand(`contextRing.${offer.command}`, key);
    if (answer === "Turn off") await changeSetting(setting, false);
  }

  #currentText(key: string, textFor: Notice["textFor"]): string | undefined {
    const session = this.#store.sessions.get(key);
    return session && textFor(session, Date.now());
  }

  async #showLasting({ episode, setting, textFor }: Notice, { key, surface, cwd }: PlacedSession): Promise<void> {
    // A script that starts many jobs would otherwise bury the window in notices of one cause.
    const subject = surface === "job" && setting !== "notify.waiting" ? `${setting} in ${cwd}` : episode;
    if (this.#subjectsShown.has(subject)) return;
    this.#subjectsShown.add(subject);
    const offer = OFFERS[setting];
    const links = [
      ...(offer ? [commandLink(offer.title, offer.command, key)] : []),
      commandLink(setting === "notify.waiting" ? "Dismiss" : "Mark as seen", "markSeen", key),
      commandLink("Turn off", "_turnOffNotices", setting),
    ];
    let isVisited = false;
    const changed = new vscode.EventEmitter<void>();
    const listeners = vscode.Disposable.from(
      changed,
      this.#store.onDidChange(() => changed.fire()),
      this.navigation.onDidShow((shown) => {
        isVisited ||= shown === key;
        changed.fire();
      }),
    );
    const text = () =>
      isVisited || !this.#store.status?.settings[setting] ? undefined : this.#currentText(key, textFor);
    const isPressed = await showLastingNotice({ text, onDidChange: changed.event, links, button: "Show" });
    listeners.dispose();
    this.#subjectsShown.delete(subject);
    if (isPressed) await vscode.commands.executeCommand("contextRing.jump", key);
  }

  dispose(): void {
    this.#owned.dispose();
  }
}
