import * as vscode from "vscode";
import { hasOwnProcess } from "../model/places";
import type { Store } from "./store";

const STORAGE_KEY = "pinnedSession";

/** The session that the ring shows whatever else happens. Each workspace remembers its own. */
export class Pin implements vscode.Disposable {
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.#changed.event;

  constructor(private readonly storage: vscode.Memento) {
    this.#announce();
  }

  get key(): string | undefined {
    return this.storage.get(STORAGE_KEY);
  }

  async set(key: string | undefined): Promise<void> {
    await this.storage.update(STORAGE_KEY, key);
    this.#announce();
  }

  /** Moves the pin when the pinned session's process goes on to another session, as it does on `/clear`. */
  followProcess(store: Store): vscode.Disposable {
    let last: { key: string; pids: number[] } | undefined;
    return store.onDidChange((changes) => {
      for (const { before } of changes) if (before && before.key === this.key && hasOwnProcess(before)) last = before;
      const { key, pids = [] } = last ?? {};
      if (key === undefined || key !== this.key || store.sessions.get(key)?.live) return;
      // The new session may have been listed before the old one's end was.
      const hasJustEnded = changes.some(({ before }) => before?.key === key);
      const next = (hasJustEnded ? [...store.sessions.values()] : changes.flatMap(({ after }) => after ?? [])).find(
        (session) => hasOwnProcess(session) && session.pids.some((pid) => pids.includes(pid)),
      );
      if (next) void this.set(next.key);
    });
  }

  #announce(): void {
    void vscode.commands.executeCommand("setContext", "contextRing.pinned", this.key !== undefined);
    this.#changed.fire();
  }

  dispose(): void {
    this.#changed.dispose();
  }
}
