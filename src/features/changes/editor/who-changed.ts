import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import * as vscode from "vscode";
import { oneLine, plural } from "../../../model/text";
import { ago, titleOf } from "../../../model/words";
import type { Backend } from "../../../ui/backend";
import { asIconText } from "../../../ui/escape";
import type { ChangesCalls, Touch, Touches } from "../types";

const REDRAW_MS = 100;
const ICONS = { added: "diff-added", modified: "diff-modified", deleted: "diff-removed" };

type Item = vscode.QuickPickItem & { touch?: Touch };

let lastId = 0;

function itemsOf({ store }: Backend, { touches, problems, isDone }: Touches): Item[] {
  const notice = (label: string, detail = ""): Item => ({
    label: asIconText(label),
    detail: asIconText(detail),
    alwaysShow: true,
  });
  const found = touches.flatMap((touch): Item | never[] => {
    const session = store.sessions.get(touch.key);
    const detail = [session?.agentName, touch.action, touch.at && ago(touch.at, Date.now())]
      .filter(Boolean)
      .join(" · ");
    return session
      ? { label: asIconText(titleOf(session)), detail, iconPath: new vscode.ThemeIcon(ICONS[touch.action]), touch }
      : [];
  });
  if (!isDone) return found;
  const unread = store.status?.unread ?? 0;
  return [
    ...(found.length > 0
      ? found
      : [notice("No session's edits changed it.", "What shell commands change is not known.")]),
    ...(unread > 0 ? [notice(`${plural(unread, "transcript")} not read yet, and not looked in.`)] : []),
    ...problems.map((problem) => notice(problem.message, problem.path)),
  ];
}

/** Lists the sessions as they are found, and opens the chosen one's conversation at its newest edit of the file. */
export async function whoChanged(backend: Backend, given: unknown): Promise<void> {
  const uri = given instanceof vscode.Uri ? given : vscode.window.activeTextEditor?.document.uri;
  if (uri?.scheme !== "file") throw new Error("Open a file first, or choose one in the Explorer.");
  const [calls, id, picker] = [backend.callsOf<ChangesCalls>(), ++lastId, vscode.window.createQuickPick<Item>()];
  Object.assign(picker, {
    title: `Sessions that changed ${oneLine(path.basename(uri.fsPath))}`,
    busy: true,
    matchOnDetail: true,
    keepScrollPosition: true,
  });
  const choice = new Promise<Touch | undefined>((resolve) => {
    picker.onDidAccept(() => resolve(picker.selectedItems[0]?.touch));
    picker.onDidHide(() => resolve(undefined));
  });
  const follow = async () => {
    await calls.startTouched(id, uri.fsPath);
    for (
      let found = await calls.touchedSoFar(id);
      found;
      found = await delay(REDRAW_MS).then(() => calls.touchedSoFar(id))
    ) {
      // A new list would move the user back to its top.
      const [items, active] = [itemsOf(backend, found), picker.activeItems[0]?.touch?.key];
      if (items.length !== picker.items.length) {
        picker.items = items;
        picker.activeItems = items.filter(({ touch }, index) => (active ? touch?.key === active : index === 0));
      }
      picker.busy = !found.isDone;
      if (found.isDone) break;
    }
    return choice;
  };
  picker.show();
  const touch = await Promise.race([choice, follow()]).finally(() => {
    picker.dispose();
    return calls.stopTouched(id);
  });
  if (!touch) return;
  const { key, line, earlierTranscript } = touch.place;
  await vscode.commands.executeCommand("contextRing._showConversationAt", key, line, earlierTranscript);
}
