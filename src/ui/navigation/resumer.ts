import * as vscode from "vscode";
import which from "which";
import { hasOwnProcess } from "../../model/places";
import type { Launch, Session } from "../../model/session";
import { truncate } from "../../model/text";
import { titleOf } from "../../model/words";
import { asIconText } from "../escape";
import { mayBeRunning } from "../session-actions";
import type { Store } from "../store";
import { keptOpenOnFailure } from "./launcher";
import { whereabouts } from "./whereabouts";

function resumeLaunchOf(session: Session): Launch {
  if (!session.resume) throw new Error("This session cannot be resumed from here.");
  if (!mayBeRunning(session)) return session.resume;
  throw new Error(`It ${session.liveness === "alive" ? "is still" : "may still be"} running. ${whereabouts(session)}`);
}

async function startAgent(session: Session, launch: Launch): Promise<vscode.Terminal> {
  if (session.cwd === null) throw new Error("This session records no folder to open it in.");
  const cwd = vscode.Uri.file(session.cwd);
  await vscode.workspace.fs.stat(cwd).then(undefined, () => {
    throw new Error(`Its folder, ${session.cwd}, cannot be found.`);
  });
  // A bare name that is not on PATH could be looked for in the session's folder.
  const agent = await which(launch.program, { nothrow: true });
  if (!agent)
    throw new Error(`${launch.program} is not on the editor's PATH, so the session cannot be opened from here.`);
  const { program, args, env } = keptOpenOnFailure({ ...launch, program: agent });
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

/** Starts a session's agent in a terminal, once however often it is asked. */
export class Resumer implements vscode.Disposable {
  /** By session key, from the request until the terminal closes or the session's own process leads to it. */
  readonly #started = new Map<string, Promise<vscode.Terminal>>();
  readonly #owned: vscode.Disposable;

  constructor(store: Store) {
    this.#owned = store.onDidChange((changes) => {
      for (const { after } of changes) if (after && hasOwnProcess(after)) this.#started.delete(after.key);
    });
  }

  resume(session: Session): Promise<void> {
    return this.#open(session, () => resumeLaunchOf(session));
  }

  /** Brings a running background job into a terminal. */
  async attach(session: Session): Promise<void> {
    const { attach } = session;
    if (attach) await this.#open(session, () => attach);
  }

  async #open(session: Session, launch: () => Launch): Promise<void> {
    const starting = this.terminalOf(session.key).then((terminal) => terminal ?? startAgent(session, launch()));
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
