import * as vscode from "vscode";
import { errorMessage } from "../model/problem";
import { findSession } from "../model/relevance";
import type { Session } from "../model/session";
import { asNotification } from "./escape";
import { pickSession } from "./navigation/picker";
import type { Store } from "./store";

/** Registers commands under `contextRing.`, and sees that their failures reach both the user and the log. */
export class Commands implements vscode.Disposable {
  readonly #registered: vscode.Disposable[] = [];

  constructor(
    private readonly store: Store,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.add("showLog", () => log.show());
  }

  add(name: string, run: (argument: unknown) => unknown): void {
    const guarded = async (argument: unknown) => {
      try {
        return await run(argument);
      } catch (error) {
        this.log.error(`${name}: ${errorMessage(error)}`);
        void vscode.window.showErrorMessage(asNotification(errorMessage(error)));
        return undefined;
      }
    };
    this.#registered.push(vscode.commands.registerCommand(`contextRing.${name}`, guarded));
  }

  /** A row passes its session's key. From the palette there is none, and the user picks among those that it `applies` to. */
  addForSession(
    name: string,
    prompt: string,
    applies: (session: Session) => boolean,
    run: (session: Session) => unknown,
  ): void {
    this.add(name, async (key) => {
      const chosen = typeof key === "string" ? key : await pickSession(this.store, prompt, applies);
      if (chosen === undefined) return;
      const session = findSession(this.store.sessions, chosen);
      if (!session) throw new Error("That session is no longer listed.");
      await run(session);
    });
  }

  dispose(): void {
    vscode.Disposable.from(...this.#registered).dispose();
  }
}
