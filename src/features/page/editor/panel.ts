import { type BirpcReturn, createBirpc } from "birpc";
import * as vscode from "vscode";
import { errorMessage } from "../../../model/problem";
import type { Session } from "../../../model/session";
import { findSession, mainKeyOf } from "../../../model/session-key";
import { truncate } from "../../../model/text";
import { titleOf } from "../../../model/words";
import type { Backend } from "../../../ui/backend";
import { asNotification } from "../../../ui/escape";
import { Redraw } from "../../../ui/redraw";
import { markSeen } from "../../../ui/seen";
import type { Destination, EditorCalls, PageCalls, PageSource, WebviewEvents } from "../types";
import { exportMarkdown, openFile } from "./actions";
import { headingOf } from "./heading";
import { openRecord } from "./records";

const REDRAW_MS = 500;

/** The policy lets nothing load but our own script and styles. All other outside text arrives by message. */
function htmlFor(webview: vscode.Webview, dist: vscode.Uri, source: PageSource): string {
  const nonce = crypto.randomUUID();
  const asset = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(dist, name));
  return `<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; form-action 'none'; style-src ${webview.cspSource}; script-src 'nonce-${nonce}'">
  <link rel="stylesheet" href="${asset("page.css")}">
</head>
<body data-source="${encodeURIComponent(JSON.stringify(source))}">
  <div id="page"></div>
  <script nonce="${nonce}" src="${asset("page.js")}"></script>
</body>
</html>`;
}

interface PanelDependencies {
  extensionUri: vscode.Uri;
  backend: Backend;
  openSession(key: string): void;
}

/** One session's tab. It passes the webview's questions to the worker, and keeps it current while it is visible. */
export class Panel implements vscode.Disposable {
  readonly #backend: Backend;
  readonly #webview: BirpcReturn<WebviewEvents, EditorCalls>;
  readonly #redraw = new Redraw(() => void this.#update(), REDRAW_MS);
  readonly #owned: vscode.Disposable[] = [this.#redraw];
  /** The editor unloads a webview while its tab is hidden. */
  #isLoaded = false;
  #isDisposed = false;
  #destination: Destination | undefined;
  #reading: "no" | "yes" | "again" = "no";

  constructor(
    private readonly source: PageSource,
    readonly view: vscode.WebviewPanel,
    { extensionUri, backend, openSession }: PanelDependencies,
  ) {
    this.#backend = backend;
    const calls: EditorCalls = {
      ready: () => this.#onReady(),
      preview: () => backend.callsOf<PageCalls>().previewPage(source),
      query: (query, args) => backend.callsOf<PageCalls>().queryPage(source, query, args),
      openRecord: (line) => this.#act(() => openRecord(backend, source, line)),
      openFile: (file) => this.#act((session) => openFile(file, backend, session)),
      exportMarkdown: () => this.#act((session) => exportMarkdown(backend, session, source)),
      openSession,
      logError: (message) => backend.log.error(`Session page: ${message}`),
    };
    this.#webview = createBirpc<WebviewEvents, EditorCalls>(calls, {
      post: (message) => void (this.#isLoaded && view.webview.postMessage(message)),
      on: (listener) => view.webview.onDidReceiveMessage(listener, undefined, this.#owned),
      // Messages travel as JSON, in which an error is empty.
      serialize: (message) => (message.e ? { ...message, e: errorMessage(message.e) } : message),
      eventNames: ["onUpdate", "onGoTo"],
    });
    this.#owned.push(
      view.onDidChangeViewState(() => {
        this.#isLoaded &&= view.visible;
      }),
      vscode.window.onDidChangeWindowState(({ focused }) => focused && this.#redraw.request()),
      backend.store.onDidChange((changes) => {
        const isOurs = changes.some(({ before, after }) => (after ?? before)?.key === mainKeyOf(source.key));
        if (isOurs || !this.#session) this.#redraw.request();
      }),
    );

    const dist = vscode.Uri.joinPath(extensionUri, "dist");
    view.iconPath = vscode.Uri.joinPath(extensionUri, "media", "icon.png");
    view.webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [dist] };
    view.webview.html = htmlFor(view.webview, dist, source);
    // The worker can read while the webview loads.
    this.#redraw.request();
  }

  get #session(): Session | undefined {
    return findSession(this.#backend.store.sessions, this.source.key);
  }

  goTo(destination: Destination): void {
    if (this.#isLoaded) void this.#webview.onGoTo(destination);
    else this.#destination = destination;
  }

  dispose(): void {
    this.#isLoaded = false;
    this.#isDisposed = true;
    vscode.Disposable.from(...this.#owned).dispose();
    this.#backend.inBackground(() => this.#backend.callsOf<PageCalls>().closePage(this.source));
  }

  #onReady(): Destination | undefined {
    const destination = this.#destination;
    this.#destination = undefined;
    this.#isLoaded = true;
    void this.#update();
    return destination;
  }

  async #update(): Promise<void> {
    const { store } = this.#backend;
    const session = this.#session;
    if (!session) {
      const isStarting = store.status?.isStarting !== false;
      return this.#webview.onUpdate({
        notice: isStarting ? "Looking for this session…" : "This session is no longer listed.",
      });
    }
    this.view.title = truncate(titleOf(session), 32);
    if (!this.view.visible) return;
    const { key, transcript } = this.source;
    const parent = findSession(store.sessions, key.slice(0, Math.max(0, key.lastIndexOf("/"))));
    void this.#webview.onUpdate({ heading: headingOf(session, parent, transcript !== undefined) });
    if (this.#reading === "no") await this.#read();
    else this.#reading = "again";
  }

  async #read(): Promise<void> {
    do {
      this.#reading = "yes";
      try {
        await this.#webview.onUpdate({
          extent: await this.#backend.callsOf<PageCalls>().readPage(this.source),
          notice: null,
        });
        if (!this.#isAskedAgain()) this.#markSeenIfInFront();
      } catch (error) {
        // Closing the tab ends its read.
        if (this.#isDisposed) return;
        this.#backend.log.error(`Session page: ${errorMessage(error)}`);
        const notice = `The transcript cannot be read, so this page is not current: ${errorMessage(error)}`;
        await this.#webview.onUpdate({ notice });
      }
    } while (this.#isAskedAgain());
    this.#reading = "no";
  }

  #isAskedAgain(): boolean {
    return this.#reading === "again" && !this.#isDisposed;
  }

  #markSeenIfInFront(): void {
    const { key, transcript } = this.source;
    if (this.#isLoaded && vscode.window.state.focused && transcript === undefined)
      this.#backend.inBackground(() => markSeen(key));
  }

  /** A failure reaches both the user and the log. */
  async #act(action: (session: Session) => Promise<void>): Promise<void> {
    try {
      const session = this.#session;
      if (!session) throw new Error("That session is no longer listed.");
      await action(session);
    } catch (error) {
      this.#backend.log.error(`Session page: ${errorMessage(error)}`);
      void vscode.window.showErrorMessage(asNotification(errorMessage(error)));
    }
  }
}
