import * as vscode from "vscode";
import { byRelevance, type PlacedSession } from "../../model/relevance";
import type { Session } from "../../model/session";
import { ago, figure, stateAndMarks, titleOf } from "../../model/words";
import { folderName } from "../describe";
import { asIconText } from "../escape";
import { ringIcon } from "../icons";
import type { Snapshot } from "../snapshot";

/** Sending ten thousand items to the window would stall the editor, so the search is ours and this is its page. */
const MAX_ITEMS = 200;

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

/** The most relevant matches, found without sorting them all. */
function search(sessions: PlacedSession[], query: string): PlacedSession[] {
  const words = query
    .split(/\s+/)
    .filter(Boolean)
    .map((word) => new RegExp(word.replace(/\W/g, "\\$&"), "i"));
  const matches = ({ title, cwd, branch, agentName, activity, id }: Session) =>
    words.every((word) => [title, cwd, branch, agentName, activity, id].some((field) => field && word.test(field)));
  const found: PlacedSession[] = [];
  let worst: PlacedSession | undefined;
  for (const session of sessions) {
    if ((worst && byRelevance(session, worst) > 0) || !matches(session) || found.push(session) < 2 * MAX_ITEMS)
      continue;
    found.sort(byRelevance).length = MAX_ITEMS;
    worst = found.at(-1);
  }
  return found.sort(byRelevance).slice(0, MAX_ITEMS);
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
  const fill = (query: string) => {
    picker.items = search(sessions, query).map((session) => itemOf(session, Date.now()));
  };
  picker.title = prompt;
  picker.placeholder = "Search by title, folder, branch, agent or id";
  fill("");
  return new Promise<string | undefined>((resolve) => {
    picker.onDidChangeValue(fill);
    picker.onDidAccept(() => resolve(picker.selectedItems[0]?.key));
    picker.onDidHide(() => resolve(undefined));
    picker.show();
  }).finally(() => picker.dispose());
}
