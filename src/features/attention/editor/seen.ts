import * as vscode from "vscode";
import { isClearedByLooking } from "../../../model/relevance";
import type { Session } from "../../../model/session";
import { SECOND } from "../../../model/time";
import type { Backend } from "../../../ui/backend";
import type { Terminals } from "../../../ui/navigation/terminals";
import type { AttentionCalls } from "../types";

/** Long enough to hear that the terminal before has closed, and to pass over one on the way to another. */
const STAY_MS = SECOND;

export async function markSeen(backend: Backend, keys: Iterable<string>, applies: (session: Session) => boolean) {
  const sessions = [...keys].flatMap((key) => backend.store.sessions.get(key) ?? []).filter(applies);
  if (sessions.length > 0) await backend.callsOf<AttentionCalls>().markSeen(sessions.map(({ key }) => key));
}

/** Marks a session as seen when the user goes to its terminal, or is known to be looking at it. */
export function registerSeen(backend: Backend, terminals: Terminals): vscode.Disposable {
  const mark = (key: string) => backend.inBackground(() => markSeen(backend, [key], isClearedByLooking));
  const activeNow = () => ({ terminal: vscode.window.activeTerminal, key: terminals.activeKey });
  let active = activeNow();
  let staying: NodeJS.Timeout | undefined;

  function markIfInFront(): void {
    const key = terminals.activeKey;
    if (key !== undefined && terminals.isInFront(key)) mark(key);
  }

  /** The editor also changes the active terminal by itself: when one closes, and when it restores them. */
  function hasUserLeft(before: typeof active): boolean {
    if (!before.terminal || !vscode.window.terminals.includes(before.terminal)) return false;
    return before.terminal !== active.terminal || terminals.placeOf(before.key ?? "") !== undefined;
  }

  function onTerminalsChange(): void {
    const before = active;
    active = activeNow();
    const { terminal, key } = active;
    if (terminal === before.terminal && key === before.key) return;
    clearTimeout(staying);
    markIfInFront();
    if (key === undefined || terminals.placeOf(key)?.isGuess) return;
    const needSince = () => backend.store.sessions.get(key)?.attention?.since;
    const since = needSince();
    staying = setTimeout(
      () => vscode.window.state.focused && hasUserLeft(before) && needSince() === since && mark(key),
      STAY_MS,
    );
  }

  return vscode.Disposable.from(
    backend.store.onDidChange(
      (changes) => changes.some(({ after }) => after && isClearedByLooking(after)) && markIfInFront(),
    ),
    vscode.window.onDidChangeWindowState(markIfInFront),
    vscode.window.tabGroups.onDidChangeTabs(markIfInFront),
    terminals.onDidChange(onTerminalsChange),
    new vscode.Disposable(() => clearTimeout(staying)),
  );
}
