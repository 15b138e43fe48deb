import os from "node:os";
import * as vscode from "vscode";
import which from "which";
import { hasOwnProcess } from "../../model/places";
import type { Launch, Session } from "../../model/session";
import { truncate } from "../../model/text";
import { titleOf } from "../../model/words";
import type { Backend } from "../backend";
import { asIconText } from "../escape";
import { underLauncher } from "./launcher";

/** For a session on another host, the launch itself goes to its folder. */
async function folderOf({ cwd, host }: Session): Promise<vscode.Uri> {
  if (host !== null) return vscode.Uri.file(os.homedir());
  if (cwd === null) throw new Error("This session records no folder to open it in.");
  const folder = vscode.Uri.file(cwd);
  await vscode.workspace.fs.stat(folder).then(undefined, () => {
    throw new Error(`Its folder, ${cwd}, cannot be found.`);
  });
  return folder;
}

/** Opens a session in a new terminal, once however often and in however many windows it is asked. */
export class Resumer implements vscode.Disposable {
  readonly #owned: vscode.Disposable;

  constructor(private readonly backend: Backend) {
    // An agent that says which session it has may go on to another, as after `/clear`, and its launcher would not know.
    this.#owned = backend.store.onDidChange((changes) => {
      for (const { before, after } of changes) {
        // A terminal on another host can outlast the agent in it.
        const hasEndedOnHost = after?.host && before?.live && after.liveness === "dead";
        if (after && (hasEndedOnHost || (hasOwnProcess(after) && !(before && hasOwnProcess(before)))))
          backend.inBackground((calls) => calls.forgetLaunch(after.key));
      }
    });
  }

  /** False if some window has opened the session already. */
  async open(session: Session, launch: Launch): Promise<boolean> {
    const cwd = await folderOf(session);
    // A bare name that is not on PATH could be looked for in the session's folder.
    const agent = await which(launch.program, { nothrow: true });
    if (!agent)
      throw new Error(`${launch.program} is not on the editor's PATH, so the session cannot be opened from here.`);
    const claim = await this.backend.calls.claimLaunch(session.key);
    if (claim === undefined) return false;
    const { program, args, env } = underLauncher({ ...launch, program: agent }, claim);
    const terminal = vscode.window.createTerminal({
      name: asIconText(truncate(titleOf(session), 30)),
      shellPath: program,
      shellArgs: args,
      cwd,
      env,
      // The Python extensions type an activation command into each new terminal, unless it was created hidden.
      hideFromUser: true,
    });
    terminal.show();
    return true;
  }

  dispose(): void {
    this.#owned.dispose();
  }
}
