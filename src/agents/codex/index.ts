import path from "node:path";
import { type FileLayout, FileSource } from "../../transcripts/file-source";
import type { Agent } from "../agent";
import { foldersNamedBy } from "../shared/variables";
import { idsInName } from "./rollout-name";

// sessions/YYYY/MM/DD/rollout-….jsonl and archived_sessions/rollout-….jsonl, either of which may be compressed
const layout: FileLayout = {
  folders: ["sessions", "archived_sessions"],
  promptLog: "history.jsonl",
  enters: (folder) => folder.length <= 4,
  storageOf(file) {
    const [isRollout, compressed] = /^rollout-.*\.jsonl(\.zst)?$/.exec(file.at(-1) ?? "") ?? [];
    if (!isRollout) return undefined;
    return compressed ? "compressed-log" : "line-log";
  },
};

export const codex: Agent = {
  id: "codex",
  name: "Codex",
  folderSetting: "codex.dirs",
  transcriptFolders: layout.folders,
  unseenWriterFix: "Its lock is held out of sight, as in a container. Run Context Ring where Codex runs.",
  candidates: (environment) => [
    ...foldersNamedBy("CODEX_HOME", environment),
    { dir: path.join(environment.userHome, ".codex"), hasProfiles: true },
  ],
  openSource: (dir) => new FileSource(dir, layout),
  identify(file) {
    const { threadId = null, rolloutId = null } = idsInName(file.at(-1) ?? "");
    return { id: threadId, fileId: rolloutId };
  },
  loadFormat: async () => (await import("./format")).format,
  openHome: async (context) => new (await import("./home")).CodexHome(context),
};
