import { setTimeout as delay } from "node:timers/promises";
import * as vscode from "vscode";
import type { PlacedSession, Sighting, TerminalPlace } from "../../model/places";
import { errorMessage } from "../../model/problem";
import { byRelevance } from "../../model/relevance";
import { SECOND } from "../../model/time";
import { Coalescer } from "../../system/coalescer";
import type { Backend } from "../backend";

/** A terminal that never starts never gets a process id. */
const PID_WAIT_MS = SECOND;
/** Nothing tells us when the user changes panes in tmux, or brings a suspended agent back. */
const RECHECK_MS = 2 * SECOND;

export interface SessionTerminal extends TerminalPlace {
  terminal: vscode.Terminal;
}

const processesOf = (session: PlacedSession | undefined) => (session?.live ? String(session.pids) : undefined);

/** Which of this window's terminals each live session runs in. */
export class Terminals implements vscode.Disposable {
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.#changed.event;
  readonly #owned: vscode.Disposable;
  readonly #pids = new WeakMap<vscode.Terminal, number>();
  readonly #matching: Coalescer;
  #places = new Map<string, SessionTerminal>();

  constructor(private readonly backend: Backend) {
    this.#matching = new Coalescer(
      () => this.#matchNow(),
      (error) => backend.log.error(errorMessage(error)),
    );
    const match = () => backend.inBackground(() => this.match());
    const timer = setInterval(() => vscode.window.state.focused && this.#mayChangeUnseen() && match(), RECHECK_MS);
    // A tmux client takes a moment to connect.
    const matchSoon = () => delay(SECOND).then(match);
    const notePid = (terminal: vscode.Terminal) =>
      terminal.processId.then((pid) => {
        if (pid) this.#pids.set(terminal, pid);
        match();
        void matchSoon();
      });
    for (const terminal of vscode.window.terminals) void notePid(terminal);
    this.#owned = vscode.Disposable.from(
      this.#changed,
      new vscode.Disposable(() => clearInterval(timer)),
      vscode.window.onDidOpenTerminal(notePid),
      vscode.window.onDidCloseTerminal(match),
      vscode.window.onDidStartTerminalShellExecution(matchSoon),
      vscode.window.onDidChangeActiveTerminal(() => this.#changed.fire()),
      backend.store.onDidChange((changes) => {
        if (changes.some(({ before, after }) => processesOf(before) !== processesOf(after))) match();
      }),
    );
  }

  /** As of the last match. */
  placeOf(key: string): SessionTerminal | undefined {
    return this.#places.get(key);
  }

  /** Looks again, and first waits for the terminals that are still starting or being restored. */
  async sight(key: string): Promise<Sighting<SessionTerminal>> {
    const starting = vscode.window.terminals.filter((terminal) => !this.#pids.has(terminal));
    if (starting.length > 0)
      await Promise.race([Promise.all(starting.map(({ processId }) => processId)), delay(PID_WAIT_MS)]);
    const sighting = await this.backend.calls.sight(key, this.#terminalPids());
    const [place] = sighting.place ? this.#withTerminal(sighting.place) : [];
    return { ...sighting, place, candidates: sighting.candidates.flatMap((place) => this.#withTerminal(place)) };
  }

  /** The session in the active terminal, or in its active tmux pane. A job that an agent starts there does not displace it. */
  get activeKey(): string | undefined {
    const { activeTerminal } = vscode.window;
    const sessions = [...this.#places].flatMap(
      ([key, { terminal, pane, isSuspended }]) =>
        (terminal === activeTerminal &&
          (pane?.isShown ?? true) &&
          !isSuspended &&
          this.backend.store.sessions.get(key)) ||
        [],
    );
    return sessions.sort((a, b) => Number(a.surface === "job") - Number(b.surface === "job") || byRelevance(a, b))[0]
      ?.key;
  }

  /**
   * Whether the user is known to be looking at the session. That can be known only of a terminal in the editor area:
   * one in the panel stays the active terminal while the panel is closed or shows something else.
   */
  isInFront(key: string): boolean {
    const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
    const place = this.placeOf(key);
    const isActiveTab = tab?.input instanceof vscode.TabInputTerminal && tab.label === place?.terminal.name;
    return vscode.window.state.focused && isActiveTab && !place.isGuess && this.activeKey === key;
  }

  /** Resolves after a match that began after this call. */
  match(): Promise<void> {
    return this.#matching.run();
  }

  async #matchNow(): Promise<void> {
    const pids = this.#terminalPids();
    const found = pids.length > 0 ? await this.backend.calls.findTerminals(pids) : [];
    this.#places = new Map(
      [...found].flatMap(([key, place]) => this.#withTerminal(place).map((placed) => [key, placed] as const)),
    );
    this.#changed.fire();
  }

  #terminalPids(): number[] {
    return vscode.window.terminals.flatMap((terminal) => this.#pids.get(terminal) ?? []);
  }

  /** Empty if the terminal has closed meanwhile. */
  #withTerminal(place: TerminalPlace): SessionTerminal[] {
    const terminal = vscode.window.terminals.find((terminal) => this.#pids.get(terminal) === place.terminalPid);
    return terminal ? [{ ...place, terminal }] : [];
  }

  /** Whether the active terminal can come to show another session, with no event to say so. */
  #mayChangeUnseen(): boolean {
    const places = [...this.#places.values()].filter(({ terminal }) => terminal === vscode.window.activeTerminal);
    return places.length > 1 || places.some(({ pane, isSuspended }) => pane || isSuspended);
  }

  dispose(): void {
    this.#owned.dispose();
  }
}
