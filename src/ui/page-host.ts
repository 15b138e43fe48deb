import { type BirpcReturn, createBirpc } from "birpc";
import * as vscode from "vscode";
import { errorMessage } from "../model/problem";
import type { Services } from "./commands";
import { asNotification } from "./escape";
import type { HostCalls } from "./page-protocol";

interface PageOptions<Calls, Events> {
  /** The page is `dist/NAME.js` with `dist/NAME.css`. */
  name: string;
  calls: Calls;
  eventNames: (keyof Events)[];
  onReady?(): void;
  /** Joins the page's saved state when it loads. */
  state?: object;
}

/** The policy lets nothing load but our own script and styles. All other outside text arrives by message. */
function htmlFor(webview: vscode.Webview, dist: vscode.Uri, name: string, state: object): string {
  const nonce = crypto.randomUUID();
  const asset = webview.asWebviewUri(vscode.Uri.joinPath(dist, name));
  return `<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; form-action 'none'; style-src ${webview.cspSource}; script-src 'nonce-${nonce}'">
  <link rel="stylesheet" href="${asset}.css">
</head>
<body data-state="${encodeURIComponent(JSON.stringify(state))}">
  <div id="page"></div>
  <script nonce="${nonce}" src="${asset}.js"></script>
</body>
</html>`;
}

/** Loads one of our pages into a tab, and carries typed calls both ways. The other end is `webview/connect.ts`. */
export class PageHost<Calls extends object, Events extends object> implements vscode.Disposable {
  /** An event is dropped unless the page is loaded. */
  readonly events: BirpcReturn<Events, Calls & HostCalls>;
  /** The editor unloads a page while its tab is hidden. */
  isLoaded = false;
  readonly logError: (error: unknown) => void;
  readonly #owned: vscode.Disposable[] = [];

  constructor(
    view: vscode.WebviewPanel,
    { backend, context: { extensionUri } }: Pick<Services, "backend" | "context">,
    { name, calls, eventNames, onReady, state = {} }: PageOptions<Calls, Events>,
  ) {
    this.logError = (error) => backend.log.error(`${view.viewType}: ${errorMessage(error)}`);
    const ready = () => {
      this.isLoaded = true;
      onReady?.();
    };
    this.events = createBirpc<Events, Calls & HostCalls>(
      { ...calls, ready, logError: this.logError },
      {
        post: (message) => void (this.isLoaded && view.webview.postMessage(message)),
        on: (listener) => view.webview.onDidReceiveMessage(listener, undefined, this.#owned),
        // Messages travel as JSON, in which an error is empty.
        serialize: (message) => (message.e ? { ...message, e: errorMessage(message.e) } : message),
        eventNames,
      },
    );
    this.#owned.push(
      view.onDidChangeViewState(() => {
        this.isLoaded &&= view.visible;
      }),
    );
    const dist = vscode.Uri.joinPath(extensionUri, "dist");
    view.iconPath = vscode.Uri.joinPath(extensionUri, "media", "icon.png");
    view.webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [dist] };
    view.webview.html = htmlFor(view.webview, dist, name, state);
  }

  /** For what the user asked for on the page. A failure reaches both the user and the log. */
  async act(action: () => Promise<unknown>): Promise<void> {
    try {
      await action();
    } catch (error) {
      this.logError(error);
      void vscode.window.showErrorMessage(asNotification(errorMessage(error)));
    }
  }

  dispose(): void {
    this.isLoaded = false;
    vscode.Disposable.from(...this.#owned).dispose();
  }
}
