import { Worker } from "node:worker_threads";
import type { BirpcReturn } from "birpc";
import * as vscode from "vscode";
import { errorMessage, type Problem } from "../model/problem";
import { oneLine } from "../model/text";
import { duration } from "../model/words";
import type { Update, WorkerEvents } from "../worker/protocol";
import { affectsWorker, readSetup } from "./settings";
import { Store } from "./store";
import { WorkerClient } from "./worker-client";

/** The worker as the rest of the UI sees it: a store to draw from, and calls to make. */
export class Backend implements vscode.Disposable {
  readonly store = new Store();
  /** Why the worker last ended unasked. */
  lastCrash: { reason: string; at: number } | undefined;

  readonly #client: WorkerClient;
  readonly #owned: vscode.Disposable;
  #loggedProblems = new Set<string>();

  constructor(
    script: string,
    readonly log: vscode.LogOutputChannel,
    onShowRequest: WorkerEvents["onShowRequest"],
  ) {
    this.#client = new WorkerClient(() => new Worker(script, { workerData: readSetup() }), {
      onUpdate: (update) => this.#onUpdate(update),
      onShowRequest,
      onCrash: (reason, restartInMs) => {
        this.lastCrash = { reason, at: Date.now() };
        log.error(`The indexer stopped, and restarts in ${duration(restartInMs)}: ${reason}`);
        this.store.clearForRestart();
      },
    });
    const configure = () => this.inBackground((calls) => calls.configure(readSetup()));
    this.#owned = vscode.Disposable.from(
      this.store,
      vscode.workspace.onDidChangeConfiguration((event) => affectsWorker(event) && configure()),
      vscode.workspace.onDidChangeWorkspaceFolders(configure),
      this.#onFocus(() => this.inBackground((calls) => calls.checkEverything())),
    );
  }

  /** Throws while the worker is being restarted. */
  get calls(): WorkerClient["calls"] {
    return this.#client.calls;
  }

  /** The calls that a feature's own part of the worker answers. */
  callsOf<Calls extends object>(): BirpcReturn<Calls> {
    return this.calls as unknown as BirpcReturn<Calls>;
  }

  /** For work that no user waits on. A worker that starts later begins from the current state anyway. */
  inBackground(work: (calls: WorkerClient["calls"]) => Promise<unknown>): void {
    if (this.#client.isRunning) work(this.calls).catch((error) => this.log.error(errorMessage(error)));
  }

  start(): void {
    this.#client.start();
  }

  stop(): Promise<void> {
    return this.#client.stop();
  }

  dispose(): void {
    this.#owned.dispose();
  }

  /** The window's state also changes when the user merely pauses. */
  #onFocus(listener: () => void): vscode.Disposable {
    let wasFocused = vscode.window.state.focused;
    return vscode.window.onDidChangeWindowState(({ focused }) => {
      if (focused && !wasFocused) listener();
      wasFocused = focused;
    });
  }

  #onUpdate(update: Update): void {
    const { status } = update;
    if (status) {
      this.#logNew(status.problems);
      if (!status.isStarting && this.store.status?.isStarting !== false) {
        for (const { agentName, path, found } of status.triedFolders)
          this.log.info(`${agentName}: ${path} ${found ? "found" : "is not there"}`);
      }
    }
    this.store.apply(update);
  }

  #logNew(problems: Problem[]): void {
    const lines = new Set(
      problems.map(({ path, message, stack }) => oneLine(`${path}: ${message}`) + (stack ? `\n${stack}` : "")),
    );
    for (const line of lines) if (!this.#loggedProblems.has(line)) this.log.warn(line);
    this.#loggedProblems = lines;
  }
}
