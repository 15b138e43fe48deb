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
import type { Terminals } from "./navigation/terminals";
import type { Pin } from "./pin";
import { protect, unprotect } from "./protection";
import { rescan } from "./rescan";
import { canResume, hasTranscript } from "./session-actions";
import { changeSetting, openFolderSettings } from "./settings";
import type { Store } from "./store";
import { openTranscript } from "./transcripts";
import { keysOfRow } from "./tree/row-ids";

/** What the shell offers to its own commands, and to each feature's part in the editor. */
export interface Services {
  backend: Backend;
  context: vscode.ExtensionContext;
  documents: Documents;
  navigation: Navigation;
  pin: Pin;
  resumer: Resumer;
  terminals: Terminals;
}

/** A row passes its session's key. From the palette there is none, and the user picks among those that it `applies` to. */
interface SessionCommand {
  prompt: string;
  applies?: (session: Session) => boolean;
  run: (session: Session) => unknown;
}

export type Command = ((...args: unknown[]) => unknown) | SessionCommand;

/** The shell's own commands, by their ids under `contextRing.`. One that starts with `_` is not in the palette. */
export function shellCommands(services: Services): Record<string, Command> {
  const { backend, context, documents, navigation, pin } = services;
  const goToSession: SessionCommand = { prompt: "Go to session", run: ({ key }) => navigation.show(key) };
  return {
    goToSession,
    jump: goToSession,
    nextWaiting: () => navigation.showNextWaiting(),
    resume: { prompt: "Resume which session?", applies: canResume, run: (session) => navigation.resume(session) },
    resumeAll: () => navigation.resumeAll(),

    openTranscript: { prompt: "Open which transcript?", applies: hasTranscript, run: openTranscript },
    copySessionId: { prompt: "Copy the id of which session?", run: copyId },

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
  for (const chosenKey of keysOfRow(chosen)) {
    const session = findSession(store.sessions, chosenKey);
    if (!session) throw new Error("That session is no longer listed.");
    await run(session);
  }
}

/** A command's failure reaches both the user and the log. */
export function registerCommands({ store, log }: Backend, commands: Record<string, Command>): vscode.Disposable {
  const registered = Object.entries(commands).map(([name, command]) =>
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
