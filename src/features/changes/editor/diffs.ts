// Changes in the editor's own multi-file diff. Both sides are documents of ours, which the editor cannot save.
import path from "node:path";
import * as vscode from "vscode";
import { collisionsOf, totalText } from "../../../model/change-words";
import type { Session } from "../../../model/session";
import { oneLine, truncate } from "../../../model/text";
import { titleOf } from "../../../model/words";
import type { Backend } from "../../../ui/backend";
import { asNotification } from "../../../ui/escape";
import { type ChangesCalls, type FileChange, type Span, totalOf } from "../types";

const SCHEME = "context-ring-change";
/** The editor asks for a file's text as it scrolls into view. An older diff is made again from its transcripts. */
const KEPT_DIFFS = 4;

/** In a document's query, so that a tab can be restored. `shownAt` keeps a newer diff apart from an open one. */
interface Source {
  key: string;
  span: Span;
  shownAt: number;
}

function folderOf(change: FileChange, { cwd }: Session): string {
  const folder = path.relative(cwd ?? "", path.dirname(change.path));
  return cwd === null || folder.startsWith("..") ? path.dirname(change.path) : folder;
}

const shortTitle = (session: Session) => truncate(oneLine(titleOf(session)), 32);

export class Diffs implements vscode.Disposable {
  readonly #kept = new Map<string, Promise<FileChange[]>>();
  readonly #provider = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: ({ query }) => this.#textOf(JSON.parse(query)),
  });

  constructor(private readonly backend: Backend) {}

  async show(session: Session, span: Span): Promise<void> {
    const source = { key: session.key, span, shownAt: Date.now() };
    const changes = await this.#read(source);
    const since = span === "all" ? "" : " since your last prompt";
    if (changes.length === 0) {
      const text = `The edits of “${shortTitle(session)}” changed no file${since}. What shell commands change is not known.`;
      return void vscode.window.showInformationMessage(asNotification(text));
    }
    const entries = changes.map((change) => entryOf(source, change, folderOf(change, session)));
    await vscode.commands.executeCommand(
      "vscode.changes",
      `${totalText(totalOf(changes))}${since}: ${shortTitle(session)}`,
      entries,
    );
  }

  /** Each session's own change to the files in question, one above the other. */
  async showOverlap(session: Session): Promise<void> {
    const collisions = collisionsOf(session);
    const others = [
      ...new Set(collisions.flatMap((overlap) => this.backend.store.sessions.get(overlap.with ?? "") ?? [])),
    ];
    const entries: [string, ReturnType<typeof entryOf>][] = [];
    for (const author of [session, ...others]) {
      const source: Source = { key: author.key, span: "all", shownAt: Date.now() };
      const isInQuestion = (change: FileChange) =>
        collisions.some(
          (overlap) => overlap.path === change.path || (overlap.kind === "checkout" && author === session),
        );
      const name = `${author.agentName} “${shortTitle(author).replaceAll("/", "∕")}”`;
      for (const change of (await this.#read(source)).filter(isInQuestion)) {
        const heading = [folderOf(change, session), name].filter(Boolean).join(" · ");
        entries.push([change.path, entryOf(source, change, heading)]);
      }
    }
    if (entries.length === 0) throw new Error("The sessions no longer overlap.");
    const byFile = entries.sort(([a], [b]) => a.localeCompare(b)).map(([, entry]) => entry);
    await vscode.commands.executeCommand("vscode.changes", `Overlap: ${shortTitle(session)}`, byFile);
    await this.backend.callsOf<ChangesCalls>().markCheckoutSeen(session.key);
  }

  dispose(): void {
    this.#provider.dispose();
  }

  #read({ key, span, shownAt }: Source): Promise<FileChange[]> {
    const id = `${key} ${span} ${shownAt}`;
    const known = this.#kept.get(id);
    if (known) return known;
    const reading = vscode.window.withProgress(
      { location: vscode.ProgressLocation.Window, title: "Reading the changes" },
      () => this.backend.callsOf<ChangesCalls>().changesOf(key, span),
    );
    const changes = Promise.resolve(reading);
    changes.catch(() => this.#kept.delete(id));
    for (const old of [...this.#kept.keys()].slice(0, 1 - KEPT_DIFFS)) this.#kept.delete(old);
    this.#kept.set(id, changes);
    return changes;
  }

  async #textOf({ file, side, ...source }: Source & { file: string; side: "before" | "after" }): Promise<string> {
    await this.#untilListed(source.key);
    const change = (await this.#read(source)).find((each) => each.path === file);
    const note = change?.doubt && (side === "after" || change.after === null) ? `⋯ Not exact. ${change.doubt}\n` : "";
    return note + (change?.[side] ?? "");
  }

  /** A restored tab asks before the worker has listed its session. */
  async #untilListed(key: string): Promise<void> {
    const { store } = this.backend;
    const isReady = () => store.sessions.has(key) || store.status?.isStarting === false;
    if (isReady()) return;
    await new Promise<void>((resolve) => {
      const listening = store.onDidChange(() => isReady() && resolve(void listening.dispose()));
    });
  }
}

/** The editor heads each file with its document's name and folder. */
function entryOf(source: Source, change: FileChange, folder: string) {
  const parts = [change.doubt && "(not exact)", ...folder.split(/[\\/]/), path.basename(change.path)].filter(Boolean);
  const uriOf = (side: "before" | "after") =>
    change[side] === null
      ? undefined
      : vscode.Uri.from({
          scheme: SCHEME,
          path: `/${oneLine(parts.join("/"))}`,
          query: JSON.stringify({ ...source, file: change.path, side }),
        });
  return [uriOf("after") ?? uriOf("before"), uriOf("before"), uriOf("after")];
}
