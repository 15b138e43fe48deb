import * as vscode from "vscode";
import { hasUnseen, isClearedByLooking } from "../../../model/relevance";
import { registerCommands, type Services } from "../../../ui/commands";
import { changeSetting } from "../../../ui/settings";
import { isLasting, Notices } from "./notices";
import { markSeen, registerSeen } from "./seen";

export const registerAttention = ({ backend, terminals, navigation }: Services): vscode.Disposable =>
  vscode.Disposable.from(
    new Notices(backend, terminals, navigation),
    registerSeen(backend, terminals),
    registerCommands(backend, {
      markSeen: {
        prompt: "Mark which session as seen?",
        applies: hasUnseen,
        run: ({ key }) => markSeen(backend, [key], hasUnseen),
      },
      markAllSeen: () => markSeen(backend, backend.store.sessions.keys(), hasUnseen),
      _markSeen: (key) => markSeen(backend, [String(key)], isClearedByLooking),
      _turnOffNotices: (setting) => isLasting(setting) && changeSetting(setting, false),
    }),
  );
