import { setTimeout as delay } from "node:timers/promises";
import * as vscode from "vscode";
import { type Notice, noticesFor } from "../model/notices";
import type { PlacedSession } from "../model/relevance";
import { parseTime } from "../model/time";
import type { Backend } from "./backend";
import { asNotification } from "./escape";
import type { Navigation } from "./navigation";
import type { Terminals } from "./navigation/terminals";
import { changeSetting } from "./settings";

/** Every window sees the same event. The one that the user is most likely to look at claims it first. */
const CLAIM_DELAY_MS = { focused: 500, ownWorkspace: 1500, other: 2500 };

export function registerNotices(backend: Backend, terminals: Terminals, navigation: Navigation): vscode.Disposable {
  const { store } = backend;
  const startedAt = Date.now();
  const workingSince = new Map<string, number | null>();

  async function raise({ episode, setting, text }: Notice, session: PlacedSession): Promise<void> {
    const { focused } = vscode.window.state;
    await delay(CLAIM_DELAY_MS[focused ? "focused" : session.inWorkspace ? "ownWorkspace" : "other"]);
    const isOver = setting === "notify.waiting" && store.sessions.get(session.key)?.activity !== "waiting";
    if (isOver || !(await backend.calls.claimNotice(episode))) return;
    // Claimed all the same, so that no other window raises it. A stall is not something that a terminal shows.
    if (setting !== "notify.stalled" && vscode.window.state.focused && terminals.activeKey === session.key) return;

    const actions = ["Show", ...(setting === "notify.stalled" ? ["Protect"] : []), "Turn off"];
    const answer = await vscode.window.showInformationMessage(asNotification(text), ...actions);
    if (answer === "Show") await navigation.show(session.key);
    if (answer === "Protect") await vscode.commands.executeCommand("contextRing.protect", session.key);
    if (answer === "Turn off") await changeSetting(setting, false);
  }

  return store.onDidChange((changes) => {
    const settings = store.status?.settings;
    for (const { before, after } of changes) {
      const key = (after ?? before)?.key ?? "";
      const circumstances = settings && {
        settings,
        startedAt,
        workingSince: workingSince.get(key) ?? null,
        now: Date.now(),
      };
      if (after?.activity !== "working") workingSince.delete(key);
      else if (!workingSince.has(key)) workingSince.set(key, parseTime(after.activitySince));
      if (!after || !circumstances) continue;
      for (const notice of noticesFor(before, after, circumstances)) backend.inBackground(() => raise(notice, after));
    }
  });
}
