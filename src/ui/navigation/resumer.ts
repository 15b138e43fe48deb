import * as vscode from "vscode";
import which from "which";
import type { Session } from "../../model/session";
import { truncate } from "../../model/text";
import { titleOf } from "../../model/words";
import { asIconText } from "../escape";
import { mayBeRunning } from "../session-actions";
import type { Store } from "../store";
import { keptOpenOnFailure } from "./launcher";
import { whereabouts } from "./whereabouts";

async function startAgent(session: Session): Promise<vscode.Terminal> {
  if (!session.resume || session.cwd === null) throw new Error("This session cannot be resumed from here.");
  if (mayBeRunning(session))
    throw new Error(
      `It ${session.liveness === "alive" ? "is still" : "may still be"} running. ${whereabouts(session)}`,
    );
  const cwd = vscode.Uri.file(session.cwd);
  await vscode.workspace.fs.stat(cwd).then(undefined, () => {
    throw new Error(`Its folder, ${session.cwd}, cannot be found.`);
  });
  // A bare name that is not on PATH could be looked for in the session's folder.
  const agent = await which(session.resume.program, { nothrow: true });
  if (!agent)
    throw new Error(
      `${session.resume.program} is not on the editor's PATH, so the session cannot be resumed from here.`,
    );
  const { program, args, env } = keptOpenOnFailure({ ...session.resume, program: agent });
  return vscode.window.createTerminal({
    name: asIconText(truncate(titleOf(session), 30)),
    shellPath: program,
    shellArgs: args,
    cwd,
    env,
    // The Python extensions type an activation command into each new terminal, unless it was created hidden.
    hideFromUser: true,
    // Otherwise the editor starts the agent again when it restores its terminals.
    isTransient: true,
  });
}

/** Starts an ended session's agent in a terminal, once however often it is asked. */
export class Resumer implements vscode.Disposable {
  /** By session key, from the request until the terminal closes or the session's own liveness shows its agent. */
  readonly #started = new Map<string, Promise<vscode.Terminal>>();
  readonly #owned: vscode.Disposable;

  constructor(store: Store) {
    this.#owned = store.onDidChange((changes) => {
      for (const { after } of changes) if (after?.liveness === "alive") this.#started.delete(after.key);
    });
  }

  async resume(session: Session): Promise<void> {
    const starting = this.terminalOf(session.key).then((terminal) => terminal ?? startAgent(session));
    this.#started.set(session.key, starting);
    (await starting).show();
  }

  /** The terminal in which this window resumed the session. Some agents leave no other sign of where they run. */
  async terminalOf(key: string): Promise<vscode.Terminal | undefined> {
    // A failed start was reported by the request that made it.
    const terminal = await this.#started.get(key)?.catch(() => undefined);
    return terminal?.exitStatus ? undefined : terminal;
  }

  dispose(): void {
    this.#owned.dispose();
  }
}
