import * as vscode from "vscode";
import { errorMessage } from "../../model/problem";
import { findSession, mainKeyOf } from "../../model/relevance";
import type { Session } from "../../model/session";
import { plural, truncate } from "../../model/text";
import type { TimelineMessage, TimelineRequest } from "../../model/timeline";
import { costText } from "../../model/usage-words";
import { figure, stateAndMarks, titleOf } from "../../model/words";
import type { Backend } from "../backend";
import { forecastText } from "../describe";
import { asNotification } from "../escape";
import { Redraw } from "../redraw";
import { openTranscript } from "../transcripts";

const REDRAW_MS = 500;

/** Holds no outside text: that arrives by message, and the script only ever sets it as text. */
function pageFor(webview: vscode.Webview, dist: vscode.Uri): string {
  const nonce = crypto.randomUUID();
  const asset = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(dist, name));
  return `<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${webview.cspSource}; script-src 'nonce-${nonce}'">
  <link rel="stylesheet" href="${asset("timeline.css")}">
</head>
<body>
  <h1 id="title"></h1>
  <p id="summary">Reading the transcript…</p>
  <div id="chart" tabindex="0" role="application" aria-label="Tokens in context at each turn. The arrow keys move between turns."></div>
  <p id="readout" aria-live="polite"></p>
  <h2 id="jumps-heading">Largest jumps</h2>
  <table aria-labelledby="jumps-heading">
    <thead><tr><th scope="col">Turn</th><th scope="col">Growth</th><th scope="col">What came before it</th></tr></thead>
    <tbody id="jumps"></tbody>
  </table>
  <script nonce="${nonce}" src="${asset("timeline.js")}"></script>
</body>
</html>`;
}

function summaryOf(session: Session): string {
  const forecast = forecastText(session);
  const parts = [
    figure(session.context),
    stateAndMarks(session),
    session.agentName,
    session.model,
    plural(session.turns, "turn"),
    session.computedCost && costText(session.computedCost),
  ];
  return [...parts, forecast && `compacts ${forecast}`].filter(Boolean).join(" · ");
}

/** One page per session, kept current while it is visible. */
export class Timelines implements vscode.Disposable {
  readonly #panels = new Map<string, vscode.WebviewPanel>();

  constructor(
    private readonly extensionUri: vscode.Uri,
    private readonly backend: Backend,
  ) {}

  show(session: Session): void {
    const panel = this.#panels.get(session.key);
    if (panel) panel.reveal();
    else this.#open(session);
  }

  #open(session: Session): void {
    const { key } = session;
    const { backend } = this;
    const dist = vscode.Uri.joinPath(this.extensionUri, "dist");
    const title = `Timeline: ${truncate(titleOf(session), 30)}`;
    const panel = vscode.window.createWebviewPanel("contextRing.timeline", title, vscode.ViewColumn.Active, {
      enableScripts: true,
      localResourceRoots: [dist],
    });
    panel.webview.html = pageFor(panel.webview, dist);
    this.#panels.set(key, panel);

    const redraw = new Redraw(async () => {
      const message = panel.visible && (await this.#messageFor(key));
      if (message && this.#panels.get(key) === panel) await panel.webview.postMessage(message);
    }, REDRAW_MS);
    const owned = vscode.Disposable.from(
      redraw,
      backend.store.onDidChange(
        (changes) => changes.some(({ before, after }) => (after ?? before)?.key === mainKeyOf(key)) && redraw.request(),
      ),
      panel.webview.onDidReceiveMessage((request: TimelineRequest) =>
        request.type === "open" ? this.#openAt(key, request.line) : redraw.request(),
      ),
    );
    panel.onDidDispose(() => {
      owned.dispose();
      this.#panels.delete(key);
      backend.inBackground((calls) => calls.closeTimeline(key));
    });
  }

  async #messageFor(key: string): Promise<TimelineMessage> {
    try {
      const timeline = await this.backend.calls.readTimeline(key);
      const session = findSession(this.backend.store.sessions, key);
      if (!timeline || !session) return { failure: "This session's transcript is gone." };
      const { context, forecast } = session;
      return {
        ...timeline,
        title: titleOf(session),
        summary: summaryOf(session),
        window: context.window,
        compactsAt: context.compactsAt,
        forecast,
      };
    } catch (error) {
      this.backend.log.error(`Timeline: ${errorMessage(error)}`);
      return { failure: `The transcript cannot be read, so this page is not current: ${errorMessage(error)}` };
    }
  }

  async #openAt(key: string, line: number): Promise<void> {
    const session = findSession(this.backend.store.sessions, key);
    if (!session) return;
    await openTranscript(session, line).catch((error) =>
      vscode.window.showErrorMessage(asNotification(errorMessage(error))),
    );
  }

  dispose(): void {
    for (const panel of this.#panels.values()) panel.dispose();
  }
}
