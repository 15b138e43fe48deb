import path from "node:path";
import type { Agent } from "../agent";
import { folderAndProfiles, foldersNamedBy } from "../homes";
import { format } from "./format";
import { ClaudeHome } from "./home";
import type { ClaudeMemo } from "./memo";

export const claude: Agent<ClaudeMemo> = {
  id: "claude",
  name: "Claude Code",
  folderSetting: "claude.dirs",
  unseenWriterFix:
    "It writes its pointer elsewhere, as in a sandbox. Add that sessions folder to contextRing.claude.pointerDirs.",
  format,
  discover: async (environment) => [
    ...foldersNamedBy("CLAUDE_CONFIG_DIR", environment),
    ...(await folderAndProfiles(path.join(environment.userHome, ".claude"), "projects")),
    ...(await folderAndProfiles(path.join(environment.userHome, ".config", "claude"), "projects")),
  ],
  openHome: (context) => new ClaudeHome(context),
};
