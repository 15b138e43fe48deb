import { setTimeout as delay } from "node:timers/promises";
import * as vscode from "vscode";
import type { Problem } from "../../../model/problem";
import { oneLine, plural } from "../../../model/text";
import type { Backend } from "../../../ui/backend";
import { registerCommands, type Services } from "../../../ui/commands";
import { asIconText } from "../../../ui/escape";
import { folderName } from "../../../ui/project-names";
import type { Snapshot } from "../../../ui/snapshot";
import type { Mark, SearchCalls } from "../types";
import { type Hit, queryError, type SearchResult } from "../types";
import { type Filters, hitText, keysWithin, ROLE_ICONS, searchTitle } from "./items";

const MAX_HITS = 200;
const MAX_PROBLEMS = 20;
const REDRAW_MS = 100;

type Item = vscode.QuickPickItem & { hit?: Hit; filterValue?: string };
type Field = "project" | "agentName";

const button = (icon: string, tooltip: string) => ({ iconPath: new vscode.ThemeIcon(icon), tooltip });
const BUTTONS = {
  project: button("folder", "Filter by project"),
  agent: button("hubot", "Filter by agent"),
  tools: button("tools", "Include or leave out tool output"),
};

const isListed = ({ status }: Snapshot) =>
  status?.isStarting === false && (status.scan === null || status.unread === 0);

const notice = (label: string, detail = ""): Item => ({
  label: asIconText(label),
  detail: asIconText(detail),
  iconPath: new vscode.ThemeIcon("warning"),
  alwaysShow: true,
});

let lastSearchId = 0;
/** Kept in memory only, since it may be a secret that the user is looking for. */
let lastQuery = "";

class SearchPicker {
  readonly #picker = vscode.window.createQuickPick<Item>();
  readonly #filters: Filters = { tools: false };
  #searchId = 0;
  /** The search that the list shows. */
  #listedId = 0;
  /** Enter came before the first hit did. */
  #opensFirstHit = false;
  /** Set while the list offers a filter's values. A second picker would hide this one, and race its return. */
  #choosing: Field | undefined;
  #isTooEarly = false;
  readonly #logged = new Set<string>();
  #choose: (hit: Hit | undefined) => void = () => {};
  #fail: (error: unknown) => void = () => {};

  constructor(private readonly backend: Backend) {}

