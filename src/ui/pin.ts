import * as vscode from "vscode";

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

  #announce(): void {
    void vscode.commands.executeCommand("setContext", "contextRing.pinned", this.key !== undefined);
    this.#changed.fire();
  }

  dispose(): void {
    this.#changed.dispose();
  }
}
