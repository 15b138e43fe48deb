import os from "node:os";
import * as vscode from "vscode";
import { SECOND } from "../../../model/time";
import type { Backend } from "../../../ui/backend";
import { registerCommands, type Services } from "../../../ui/commands";
import { chooseExportFile } from "../../../ui/export";
import { PageHost } from "../../../ui/page-host";
import { Redraw } from "../../../ui/redraw";
import type { Grouping, UserPrice } from "../types";
import type { EditorCalls, UsageCalls, UsageChoice, WebviewEvents } from "../view-types";

const VIEW_TYPE = "contextRing.usage";
const REDRAW_MS = 2 * SECOND;

async function exportCsv(backend: Backend, choice: UsageChoice, by: Grouping): Promise<void> {
  const csv = await backend.callsOf<UsageCalls>().exportUsage(choice, by);
  const defaultUri = vscode.Uri.joinPath(vscode.Uri.file(os.homedir()), `usage-by-${by}.csv`);
  const target = await chooseExportFile(backend.store, { defaultUri, filters: { CSV: ["csv"] } });
  if (!target) return;
  // Without the byte order mark, Excel reads the file in the system's code page.
  await vscode.workspace.fs.writeFile(target, Buffer.from(`\ufeff${csv}`));
  vscode.window.setStatusBarMessage("Usage exported", 3 * SECOND);
}

/** Usage is not of one workspace, so prices go to the user's own settings. */
async function addPrices(prices: Record<string, UserPrice>): Promise<void> {
  const section = vscode.workspace.getConfiguration("contextRing");
  const known = section.inspect<object>("prices")?.globalValue;
  await section.update("prices", { ...known, ...prices }, vscode.ConfigurationTarget.Global);
}

/** The usage page, kept current while it is visible. The editor brings it back after a reload. */
export function registerUsage(services: Services): vscode.Disposable {
  const { backend } = services;
  let open: { view: vscode.WebviewPanel; redraw: Redraw; owned: vscode.Disposable } | undefined;

  function adopt(view: vscode.WebviewPanel): void {
    // A tab is restored only when it is first shown, and by then there may be another.
    open?.view.dispose();
    const host: PageHost<EditorCalls, WebviewEvents> = new PageHost<EditorCalls, WebviewEvents>(view, services, {
      name: "usage",
      eventNames: ["onChange"],
      calls: {
        readUsage: (choice) => backend.callsOf<UsageCalls>().readUsage(choice),
        exportCsv: (choice, by) => host.act(() => exportCsv(backend, choice, by)),
        addPrices: (prices) => host.act(() => addPrices(prices)),
        openSession: async (key) => vscode.commands.executeCommand("contextRing.showSession", key),
      },
    });
    const redraw = new Redraw(() => void host.events.onChange(), REDRAW_MS);
    const owned = vscode.Disposable.from(host, redraw, backend.store.onDidChange(redraw.request));
    open = { view, redraw, owned };
    view.onDidDispose(() => {
      owned.dispose();
      open = undefined;
    });
  }

  async function forgetUsage(): Promise<void> {
    const detail =
      "What deleted transcripts spent is lost for good, in every window and the CLI. Transcripts that are still on disk are counted again.";
    if (!(await vscode.window.showWarningMessage("Forget usage history?", { modal: true, detail }, "Forget"))) return;
    await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Window, title: "Counting usage again" },
      async () => backend.callsOf<UsageCalls>().forgetUsage(),
    );
    open?.redraw.hurry();
  }

  const showUsage = () =>
    open ? open.view.reveal() : adopt(vscode.window.createWebviewPanel(VIEW_TYPE, "Usage", vscode.ViewColumn.Active));
  return vscode.Disposable.from(
    vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, { deserializeWebviewPanel: async (view) => adopt(view) }),
    registerCommands(backend, { showUsage, forgetUsage }),
    // The tab stays open, for the editor to restore.
    { dispose: () => open?.owned.dispose() },
  );
}
