import type * as vscode from "vscode";
import { SECOND } from "../model/time";

const AGEING_MS = 20 * SECOND;

/** Draws soon after a change but at most once per interval, and now and then regardless, because ages move on. */
export class Redraw implements vscode.Disposable {
  readonly #ageing = setInterval(() => this.request(), AGEING_MS);
  #pending: NodeJS.Timeout | undefined;
  #drawnAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly draw: () => void,
    private readonly intervalMs: number,
  ) {}

  readonly request = (): void => {
    this.#pending ??= setTimeout(
      () => {
        this.#pending = undefined;
        this.#drawnAt = performance.now();
        this.draw();
      },
      Math.max(0, this.#drawnAt + this.intervalMs - performance.now()),
    );
  };

  /** Draws without waiting for the interval. */
  hurry(): void {
    clearTimeout(this.#pending);
    this.#pending = undefined;
    this.#drawnAt = Number.NEGATIVE_INFINITY;
    this.request();
  }

  dispose(): void {
    clearInterval(this.#ageing);
    clearTimeout(this.#pending);
  }
}
