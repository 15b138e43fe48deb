import * as vscode from "vscode";
import type { Session } from "../../../model/session";
import { registerCommands, type Services } from "../../../ui/commands";
import { hasTranscript } from "../../../ui/session-actions";
import type { Mark } from "../../search/types";
import type { PageCalls } from "../types";
import { type Destination, type PageSource, pageIdOf } from "../types";
import { Panel } from "./panel";
import { registerRecords } from "./records";

const VIEW_TYPE = "contextRing.session";

function isMark(value: unknown): value is Mark {
  const { address, snippet, match }: Record<string, unknown> = Object(value);
  return (
    typeof address === "string" && typeof snippet === "string" && Array.isArray(match) && match.every(Number.isInteger)
  );
}

/** One page per session. The editor brings the open ones back after a reload. */
class Pages implements vscode.Disposable {
  readonly #panels = new Map<string, Panel>();
  readonly #owned: vscode.Disposable;

  constructor(private readonly services: Services) {
    this.#owned = vscode.Disposable.from(
      registerRecords(services.backend),
      vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
        deserializeWebviewPanel: async (view, state: { source?: PageSource } | undefined) => {
          if (!state?.source) return void view.dispose();
          // A tab is restored only when it is first shown, and by then its session may have another.
          this.#panels.get(pageIdOf(state.source))?.view.dispose();
          this.#adopt(state.source, view);
        },
      }),
    );
  }

  /** With no destination, an open page stays where it is, and a new one chooses by whether the session is live. */
  show({ key }: Pick<Session, "key">, destination?: Destination): void {
    this.#show({ key }, destination);
  }

  /** For a command, whose arguments anyone may give. The line is in the session's own transcript, unless one is named. */
  async showConversationAt(key: unknown, line: unknown, transcript?: unknown, mark?: unknown): Promise<void> {
    if (typeof key !== "string" || typeof line !== "number") throw new Error("Give a session's key and a line.");
    const source =
      typeof transcript === "string"
        ? await this.services.backend.callsOf<PageCalls>().pageOf(key, transcript)
        : { key };
    this.#show(source, { view: "conversation", line, mark: isMark(mark) ? mark : undefined });
  }

  /** The tabs stay open, for the editor to restore. */
  dispose(): void {
    this.#owned.dispose();
    for (const panel of this.#panels.values()) panel.dispose();
  }

  #show(source: PageSource, destination: Destination | undefined): void {
    const open = this.#panels.get(pageIdOf(source));
    const options = { enableFindWidget: true };
    const panel =
      open ??
      this.#adopt(source, vscode.window.createWebviewPanel(VIEW_TYPE, "Session", vscode.ViewColumn.Active, options));
    if (destination) panel.goTo(destination);
    open?.view.reveal();
  }

  #adopt(source: PageSource, view: vscode.WebviewPanel): Panel {
    const panel = new Panel(source, view, this.services, (key) => this.show({ key }));
    this.#panels.set(pageIdOf(source), panel);
    view.onDidDispose(() => {
      panel.dispose();
      this.#panels.delete(pageIdOf(source));
    });
    return panel;
  }
}

export function registerPages(services: Services): vscode.Disposable {
  const pages = new Pages(services);
  const commands = registerCommands(services.backend, {
    showSession: { prompt: "Show which session?", applies: hasTranscript, run: (session) => pages.show(session) },
    showTimeline: {
      prompt: "Show the timeline of which session?",
      applies: hasTranscript,
      run: (session) => pages.show(session, { view: "timeline" }),
    },
    _showConversationAt: (key, line, transcript, mark) => pages.showConversationAt(key, line, transcript, mark),
  });
  return vscode.Disposable.from(pages, commands);
}
