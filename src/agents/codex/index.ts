import path from "node:path";
import type { Agent } from "../agent";
import { folderAndProfiles, foldersNamedBy } from "../homes";
import { format } from "./format";
import { CodexHome } from "./home";
import type { CodexMemo } from "./memo";

export const codex: Agent<CodexMemo> = {
  id: "codex",
  name: "Codex",
  folderSetting: "codex.dirs",
  unseenWriterFix: "Its lock is held out of sight, as in a container. Run Context Ring where Codex runs.",
  format,
  discover: async (environment) => [
    ...foldersNamedBy("CODEX_HOME", environment),
    ...(await folderAndProfiles(path.join(environment.userHome, ".codex"), "sessions")),
  ],
  openHome: (context) => new CodexHome(context),
};
