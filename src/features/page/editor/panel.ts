import * as vscode from "vscode";
import { errorMessage } from "../../../model/problem";
import type { Session } from "../../../model/session";
import { findSession, mainKeyOf } from "../../../model/session-key";
import { truncate } from "../../../model/text";
import { titleOf } from "../../../model/words";
import type { Backend } from "../../../ui/backend";
import type { Services } from "../../../ui/commands";
import { PageHost } from "../../../ui/page-host";
import { Redraw } from "../../../ui/redraw";
import { markSeen } from "../../../ui/seen";
import type { ChangesCalls } from "../../changes/types";
import type { Destination, EditorCalls, PageCalls, PageSource, WebviewEvents } from "../types";
import { exportMarkdown, openFile } from "./actions";
import { headingOf } from "./heading";
import { openRecord } from "./records";

const REDRAW_MS = 500;

/** One session's tab. It passes the webview's questions to the worker, and keeps it current while it is visible. */
export class Panel implements vscode.Disposable {
  readonly #backend: Backend;
  readonly #host: PageHost<EditorCalls, WebviewEvents>;
  readonly #redraw = new Redraw(() => void this.#update(), REDRAW_MS);
  readonly #owned: vscode.Disposable;
  #isDisposed = false;
  /** Where the page was asked to go while it was not loaded. */
  #destination: Destination | undefined;
  #reading: "no" | "yes" | "again" = "no";

  constructor(
    private readonly source: PageSource,
    readonly view: vscode.WebviewPanel,
    services: Services,
    openSession: (key: string) => void,
  ) {
    const { backend } = services;
    this.#backend = backend;
    const worker = () => backend.callsOf<PageCalls>();
    this.#host = new PageHost<EditorCalls, WebviewEvents>(view, services, {
      name: "page",
      state: { source },
      eventNames: ["onUpdate", "onGoTo"],
      onReady: () => this.#onReady(),
      calls: {
        preview: () => worker().previewPage(source),
        pageBreakdown: () => worker().pageBreakdown(source),
        pageRows: (start, end) => worker().pageRows(source, start, end),
        pageDetail: (row, addition) => worker().pageDetail(source, row, addition),
        pageRowAt: (line, address) => worker().pageRowAt(source, line, address),
        pageFiles: () => worker().pageFiles(source),
        pageTimeline: () => worker().pageTimeline(source),
        openRecord: (line) => this.#host.act(() => openRecord(backend, source, line)),
        openFile: (file) => this.#host.act(() => openFile(file, source, backend)),
        exportMarkdown: () => this.#host.act(() => exportMarkdown(backend, source)),
        openSession,
        changeTotal: () => backend.callsOf<ChangesCalls>().totalOf(source.key),
        showChanges: () => void vscode.commands.executeCommand("contextRing.showChanges", source.key),
      },
    });
    this.#owned = vscode.Disposable.from(
      this.#host,
      this.#redraw,
      vscode.window.onDidChangeWindowState(({ focused }) => focused && this.#redraw.request()),
      backend.store.onDidChange((changes) => {
        const isOurs = changes.some(({ before, after }) => (after ?? before)?.key === mainKeyOf(source.key));
        if (isOurs || !this.#session) this.#redraw.request();
      }),
    );
    // The worker can read while the webview loads.
    this.#redraw.request();
  }

  get #session(): Session | undefined {
    return findSession(this.#backend.store.sessions, this.source.key);
  }

  goTo(destination: Destination): void {
    if (this.#host.isLoaded) void this.#host.events.onGoTo(destination);
    else this.#destination = destination;
  }

  dispose(): void {
    this.#isDisposed = true;
    this.#owned.dispose();
    this.#backend.inBackground(() => this.#backend.callsOf<PageCalls>().closePage(this.source));
  }

  #onReady(): void {
    if (this.#destination) this.goTo(this.#destination);
    this.#destination = undefined;
    void this.#update();
  }

  async #update(): Promise<void> {
    const { store } = this.#backend;
    const session = this.#session;
    if (!session) {
      const isStarting = store.status?.isStarting !== false;
      return this.#host.events.onUpdate({
        notice: isStarting ? "Looking for this session…" : "This session is no longer listed.",
      });
    }
    this.view.title = truncate(titleOf(session), 32);
    if (!this.view.visible) return;
    const { key, transcript } = this.source;
    const parent = findSession(store.sessions, key.slice(0, Math.max(0, key.lastIndexOf("/"))));
    void this.#host.events.onUpdate({ heading: headingOf(session, parent, transcript !== undefined) });
    if (this.#reading === "no") await this.#read();
    else this.#reading = "again";
  }

  async #read(): Promise<void> {
    do {
      this.#reading = "yes";
      try {
        await this.#host.events.onUpdate({
          extent: await this.#backend.callsOf<PageCalls>().readPage(this.source),
          notice: null,
        });
        if (!this.#isAskedAgain()) this.#markSeenIfInFront();
      } catch (error) {
        // Closing the tab ends its read.
        if (this.#isDisposed) return;
        this.#host.logError(error);
        const notice = `The transcript cannot be read, so this page is not current: ${errorMessage(error)}`;
        await this.#host.events.onUpdate({ notice });
      }
    } while (this.#isAskedAgain());
    this.#reading = "no";
  }

  #isAskedAgain(): boolean {
    return this.#reading === "again" && !this.#isDisposed;
  }

  #markSeenIfInFront(): void {
    const { key, transcript } = this.source;
    if (this.#host.isLoaded && vscode.window.state.focused && transcript === undefined)
      this.#backend.inBackground(() => markSeen(key));
  }
}
