import os from "node:os";
import * as vscode from "vscode";
import { errorMessage } from "../../../model/problem";
import { SECOND } from "../../../model/time";
import type { Backend } from "../../../ui/backend";
import { registerCommands, type Services } from "../../../ui/commands";
import { asNotification } from "../../../ui/escape";
import { Redraw } from "../../../ui/redraw";
import type { Grouping, UsageCalls, UsageChoice, UsageMessage, UsageRequest } from "../types";

const VIEW_TYPE = "contextRing.usage";
const REDRAW_MS = 2 * SECOND;

/** Holds no outside text: that arrives by message, and the script only ever sets it as text. */
function pageFor(webview: vscode.Webview, dist: vscode.Uri): string {
  const nonce = crypto.randomUUID();
  const asset = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(dist, name));
  return `<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; form-action 'none'; style-src ${webview.cspSource}; script-src 'nonce-${nonce}'">
  <link rel="stylesheet" href="${asset("usage.css")}">
</head>
<body>
  <p id="failure" role="alert"></p>
  <main><p>Adding up…</p></main>
  <script nonce="${nonce}" src="${asset("usage.js")}"></script>
</body>
</html>`;
}

/** The usage page, kept current while it is visible. The editor brings it back after a reload. */
class UsagePage implements vscode.Disposable {
  #panel: vscode.WebviewPanel | undefined;
  /** The page keeps it, and sends it whenever it loads. */
  #choice: UsageChoice | undefined;
  #listeners: vscode.Disposable | undefined;
  readonly #restorer: vscode.Disposable;

  constructor(
    private readonly extensionUri: vscode.Uri,
    private readonly backend: Backend,
  ) {
    this.#restorer = vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
      deserializeWebviewPanel: async (panel) => {
        // A tab is restored only when it is first shown, and by then there may be another.
        this.#panel?.dispose();
        this.#adopt(panel);
      },
    });
  }

  show(): void {
    if (this.#panel) this.#panel.reveal();
    else this.#adopt(vscode.window.createWebviewPanel(VIEW_TYPE, "Usage", vscode.ViewColumn.Active));
  }

  async forget(): Promise<void> {
    const detail =
      "What deleted transcripts spent is lost for good, in every window and the CLI. Transcripts that are still on disk are counted again.";
    if (!(await vscode.window.showWarningMessage("Forget usage history?", { modal: true, detail }, "Forget"))) return;
    await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Window, title: "Counting usage again" },
      async () => this.backend.callsOf<UsageCalls>().forgetUsage(),
    );
    await this.#draw();
  }

  /** The tab stays open, for the editor to restore. */
  dispose(): void {
    this.#restorer.dispose();
    this.#listeners?.dispose();
  }

  #adopt(panel: vscode.WebviewPanel): void {
    const dist = vscode.Uri.joinPath(this.extensionUri, "dist");
    panel.webview.options = { enableScripts: true, localResourceRoots: [dist] };
    panel.webview.html = pageFor(panel.webview, dist);
    this.#panel = panel;

    const redraw = new Redraw(() => void this.#draw(), REDRAW_MS);
    this.#listeners = vscode.Disposable.from(
      redraw,
      this.backend.store.onDidChange(redraw.request),
      panel.webview.onDidReceiveMessage((request: UsageRequest) =>
        this.#answer(request).catch((error) => {
          this.backend.log.error(`Usage: ${errorMessage(error)}`);
          void vscode.window.showErrorMessage(asNotification(errorMessage(error)));
        }),
      ),
    );
    panel.onDidDispose(() => {
      this.#listeners?.dispose();
      this.#panel = this.#choice = undefined;
    });
  }

  async #answer(request: UsageRequest): Promise<unknown> {
    switch (request.type) {
      case "choose":
        this.#choice = request.choice;
        return this.#draw();
      case "openSession":
        return vscode.commands.executeCommand("contextRing.showSession", request.key);
      case "setPrices":
        return vscode.commands.executeCommand("workbench.action.openSettings", "contextRing.prices");
      case "export":
        return this.#export(request.by);
    }
  }

  async #draw(): Promise<void> {
    const [panel, choice] = [this.#panel, this.#choice];
    if (!panel?.visible || !choice) return;
    let message: UsageMessage;
    try {
      message = { view: await this.backend.callsOf<UsageCalls>().readUsage(choice), choice };
    } catch (error) {
      this.backend.log.error(`Usage: ${errorMessage(error)}`);
      message = { failure: `This page is not current: ${errorMessage(error)}` };
    }
    if (this.#panel === panel && this.#choice === choice) await panel.webview.postMessage(message);
  }

  async #export(by: Grouping): Promise<void> {
    if (!this.#choice) return;
    const csv = await this.backend.callsOf<UsageCalls>().exportUsage(this.#choice, by);
    const defaultUri = vscode.Uri.joinPath(vscode.Uri.file(os.homedir()), `usage-by-${by}.csv`);
    const target = await vscode.window.showSaveDialog({ defaultUri, filters: { CSV: ["csv"] } });
    if (!target) return;
    // Without the byte order mark, Excel reads the file in the system's code page.
    await vscode.workspace.fs.writeFile(target, Buffer.from(`\ufeff${csv}`));
    vscode.window.setStatusBarMessage("Usage exported", 3 * SECOND);
  }
}

export function registerUsage({ context, backend }: Services): vscode.Disposable {
  const page = new UsagePage(context.extensionUri, backend);
  return vscode.Disposable.from(
    page,
    registerCommands(backend, { showUsage: () => page.show(), forgetUsage: () => page.forget() }),
  );
}
