import * as vscode from "vscode";
import type { PlacedSession } from "../model/places";
import { applyPatch } from "../model/session-patch";
import type { Status } from "../model/status";
import type { Update } from "../worker/protocol";
import type { Snapshot } from "./snapshot";

export interface StoreChange {
  before: PlacedSession | undefined;
  after: PlacedSession | undefined;
}

export const changesAttention = ({ before, after }: StoreChange): boolean =>
  before?.attention?.kind !== after?.attention?.kind;

/** This window's copy of what the worker knows. */
export class Store implements Snapshot, vscode.Disposable {
  readonly sessions = new Map<string, PlacedSession>();
  status: Status | undefined;
  isRestarting = false;

  readonly #changed = new vscode.EventEmitter<StoreChange[]>();
  /** Fires with no changes when only the status did. */
  readonly onDidChange = this.#changed.event;

  get hasWorkspace(): boolean {
    return Boolean(vscode.workspace.workspaceFolders?.length);
  }

  apply({ changed: patches, removedKeys, status }: Update): void {
    const changed = patches.map((patch) => applyPatch(this.sessions.get(patch.key), patch));
    const changes: StoreChange[] = [
      ...changed.map((after) => ({ before: this.sessions.get(after.key), after })),
      ...removedKeys.map((key) => ({ before: this.sessions.get(key), after: undefined })),
    ];
    for (const session of changed) this.sessions.set(session.key, session);
    for (const key of removedKeys) this.sessions.delete(key);
    this.status = status ?? this.status;
    this.isRestarting = false;
    this.#changed.fire(changes);
  }

  /** A figure that nothing keeps current must not stay on show. */
  clearForRestart(): void {
    const changes = [...this.sessions.values()].map((before) => ({ before, after: undefined }));
    this.sessions.clear();
    this.status = undefined;
    this.isRestarting = true;
    this.#changed.fire(changes);
  }

  dispose(): void {
    this.#changed.dispose();
  }
}
