import * as vscode from "vscode";
import which from "which";
import { byRelevance } from "../../model/relevance";
import type { Session } from "../../model/session";
import { truncate } from "../../model/text";
import { SECOND } from "../../model/time";
import { titleOf } from "../../model/words";
import type { Commands } from "../commands";
import { asIconText, asNotification } from "../escape";
import type { Store } from "../store";
import type { Terminals } from "./terminals";
import { whereabouts } from "./whereabouts";

const canResume = ({ resume, liveness }: Session) => resume !== null && liveness !== "alive";

/** Takes the user to a session. */
export class Navigation {
  #lastWaitingKey: string | undefined;

  constructor(
    private readonly store: Store,
    private readonly terminals: Terminals,
    commands: Commands,
  ) {
    for (const name of ["jump", "goToSession"])
      commands.addForSession(
        name,
        "Go to session",
        () => true,
        ({ key }) => this.show(key),
      );
    commands.addForSession("resume", "Resume which session?", canResume, resume);
    commands.add("nextWaiting", () => this.#nextWaiting());
  }

  async show(key: string): Promise<void> {
    const session = this.store.sessions.get(key);
    const terminal = this.terminals.of(key);
    if (!session) return;
    if (terminal) return terminal.show();

    const { tab } = session;
    // The agent's extension can only open the sessions of the workspace that it runs in.
    if (tab && session.live && session.inWorkspace && vscode.extensions.getExtension(tab.extension)) {
      const link = vscode.Uri.from({
        scheme: vscode.env.uriScheme,
        authority: tab.extension,
        path: tab.path,
        query: tab.query,
      });
      return void (await vscode.commands.executeCommand("vscode.open", link));
    }
    void this.#explain(session);
  }

  async #explain(session: Session): Promise<void> {
    const offers = new Map<string, string>();
    if (canResume(session)) offers.set("Resume", "contextRing.resume");
    if (session.transcript) offers.set("Show timeline", "contextRing.showTimeline");
    const answer = await vscode.window.showInformationMessage(asNotification(whereabouts(session)), ...offers.keys());
    const command = answer && offers.get(answer);
    if (command) await vscode.commands.executeCommand(command, session.key);
  }

  /** Goes round them, the longest waiting first. */
  async #nextWaiting(): Promise<void> {
    const waiting = [...this.store.sessions.values()]
      .filter(({ activity }) => activity === "waiting")
      .sort(byRelevance)
      .reverse();
    const next = waiting[(waiting.findIndex(({ key }) => key === this.#lastWaitingKey) + 1) % waiting.length];
    this.#lastWaitingKey = next?.key;
    if (next) await this.show(next.key);
    else vscode.window.setStatusBarMessage("No session is waiting", 3 * SECOND);
  }
}

/** The agent is the terminal's own process, so no shell ever sees the id or the folder. */
async function resume(session: Session): Promise<void> {
  if (!session.resume || session.cwd === null) throw new Error("This session cannot be resumed from here.");
  if (session.liveness === "alive") throw new Error(`It is still running. ${whereabouts(session)}`);
  const cwd = vscode.Uri.file(session.cwd);
  await vscode.workspace.fs.stat(cwd).then(undefined, () => {
    throw new Error(`Its folder, ${session.cwd}, cannot be found.`);
  });
  const { program, args, env } = session.resume;
  // Given a bare name that is not on PATH, the editor would look for it in the session's folder.
  const shellPath = await which(program, { nothrow: true });
  if (!shellPath)
    throw new Error(`${program} is not on the editor's PATH, so the session cannot be resumed from here.`);
  vscode.window
    .createTerminal({ name: asIconText(truncate(titleOf(session), 30)), shellPath, shellArgs: args, cwd, env })
    .show();
}
