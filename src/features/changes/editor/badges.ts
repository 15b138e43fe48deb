import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { oneLine, truncate } from "../../../model/text";
import { SECOND } from "../../../model/time";
import { titleOf } from "../../../model/words";
import type { Backend } from "../../../ui/backend";
import { Redraw } from "../../../ui/redraw";
import type { ChangesCalls } from "../types";

/** Marks the files that live sessions have changed, in the Explorer and on tabs. */
export class Badges implements vscode.FileDecorationProvider, vscode.Disposable {
  readonly #changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeFileDecorations = this.#changed.event;
  readonly #redraw = new Redraw(() => this.backend.inBackground(() => this.#update()), SECOND);
  readonly #owned: vscode.Disposable;
  /** By real path, the sessions' names. */
  #authors = new Map<string, string[]>();
  #fileNames = new Set<string>();

  constructor(private readonly backend: Backend) {
    this.#owned = vscode.Disposable.from(
      this.#changed,
      this.#redraw,
      backend.store.onDidChange(this.#redraw.request),
      vscode.window.registerFileDecorationProvider(this),
    );
  }

  async provideFileDecoration({ scheme, fsPath }: vscode.Uri): Promise<vscode.FileDecoration | undefined> {
    if (scheme !== "file" || !this.#fileNames.has(path.basename(fsPath).toLowerCase())) return undefined;
    const authors =
      this.#authors.get(fsPath) ?? this.#authors.get(await this.backend.callsOf<ChangesCalls>().realPathOf(fsPath));
    if (!authors) return undefined;
    const tooltip = `Changed by ${authors.join(" and ")}`;
    return authors.length > 1
      ? { badge: "◉", tooltip, color: new vscode.ThemeColor("list.warningForeground") }
      : { badge: "◎", tooltip };
  }

  dispose(): void {
    this.#owned.dispose();
  }

  async #update(): Promise<void> {
    const { store } = this.backend;
    const keys = store.status?.settings["changes.badges"]
      ? await this.backend.callsOf<ChangesCalls>().changedByLive()
      : [];
    const nameOf = (key: string) => {
      const session = store.sessions.get(key);
      return session ? `${session.agentName} “${truncate(oneLine(titleOf(session)), 60)}”` : "a session";
    };
    const authors = new Map([...keys].map(([file, own]) => [file, own.map(nameOf)]));
    if (isDeepStrictEqual(authors, this.#authors)) return;
    this.#authors = authors;
    this.#fileNames = new Set([...authors.keys()].map((file) => path.basename(file).toLowerCase()));
    this.#changed.fire(undefined);
  }
}