  pick(): Promise<Hit | undefined> {
    const picker = this.#picker;
    picker.keepScrollPosition = true;
    // A page that had the focus takes it back a moment after the palette closes, which would close the search.
    picker.ignoreFocusOut = true;
    // The editor would sort the matches by label. It honours this property, though its stable typings lack it.
    Object.assign(picker, { sortByLabel: false });
    picker.onDidChangeValue(() => this.#choosing || this.#restart());
    picker.onDidTriggerButton((pressed) => this.#changeFilter(pressed));
    picker.onDidAccept(() => {
      const [item] = picker.selectedItems;
      // An Enter that crosses a new list on its way selects nothing in it.
      const hit = (item ?? picker.items[0])?.hit;
      if (this.#choosing) {
        if (!item) return;
        this.#filters[this.#choosing] = item.filterValue;
        this.#showQuery();
      } else if (this.#listedId !== this.#searchId) this.#opensFirstHit = true;
      else if (hit) this.#choose(hit);
    });
    picker.onDidHide(() => this.#choose(undefined));
    // A search that began before the sessions were listed has missed some.
    const listing = this.backend.store.onDidChange(() => {
      if (this.#isTooEarly && isListed(this.backend.store) && !this.#choosing) this.#restart();
    });
    return new Promise<Hit | undefined>((resolve, reject) => {
      [this.#choose, this.#fail] = [resolve, reject];
      this.#showQuery();
      picker.show();
    }).finally(() => {
      this.#stop();
      listing.dispose();
      picker.dispose();
    });
  }

  #stop(): void {
    const id = this.#searchId;
    this.#searchId = ++lastSearchId;
    this.backend.inBackground(() => this.backend.callsOf<SearchCalls>().stopSearch(id));
  }

  #showQuery(): void {
    this.#choosing = undefined;
    Object.assign(this.#picker, {
      value: lastQuery,
      placeholder: "Text in any prompt or reply",
      buttons: Object.values(BUTTONS),
      matchOnDescription: false,
    });
    this.#restart();
  }

  #restart(): void {
    const picker = this.#picker;
    lastQuery = picker.value;
    this.#stop();
    this.#opensFirstHit = false;
    this.#isTooEarly = !isListed(this.backend.store);
    const error = queryError(picker.value);
    picker.title = searchTitle(this.#filters, undefined);
    picker.items = error && picker.value.trim() ? [notice(error)] : [];
    picker.busy = !error;
    if (!error) this.#follow(this.#searchId).catch(this.#fail);
  }

  async #follow(id: number): Promise<void> {
    const [calls, { store }] = [this.backend.callsOf<SearchCalls>(), this.backend];
    const keys = keysWithin(store, this.#filters);
    await calls.startSearch(id, { text: this.#picker.value, tools: this.#filters.tools, limit: MAX_HITS, keys });
    for (;;) {
      const result = await calls.searchProgress(id);
      if (!result || id !== this.#searchId) return;
      if (this.#opensFirstHit && result.hits[0]) return this.#choose(result.hits[0]);
      this.#draw(result);
      if (result.isDone) return;
      await delay(REDRAW_MS);
    }
  }

  #draw(result: SearchResult): void {
    const [picker, { store }, now] = [this.#picker, this.backend, Date.now()];
    const items: Item[] = result.hits.map((hit) => ({
      ...hitText(store, hit, now),
      iconPath: new vscode.ThemeIcon(ROLE_ICONS[hit.role]),
      alwaysShow: true,
      hit,
    }));
    // Once the user has moved down the list, new hits must not move them.
    const [active] = picker.activeItems;
    const place = ({ hit }: Item) => hit && `${hit.transcript} ${hit.address} ${hit.snippet}`;
    const stillActive = active && active !== picker.items[0] && items.find((item) => place(item) === place(active));
    picker.items = result.isDone ? [...items, ...this.#notices(result.problems)] : items;
    if (stillActive) picker.activeItems = [stillActive];
    picker.title = searchTitle(this.#filters, result);
    picker.busy = !result.isDone;
    this.#listedId = this.#searchId;
  }

  #notices(problems: Problem[]): Item[] {
    const { store, log } = this.backend;
    for (const line of problems.map(({ path, message }) => oneLine(`Search: ${path}: ${message}`))) {
      if (!this.#logged.has(line)) log.warn(line);
      this.#logged.add(line);
    }
    const unread = store.status?.unread ?? 0;
    const more = problems.length - MAX_PROBLEMS;
    return [
      ...(this.#isTooEarly ? [notice("Sessions are still being listed. The search will run again.")] : []),
      ...(unread > 0 ? [notice(`${plural(unread, "transcript")} not read yet, and not searched.`)] : []),
      ...problems.slice(0, MAX_PROBLEMS).map(({ path, message }) => notice(`${folderName(path)}: ${message}`, path)),
      ...(more > 0 ? [notice(`${plural(more, "more problem")}. Run Doctor to see them.`)] : []),
    ];
  }

  #changeFilter(pressed: vscode.QuickInputButton): void {
    if (pressed === vscode.QuickInputButtons.Back) this.#showQuery();
    else if (pressed !== BUTTONS.tools) this.#offerValues(pressed === BUTTONS.project ? "project" : "agentName");
    else {
      this.#filters.tools = !this.#filters.tools;
      this.#restart();
    }
  }

  #offerValues(field: Field): void {
    this.#stop();
    this.#choosing = field;
    const sessions = [...this.backend.store.sessions.values()];
    const own = new Set(sessions.flatMap((session) => (session.inWorkspace && session[field]) || []));
    const values = [...new Set(sessions.flatMap((session) => session[field] ?? []))];
    values.sort((a, b) => Number(own.has(b)) - Number(own.has(a)) || folderName(a).localeCompare(folderName(b)));
    const noun = field === "project" ? "project" : "agent";
    const items = values.map((value) => ({
      label: asIconText(field === "project" ? folderName(value) : value),
      description: field === "project" ? asIconText(value) : "",
      filterValue: value,
    }));
    Object.assign(this.#picker, {
      title: `Search which ${noun}?`,
      value: "",
      placeholder: "",
      buttons: [vscode.QuickInputButtons.Back],
      matchOnDescription: true,
      busy: false,
      items: [{ label: `Every ${noun}` }, ...items],
    });
  }
}

async function showSearch(backend: Backend): Promise<void> {
  const hit = await new SearchPicker(backend).pick();
  if (!hit) return;
  const { key, line, transcript, isEarlier, address, snippet, match } = hit;
  await vscode.commands.executeCommand(
    "contextRing._showConversationAt",
    key,
    line,
    isEarlier ? transcript : undefined,
    { address, snippet, match } satisfies Mark,
  );
}

export const registerSearch = ({ backend }: Services): vscode.Disposable =>
  registerCommands(backend, { search: () => showSearch(backend) });
