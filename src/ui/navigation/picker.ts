import * as vscode from "vscode";
import type { PlacedSession } from "../../model/places";
import type { Session } from "../../model/session";
import { ago, fullCount, fullness, stateAndMarks, titleOf } from "../../model/words";
import { asIconText } from "../escape";
import { ringIcon } from "../icons";
import { type NameProject, projectNamer, projectsOf } from "../project-names";
import type { Snapshot } from "../snapshot";
import { searchSessions } from "./search";

/** Sending ten thousand items to the window would stall the editor, so the search is ours and sends only its best. */
const MAX_ITEMS = 100;

type Item = vscode.QuickPickItem & { key: string };

function itemOf(session: PlacedSession, nameOf: NameProject, now: number): Item {
  const age = session.lastActivityAt && ago(session.lastActivityAt, now);
  return {
    key: session.key,
    label: asIconText(titleOf(session)),
    iconPath: new vscode.ThemeIcon(ringIcon(session.context)),
    description: asIconText([fullness(session.context), stateAndMarks(session)].filter(Boolean).join(" · ")),
    detail: asIconText([nameOf(session.project), session.branch, session.agentName, age].filter(Boolean).join(" · ")),
    alwaysShow: true,
  };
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
  const nameOf = projectNamer(projectsOf(sessions));
  const picker = vscode.window.createQuickPick<Item>();
  picker.title = prompt;
  picker.placeholder = "Search by title, folder, branch, agent, state or id";
  // The editor would sort the matches by label. It honours this property, though its stable typings lack it.
  Object.assign(picker, { sortByLabel: false });

  let listedQuery: string | undefined;
  async function list(query: string): Promise<void> {
    const { best, total } = await searchSessions(sessions, query, MAX_ITEMS);
    if (query !== picker.value) return;
    listedQuery = query;
    picker.items = best.map((session) => itemOf(session, nameOf, Date.now()));
    picker.title = total > best.length ? `${prompt} (${best.length} of ${fullCount(total)}; type to narrow)` : prompt;
  }

  /** Enter can arrive before the list has caught up with what was typed or pasted. */
  async function chosenKey(): Promise<string | undefined> {
    if (listedQuery === picker.value) return picker.selectedItems[0]?.key;
    return (await searchSessions(sessions, picker.value, 1)).best[0]?.key;
  }

  void list("");
  return new Promise<string | undefined>((resolve) => {
    picker.onDidChangeValue(list);
    picker.onDidAccept(async () => {
      const key = await chosenKey();
      if (key !== undefined) resolve(key);
    });
    picker.onDidHide(() => resolve(undefined));
    picker.show();
  }).finally(() => picker.dispose());
}
