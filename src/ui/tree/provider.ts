import * as vscode from "vscode";
import { sessionTooltip } from "../describe";
import { MARKERS, type Marker, type Row } from "./rows";

const ROOT = "";
const SCHEME = "context-ring-marker";

const looksOf = ({ session: _session, children, ...looks }: Row) => JSON.stringify([looks, children !== undefined]);
const isMarker = (name: string): name is Marker => name in MARKERS;

/** A row names its marker in its URI, so decorations never need refreshing. */
export const decorations: vscode.FileDecorationProvider = {
  provideFileDecoration({ scheme, authority }) {
    if (scheme !== SCHEME || !isMarker(authority)) return undefined;
    const { badge, tooltip, color } = MARKERS[authority];
    return new vscode.FileDecoration(badge, tooltip, color === undefined ? undefined : new vscode.ThemeColor(color));
  },
};

/** Serves rows to the view by id, and refreshes no more of it than changed: a refresh closes hovers and menus. */
export class RowProvider implements vscode.TreeDataProvider<string>, vscode.Disposable {
  readonly #changed = new vscode.EventEmitter<string[] | undefined>();
  readonly onDidChangeTreeData = this.#changed.event;
  #rows = new Map<string, Row>();
  /** The children's ids of each row that the view has asked about. */
  #served = new Map<string, string[]>([[ROOT, []]]);

  show(top: Row[]): void {
    const [oldRows, oldServed] = [this.#rows, this.#served];
    this.#rows = new Map();
    this.#served = new Map();
    const changed: string[] = [];
    let hasMoved = false;

    const visit = (parent: string, rows: Row[]) => {
      const ids = this.#serve(parent, rows);
      hasMoved ||= ids.join("\n") !== oldServed.get(parent)?.join("\n");
      for (const row of rows) {
        const old = oldRows.get(row.id);
        if (old && (old.session !== row.session || looksOf(old) !== looksOf(row))) changed.push(row.id);
        if (oldServed.has(row.id)) visit(row.id, row.children?.() ?? []);
      }
    };
    visit(ROOT, top);
    if (hasMoved || changed.length > 0) this.#changed.fire(hasMoved ? undefined : changed);
  }

  getChildren(parent = ROOT): string[] {
    return this.#served.get(parent) ?? this.#serve(parent, this.#rows.get(parent)?.children?.() ?? []);
  }

  getTreeItem(id: string): vscode.TreeItem {
    const row = this.#rows.get(id) ?? { id, label: "" };
    const { None, Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
    const label: vscode.TreeItemLabel = { label: row.label, highlights: row.isLoud ? [[0, row.label.length]] : [] };
    const item = new vscode.TreeItem(label, row.children ? (row.expanded ? Expanded : Collapsed) : None);
    item.id = id;
    item.description = row.description ?? "";
    item.contextValue = row.traits ?? "";
    item.tooltip = row.tooltip;
    if (row.icon)
      item.iconPath = new vscode.ThemeIcon(
        row.icon,
        row.color === undefined ? undefined : new vscode.ThemeColor(row.color),
      );
    if (row.spoken) item.accessibilityInformation = { label: row.spoken };
    if (row.marker) item.resourceUri = vscode.Uri.from({ scheme: SCHEME, authority: row.marker, path: "/session" });
    if (row.command) item.command = { command: row.command, title: row.label, arguments: [row.session?.key ?? id] };
    return item;
  }

  resolveTreeItem(item: vscode.TreeItem, id: string): vscode.TreeItem {
    const session = this.#rows.get(id)?.session;
    if (session) item.tooltip = new vscode.MarkdownString(sessionTooltip(session, Date.now()));
    return item;
  }

  #serve(parent: string, rows: Row[]): string[] {
    const ids = rows.map(({ id }) => id);
    for (const row of rows) this.#rows.set(row.id, row);
    this.#served.set(parent, ids);
    return ids;
  }

  dispose(): void {
    this.#changed.dispose();
  }
}
