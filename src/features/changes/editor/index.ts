import * as vscode from "vscode";
import { collisionsOf } from "../../../model/change-words";
import type { Session } from "../../../model/session";
import { SECOND } from "../../../model/time";
import { registerCommands, type Services } from "../../../ui/commands";
import { hasTranscript } from "../../../ui/session-actions";
import type { ChangesCalls } from "../types";
import { Badges } from "./badges";
import { Diffs } from "./diffs";
import { whoChanged } from "./who-changed";

export function registerChanges({ backend }: Services): vscode.Disposable {
  const diffs = new Diffs(backend);
  const prompt = "Show the changes of which session?";

  async function copyHandoff({ key }: Session): Promise<void> {
    await vscode.env.clipboard.writeText(await backend.callsOf<ChangesCalls>().handoffOf(key));
    vscode.window.setStatusBarMessage("Hand-off copied. Paste it into any agent.", 5 * SECOND);
  }

  return vscode.Disposable.from(
    diffs,
    new Badges(backend),
    registerCommands(backend, {
      showChanges: { prompt, applies: hasTranscript, run: (session) => diffs.show(session, "all") },
      showChangesSincePrompt: { prompt, applies: hasTranscript, run: (session) => diffs.show(session, "lastPrompt") },
      showOverlap: {
        prompt: "Show the overlap of which session?",
        applies: (session) => collisionsOf(session).length > 0,
        run: (session) => diffs.showOverlap(session),
      },
      whoChanged: (uri) => whoChanged(backend, uri),
      copyHandoff: { prompt: "Copy the hand-off of which session?", applies: hasTranscript, run: copyHandoff },
    }),
  );
}
