import * as vscode from "vscode";
import type { Backend } from "../../../ui/backend";
import type { Terminals } from "../../../ui/navigation/terminals";
import { isUnseen } from "../../../ui/session-actions";
import type { AttentionCalls } from "../types";

export async function markSeen(backend: Backend, keys: Iterable<string>): Promise<void> {
  const unseen = [...keys].filter((key) => backend.store.sessions.get(key)?.attention?.kind === "finished");
  if (unseen.length > 0) await backend.callsOf<AttentionCalls>().markSeen(unseen);
}

/** Marks a finished turn as seen when the user goes to its terminal, or is known to be looking at it. */
export function registerSeen(backend: Backend, terminals: Terminals): vscode.Disposable {
  const markActive = (isLookingAt: (key: string) => boolean) => {
    const key = terminals.activeKey;
    if (key !== undefined && isLookingAt(key)) backend.inBackground(() => markSeen(backend, [key]));
  };
  const markInFront = () => markActive((key) => terminals.isInFront(key));
  let lastActive = { terminal: vscode.window.activeTerminal, key: terminals.activeKey };
  return vscode.Disposable.from(
    backend.store.onDidChange((changes) => changes.some(({ after }) => after && isUnseen(after)) && markInFront()),
    vscode.window.onDidChangeWindowState(markInFront),
    vscode.window.tabGroups.onDidChangeTabs(markInFront),
    terminals.onDidChange(() => {
      const [before, active] = [lastActive, { terminal: vscode.window.activeTerminal, key: terminals.activeKey }];
      lastActive = active;
      // A first match, or a terminal that a reload restores, is not the user going there.
      const hasSwitched =
        before.terminal !== undefined &&
        (before.terminal !== active.terminal || (before.key !== undefined && before.key !== active.key));
      markActive(() => hasSwitched && vscode.window.state.focused);
    }),
  );
}
