// Jump and Resume, for a session on another host.
import * as vscode from "vscode";
import { isWaiting, needsUser } from "../../../model/relevance";
import type { Session } from "../../../model/session";
import { truncate } from "../../../model/text";
import { titleOf } from "../../../model/words";
import type { Services } from "../../../ui/commands";
import { asNotification } from "../../../ui/escape";
import { canResume } from "../../../ui/session-actions";
import type { HostsCalls, Way } from "../types";

const nameOf = (session: Session) => `“${truncate(titleOf(session), 60)}”`;
const run = (command: string, { key }: Session) => vscode.commands.executeCommand(`contextRing.${command}`, key);

/** It does not wait for the answer, so that "Resume all" can go on to the next session. */
function offer(text: string, session: Session, actions: Record<string, () => unknown>): void {
  const all = { ...actions, ...(session.transcript && { "Show session": () => run("showSession", session) }) };
  void vscode.window
    .showInformationMessage(asNotification(text), ...Object.keys(all))
    .then((answer) => Object.entries(all).find(([title]) => title === answer)?.[1]());
}

/** Goes to the terminal that was opened for the session before, if that is still there. */
async function take({ launch, command }: Way, session: Session, { navigation, resumer, terminals }: Services) {
  if (!launch) {
    const text = `Run this in a terminal on ${session.host}: ${command}`;
    return offer(text, session, { "Copy command": () => vscode.env.clipboard.writeText(command) });
  }
  if (!(await resumer.open(session, launch))) {
    const { place, hasProcess } = await terminals.sight(session.key);
    if (place) place.terminal.show();
    else return hasProcess && offer(`${nameOf(session)} is open in a terminal of another window.`, session, {});
  }
  navigation.noteShown(session.key);
}

export async function jumpOnHost(session: Session, services: Services): Promise<unknown> {
  const { key, host, cwd, live, unheardSince } = session;
  const where = `on ${host}${cwd ? `, in ${cwd}` : ""}`;
  if (unheardSince)
    return offer(`${nameOf(session)} was last seen ${where}, which does not answer now.`, session, {
      Doctor: () => run("doctor", session),
    });
  if (!live && !isWaiting(session)) {
    if (needsUser(session) && session.transcript) return run("showSession", session);
    return offer(
      `${nameOf(session)} ran ${where}.`,
      session,
      canResume(session) ? { Resume: () => run("resume", session) } : {},
    );
  }
  const way = await services.backend.callsOf<HostsCalls>().wayToJump(key);
  if (way) return take(way, session, services);
  const { place } = await services.terminals.sight(key);
  if (!place)
    return offer(`${nameOf(session)} runs ${where}. It is not in tmux, so no terminal here can show it.`, session, {});
  place.terminal.show();
  return services.navigation.noteShown(key);
}

export async function resumeOnHost(session: Session, services: Services): Promise<void> {
  const way = await services.backend.callsOf<HostsCalls>().wayToResume(session.key);
  if (way) await take(way, session, services);
}
