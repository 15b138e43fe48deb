import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import type { Terminals } from "../navigation/terminals";
import type { Pin } from "../pin";
import { Redraw } from "../redraw";
import { changesAttention, type Store } from "../store";
import { type RingView, ringView, TOOLTIP_COMMANDS } from "./model";

const REDRAW_MS = 100;

/** The status bar item. */
export class Ring implements vscode.Disposable {
  readonly #item = vscode.window.createStatusBarItem("ring", vscode.StatusBarAlignment.Left, 0);
  readonly #owned: vscode.Disposable;
  #drawn: RingView | undefined;

  constructor(store: Store, terminals: Terminals, pin: Pin) {
    const redraw = new Redraw(() => {
      this.#draw(
        ringView(
          store,
          { pinnedKey: pin.key, activeTerminalKey: terminals.activeKey, lastKey: this.#drawn?.key },
          Date.now(),
        ),
      );
    }, REDRAW_MS);
    this.#item.name = "Context Ring";
    this.#item.command = "contextRing.sessions.focus";
    this.#owned = vscode.Disposable.from(
      this.#item,
      redraw,
      store.onDidChange((changes) => (changes.some(changesAttention) ? redraw.hurry() : redraw.request())),
      terminals.onDidChange(redraw.request),
      pin.onDidChange(redraw.request),
      pin.followProcess(store),
    );
    redraw.request();
  }

  #draw(view: RingView): void {
    if (isDeepStrictEqual(view, this.#drawn)) return;
    this.#drawn = view;
    const tooltip = new vscode.MarkdownString(view.tooltip);
    tooltip.isTrusted = { enabledCommands: TOOLTIP_COMMANDS };
    this.#item.text = view.text;
    this.#item.tooltip = tooltip;
    this.#item.backgroundColor = view.pressure
      ? new vscode.ThemeColor(`statusBarItem.${view.pressure}Background`)
      : undefined;
    this.#item.accessibilityInformation = { label: view.spoken, role: "button" };
    this.#item.show();
  }

  dispose(): void {
    this.#owned.dispose();
  }
}
