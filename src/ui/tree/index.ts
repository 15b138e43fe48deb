import * as vscode from "vscode";
import { needYou } from "../../model/words";
import type { Pin } from "../pin";
import { Redraw } from "../redraw";
import { changesAttention, type Store } from "../store";
import { outlineOf } from "./outline";
import { decorations, RowProvider } from "./provider";

export const VIEW_ID = "contextRing.sessions";
const REDRAW_MS = 250;

export class SessionsTree implements vscode.Disposable {
  readonly #provider = new RowProvider();
  readonly #view = vscode.window.createTreeView(VIEW_ID, { treeDataProvider: this.#provider });
  readonly #owned: vscode.Disposable;
  readonly #contextKeys = new Map<string, boolean>();

  constructor(
    private readonly store: Store,
    private readonly pin: Pin,
  ) {
    const redraw = new Redraw(() => this.#draw(), REDRAW_MS);
    this.#owned = vscode.Disposable.from(
      this.#view,
      this.#provider,
      redraw,
      vscode.window.registerFileDecorationProvider(decorations),
      store.onDidChange((changes) => (changes.some(changesAttention) ? redraw.hurry() : redraw.request())),
      pin.onDidChange(redraw.request),
    );
    redraw.request();
  }

  #draw(): void {
    const { rows, message, needingUser, canResumeAll } = outlineOf(this.store, {
      pinnedKey: this.pin.key,
      now: Date.now(),
    });
    const scan = this.store.status?.scan;
    const view = this.#view;
    this.#provider.show(rows);
    view.badge = needingUser > 0 ? { value: needingUser, tooltip: needYou(needingUser) } : undefined;
    this.#setContext("hasUnseen", needingUser > 0);
    this.#setContext("canResumeAll", canResumeAll);
    const description = scan && scan.total > 0 ? `reading ${scan.done} of ${scan.total}` : "";
    if (description !== view.description) view.description = description;
    if ((message ?? "") !== view.message) view.message = message ?? "";
  }

  #setContext(name: string, value: boolean): void {
    if (value !== this.#contextKeys.get(name))
      void vscode.commands.executeCommand("setContext", `contextRing.${name}`, value);
    this.#contextKeys.set(name, value);
  }

  dispose(): void {
    this.#owned.dispose();
  }
}
