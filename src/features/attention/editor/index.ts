import * as vscode from "vscode";
import { registerCommands, type Services } from "../../../ui/commands";
import { isUnseen } from "../../../ui/session-actions";
import { changeSetting } from "../../../ui/settings";
import { Notices } from "./notices";
import { markSeen, registerSeen } from "./seen";

export const registerAttention = ({ backend, terminals, navigation }: Services): vscode.Disposable =>
  vscode.Disposable.from(
    new Notices(backend, terminals, navigation),
    registerSeen(backend, terminals),
    registerCommands(backend, {
      markSeen: {
        prompt: "Mark which session as seen?",
        applies: isUnseen,
        run: ({ key }) => markSeen(backend, [key]),
      },
      _markSeen: (key) => markSeen(backend, [String(key)]),
      markAllSeen: () => markSeen(backend, backend.store.sessions.keys()),
      _turnOffWaitNotices: () => changeSetting("notify.waiting", false),
    }),
  );
