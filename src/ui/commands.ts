import * as vscode from "vscode";
import { errorMessage } from "../model/problem";
import type { Session } from "../model/session";
import { findSession } from "../model/session-key";
import { SECOND } from "../model/time";
import type { Backend } from "./backend";
import { showDoctor } from "./doctor";
import type { Documents } from "./documents";
import { asNotification } from "./escape";
import { openManual } from "./manual";
import type { Navigation } from "./navigation";
import { pickSession } from "./navigation/picker";
import type { Resumer } from "./navigation/resumer";
import type { Pages } from "./page";
import type { Pin } from "./pin";
import { protect, unprotect } from "./protection";
import { rescan } from "./rescan";
import { showSearch } from "./search";
import { markSeen } from "./seen";
import { canResume, hasTranscript, isUnseen } from "./session-actions";
import { changeSetting, openFolderSettings } from "./settings";
import { changeStatusLine } from "./status-line";
import type { Store } from "./store";
import { openTranscript } from "./transcripts";
import type { UsagePage } from "./usage";

/** What the commands act on. */
export interface Services {
  backend: Backend;
  context: vscode.ExtensionContext;
  documents: Documents;
  navigation: Navigation;
  pages: Pages;
  pin: Pin;
  resumer: Resumer;
  usage: UsagePage;
}

/** A row passes its session's key. From the palette there is none, and the user picks among those that it `applies` to. */
interface SessionCommand {
  prompt: string;
  applies?: (session: Session) => boolean;
  run: (session: Session) => unknown;
}

type Command = ((...args: unknown[]) => unknown) | SessionCommand;

/** Every command, by its id under `contextRing.`. One that starts with `_` is not in the palette. */
function commandTable(services: Services): Record<string, Command> {
  const { backend, context, documents, navigation, pages, pin, resumer, usage } = services;
  const goToSession: SessionCommand = { prompt: "Go to session", run: ({ key }) => navigation.show(key) };
  return {
    goToSession,
    jump: goToSession,
    search: () => showSearch(backend),
    nextWaiting: () => navigation.showNextWaiting(),
    resume: { prompt: "Resume which session?", applies: canResume, run: (session) => resumer.resume(session) },

    showSession: { prompt: "Show which session?", applies: hasTranscript, run: (session) => pages.show(session) },
    showTimeline: {
      prompt: "Show the timeline of which session?",
      applies: hasTranscript,
      run: (session) => pages.show(session, { view: "timeline" }),
    },
    _showConversationAt: (key, line, transcript, mark) => pages.showConversationAt(key, line, transcript, mark),
    showUsage: () => usage.show(),
    forgetUsage: () => usage.forget(),
    openTranscript: { prompt: "Open which transcript?", applies: hasTranscript, run: openTranscript },
    copySessionId: { prompt: "Copy the id of which session?", run: copyId },

    markSeen: { prompt: "Mark which session as seen?", applies: isUnseen, run: ({ key }) => markSeen(backend, [key]) },
    markAllSeen: () => markSeen(backend, backend.store.sessions.keys()),
    _turnOffWaitNotices: () => changeSetting("notify.waiting", false),
    pin: { prompt: "Pin which session to the ring?", run: ({ key }) => pin.set(key) },
    unpin: () => pin.set(undefined),
    protect: {
      prompt: "Protect which session from stall notices?",
      applies: (session) => !session.protected && session.liveness !== "dead",
      run: protect,
    },
    unprotect: { prompt: "Unprotect which session?", applies: (session) => session.protected, run: unprotect },
    showWorkspaceOnly: () => changeSetting("tree.workspaceOnly", true),
    showAllWorkspaces: () => changeSetting("tree.workspaceOnly", false),
    _openFolderSettings: openFolderSettings,

    rescan: () => rescan(backend, "throttled"),
    _rescanNow: () => rescan(backend, "force"),
    rebuildIndex: () => rescan(backend, "rebuild"),
    connectStatusLine: () => changeStatusLine(backend, documents, "install"),
    disconnectStatusLine: () => changeStatusLine(backend, documents, "uninstall"),
    doctor: () => showDoctor(backend, documents, context.extension.packageJSON.version),
    openManual: () => openManual(context),
    showLog: () => backend.log.show(),
  };
}

async function copyId({ id }: Session): Promise<void> {
  await vscode.env.clipboard.writeText(id);
  vscode.window.setStatusBarMessage("Session id copied", 3 * SECOND);
}

async function runForSession({ prompt, applies = () => true, run }: SessionCommand, store: Store, key: unknown) {
  const chosen = typeof key === "string" ? key : await pickSession(store, prompt, applies);
  if (chosen === undefined) return;
  const session = findSession(store.sessions, chosen);
  if (!session) throw new Error("That session is no longer listed.");
  await run(session);
}

/** A command's failure reaches both the user and the log. */
export function registerCommands(services: Services): vscode.Disposable {
  const { store, log } = services.backend;
  const registered = Object.entries(commandTable(services)).map(([name, command]) =>
    vscode.commands.registerCommand(`contextRing.${name}`, async (...args: unknown[]) => {
      try {
        return await (typeof command === "function" ? command(...args) : runForSession(command, store, args[0]));
      } catch (error) {
        log.error(`${name}: ${errorMessage(error)}`);
        void vscode.window.showErrorMessage(asNotification(errorMessage(error)));
        return undefined;
      }
    }),
  );
  return vscode.Disposable.from(...registered);
}
