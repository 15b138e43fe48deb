import { setTimeout as breathe } from "node:timers/promises";
import * as vscode from "vscode";
import { byRelevance, type PlacedSession } from "../../model/relevance";
import type { Session } from "../../model/session";
import { ago, figure, stateAndMarks, titleOf } from "../../model/words";
import { folderName } from "../describe";
import { asIconText } from "../escape";
import { ringIcon } from "../icons";
import type { Snapshot } from "../snapshot";

/** Sending ten thousand items to the window would stall the editor, so the search is ours and this is its page. */
const MAX_ITEMS = 100;
const SLICE = 1000;

type Item = vscode.QuickPickItem & { key: string };

function itemOf(session: PlacedSession, now: number): Item {
  const age = session.lastActivityAt && ago(session.lastActivityAt, now);
  return {
    key: session.key,
    label: asIconText(titleOf(session)),
    iconPath: new vscode.ThemeIcon(ringIcon(session.context)),
    description: asIconText([figure(session.context), stateAndMarks(session)].filter(Boolean).join(" · ")),
    detail: asIconText(
      [folderName(session.project), session.branch, session.agentName, age].filter(Boolean).join(" · "),
    ),
    alwaysShow: true,
  };
}

/** The most relevant matches. It goes a slice at a time, since other extensions share this thread. */
async function search(sessions: PlacedSession[], query: string): Promise<PlacedSession[]> {
  const words = query
    .split(/\s+/)
    .filter(Boolean)
    .map((word) => new RegExp(word.replace(/\W/g, "\\$&"), "i"));
  const matches = ({ title, cwd, branch, agentName, activity, id }: Session) =>
    words.every((word) => [title, cwd, branch, agentName, activity, id].some((field) => field && word.test(field)));
  let best: PlacedSession[] = [];
  for (let from = 0; from < sessions.length; from += SLICE) {
    if (from > 0) await breathe();
    const found = sessions.slice(from, from + SLICE).filter(matches);
    best = [...best, ...found].sort(byRelevance).slice(0, MAX_ITEMS);
  }
  return best;
}

/** Resolves to the chosen session's key. */
export function pickSession(
  snapshot: Snapshot,
  prompt: string,
  applies: (session: Session) => boolean,
): Promise<string | undefined> {
  const sessions = [...snapshot.sessions.values()].filter(applies);
  if (sessions.length === 0) {
    void vscode.window.showInformationMessage("There is no session that this applies to.");
    return Promise.resolve(undefined);
  }
  const picker = vscode.window.createQuickPick<Item>();
  const fill = async (query: string) => {
    const found = await search(sessions, query);
    if (query === picker.value) picker.items = found.map((session) => itemOf(session, Date.now()));
  };
  picker.title = prompt;
  picker.placeholder = "Search by title, folder, branch, agent or id";
  void fill("");
  return new Promise<string | undefined>((resolve) => {
    picker.onDidChangeValue(fill);
    picker.onDidAccept(() => resolve(picker.selectedItems[0]?.key));
    picker.onDidHide(() => resolve(undefined));
    picker.show();
  }).finally(() => picker.dispose());
}
