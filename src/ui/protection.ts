// The `protected` setting. The editor lets a workspace's list replace the user's, but here both apply.
import pLimit from "p-limit";
import * as vscode from "vscode";
import type { Session } from "../model/session";
import { isNamedBy } from "../model/stall";
import { SECOND } from "../model/time";

const KEY = "contextRing.protected";
const REREAD_MS = 10 * SECOND;
const { Global, Workspace } = vscode.ConfigurationTarget;
type Target = typeof Global | typeof Workspace;

/** An edit reads a list and writes it back whole, so two at once would lose one. */
const oneAtATime = pLimit(1);

/** Unchecked, so that an edit keeps whatever the user wrote. A lone value counts as a list of one. */
function entriesIn(target: Target): unknown[] {
  const values = vscode.workspace.getConfiguration().inspect<unknown>(KEY);
  return [(target === Global ? values?.globalValue : values?.workspaceValue) ?? []].flat();
}

export const protectedEntries = (): unknown[] => [...entriesIn(Global), ...entriesIn(Workspace)];

/**
 * A window may not have seen what another window saved, and in code-server it never does.
 * Any update makes the editor read the file again, and removing a key that is never set changes nothing in it.
 */
const rereadUserSettings = () => vscode.workspace.getConfiguration().update(`${KEY}NeverSet`, undefined, Global);

const names = (session: Session) => (entry: unknown) => typeof entry === "string" && isNamedBy(entry, session);

/** As the settings file has it now, which another window may just have written. */
export async function isProtectedNow(session: Session): Promise<boolean> {
  await oneAtATime(rereadUserSettings);
  return protectedEntries().some(names(session));
}

/** Keeps a window in a browser up to date with the list, while it has a session whose row depends on it. */
export function followProtection(sessions: () => Iterable<Session>, onError: (error: unknown) => void) {
  const depends = (session: Session) => session.stalled || session.unverified || (session.protected && session.live);
  const timer = setInterval(() => {
    if (vscode.env.uiKind === vscode.UIKind.Web && [...sessions()].some(depends))
      oneAtATime(rereadUserSettings).catch(onError);
  }, REREAD_MS);
  return new vscode.Disposable(() => clearInterval(timer));
}

function edit(target: Target, change: (entries: unknown[]) => unknown[]): Promise<void> {
  return oneAtATime(async () => {
    if (target === Global) await rereadUserSettings();
    const before = entriesIn(target);
    const after = change(before);
    if (after.length !== before.length) await vscode.workspace.getConfiguration().update(KEY, after, target);
  });
}

/** In the user's list, which every window reads and no repository shares. */
export function protect({ id }: Session): Promise<void> {
  return edit(Global, (entries) => (entries.includes(id) ? entries : [...entries, id]));
}

export async function unprotect(session: Session): Promise<void> {
  const without = (entries: unknown[]) => entries.filter((entry) => !names(session)(entry));
  await Promise.all([edit(Global, without), edit(Workspace, without)]);
}
