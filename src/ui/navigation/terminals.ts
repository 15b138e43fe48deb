import { setTimeout as delay } from "node:timers/promises";
import * as vscode from "vscode";
import type { PlacedSession, TmuxPane } from "../../model/places";
import { errorMessage } from "../../model/problem";
import { byRelevance } from "../../model/relevance";
import { SECOND } from "../../model/time";
import { Coalescer } from "../../system/coalescer";
import type { Backend } from "../backend";

/** A terminal that never starts never gets a process id. */
const PID_WAIT_MS = SECOND;
/** Nothing tells us when the user changes panes in tmux. */
const PANE_CHECK_MS = 2 * SECOND;

export interface SessionTerminal {
  terminal: vscode.Terminal;
  pane: TmuxPane | null;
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
    const paneTimer = setInterval(() => vscode.window.state.focused && this.#isInTmux() && match(), PANE_CHECK_MS);
    const notePid = (terminal: vscode.Terminal) =>
      terminal.processId.then((pid) => {
        if (pid) this.#pids.set(terminal, pid);
        match();
      });
    for (const terminal of vscode.window.terminals) void notePid(terminal);
    this.#owned = vscode.Disposable.from(
      this.#changed,
      new vscode.Disposable(() => clearInterval(paneTimer)),
      vscode.window.onDidOpenTerminal(notePid),
      vscode.window.onDidCloseTerminal(match),
      // The command may be `tmux attach`, which takes a moment to connect.
      vscode.window.onDidStartTerminalShellExecution(() => delay(SECOND).then(match)),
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
  async find(key: string): Promise<SessionTerminal | undefined> {
    const starting = vscode.window.terminals.filter((terminal) => !this.#pids.has(terminal));
    if (starting.length > 0)
      await Promise.race([Promise.all(starting.map(({ processId }) => processId)), delay(PID_WAIT_MS)]);
    await this.match();
    return this.placeOf(key);
  }

  /** The session in the active terminal, or in its active tmux pane. A job that an agent starts there does not displace it. */
  get activeKey(): string | undefined {
    const { activeTerminal } = vscode.window;
    const sessions = [...this.#places].flatMap(
      ([key, { terminal, pane }]) =>
        (terminal === activeTerminal && (pane?.isShown ?? true) && this.backend.store.sessions.get(key)) || [],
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
    const isActiveTab = tab?.input instanceof vscode.TabInputTerminal && tab.label === this.placeOf(key)?.terminal.name;
    return vscode.window.state.focused && isActiveTab && this.activeKey === key;
  }

  /** Resolves after a match that began after this call. */
  match(): Promise<void> {
    return this.#matching.run();
  }

  async #matchNow(): Promise<void> {
    const byPid = new Map(
      vscode.window.terminals.flatMap((terminal) =>
        [this.#pids.get(terminal) ?? []].flat().map((pid) => [pid, terminal] as const),
      ),
    );
    const found = byPid.size > 0 ? await this.backend.calls.findTerminals([...byPid.keys()]) : [];
    this.#places = new Map();
    for (const [key, { terminalPid, pane }] of found) {
      const terminal = byPid.get(terminalPid);
      if (terminal) this.#places.set(key, { terminal, pane });
    }
    this.#changed.fire();
  }

  #isInTmux(): boolean {
    return [...this.#places.values()].some(({ terminal, pane }) => pane && terminal === vscode.window.activeTerminal);
  }

  dispose(): void {
    this.#owned.dispose();
  }
}
