import * as vscode from "vscode";
import type { Destination } from "../../model/page";
import type { Session } from "../../model/session";
import type { Backend } from "../backend";
import { Panel } from "./panel";

const VIEW_TYPE = "contextRing.session";

/** One page per session. The editor brings the open ones back after a reload. */
export class Pages implements vscode.Disposable {
  readonly #panels = new Map<string, Panel>();
  readonly #serializer = vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
    deserializeWebviewPanel: async (view, state: { key?: unknown } | undefined) => {
      // A tab is restored only when it is first shown, and by then its session may have another.
      if (typeof state?.key !== "string") return void view.dispose();
      this.#panels.get(state.key)?.view.dispose();
      this.#adopt(state.key, view);
    },
  });

  constructor(
    private readonly extensionUri: vscode.Uri,
    private readonly backend: Backend,
  ) {}

  /** With no destination, an open page stays where it is, and a new one chooses by whether the session is live. */
  show({ key }: Pick<Session, "key">, destination?: Destination): void {
    const open = this.#panels.get(key);
    const options = { enableFindWidget: true };
    const panel =
      open ??
      this.#adopt(key, vscode.window.createWebviewPanel(VIEW_TYPE, "Session", vscode.ViewColumn.Active, options));
    if (destination) panel.goTo(destination);
    open?.view.reveal();
  }

  /** For a command, whose arguments anyone may give. */
  showConversationAt(key: unknown, line: unknown): void {
    if (typeof key !== "string" || typeof line !== "number") throw new Error("Give a session's key and a line.");
    this.show({ key }, { view: "conversation", line });
  }

  #adopt(key: string, view: vscode.WebviewPanel): Panel {
    const { extensionUri, backend } = this;
    const panel = new Panel(key, view, { extensionUri, backend, openSession: (other) => this.show({ key: other }) });
    this.#panels.set(key, panel);
    view.onDidDispose(() => {
      panel.dispose();
      this.#panels.delete(key);
    });
    return panel;
  }

  /** The tabs stay open, for the editor to restore. */
  dispose(): void {
    this.#serializer.dispose();
    for (const panel of this.#panels.values()) panel.dispose();
  }
}
