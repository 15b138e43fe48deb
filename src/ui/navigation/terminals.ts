import * as vscode from "vscode";
import { byRelevance } from "../../model/relevance";
import type { Backend } from "../backend";

/** Which of this window's terminals each live session runs in, by process ancestry. */
export class Terminals implements vscode.Disposable {
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.#changed.event;
  readonly #owned: vscode.Disposable;
  #byKey = new Map<string, vscode.Terminal>();
  #matching = 0;

  constructor(private readonly backend: Backend) {
    const match = () => backend.inBackground(() => this.#match());
    this.#owned = vscode.Disposable.from(
      this.#changed,
      vscode.window.onDidOpenTerminal(match),
      vscode.window.onDidCloseTerminal(match),
      vscode.window.onDidChangeActiveTerminal(() => this.#changed.fire()),
      backend.store.onDidChange((changes) => {
        if (changes.some(({ before, after }) => String(before?.pids ?? "") !== String(after?.pids ?? ""))) match();
      }),
    );
  }

  of(key: string): vscode.Terminal | undefined {
    return this.#byKey.get(key);
  }

  /** The session in the active terminal. An agent can start jobs there too, and they do not displace it. */
  get activeKey(): string | undefined {
    const { activeTerminal } = vscode.window;
    const sessions = [...this.#byKey].flatMap(
      ([key, terminal]) => (terminal === activeTerminal && this.backend.store.sessions.get(key)) || [],
    );
    return sessions.sort((a, b) => Number(a.surface === "job") - Number(b.surface === "job") || byRelevance(a, b))[0]
      ?.key;
  }

  async #match(): Promise<void> {
    const attempt = ++this.#matching;
    const { terminals } = vscode.window;
    const running = [...this.backend.store.sessions.values()].filter(
      ({ pids, surface }) => pids.length > 0 && surface !== "background",
    );
    const processes = terminals.length > 0 ? running.flatMap(({ key, pids }) => pids.map((pid) => ({ key, pid }))) : [];
    const lineages = processes.length > 0 ? await this.backend.calls.lineages(processes.map(({ pid }) => pid)) : [];
    if (attempt !== this.#matching) return;

    const byKey = new Map<string, vscode.Terminal>();
    this.#byKey = byKey;
    // One by one: a terminal that never starts never gets a process id.
    for (const terminal of terminals) {
      void terminal.processId.then((shell) => {
        for (const [index, { key }] of processes.entries())
          if (shell && lineages[index]?.includes(shell)) byKey.set(key, terminal);
        this.#changed.fire();
      });
    }
    this.#changed.fire();
  }

  dispose(): void {
    this.#owned.dispose();
  }
}
