import path from "node:path";
import { type FileLayout, FileSource } from "../../transcripts/file-source";
import type { Agent } from "../agent";
import { foldersNamedBy } from "../shared/variables";

// projects/<slug>/<id>.jsonl
// projects/<slug>/<id>/subagents/**/agent-<id>.jsonl, and projects/<slug>/agent-<id>.jsonl in early versions
const layout: FileLayout = {
  folders: ["projects"],
  promptLog: "history.jsonl",
  enters: ([, , session, kind, ...deeper]) =>
    session !== "memory" && (kind === undefined || kind === "subagents") && deeper.length <= 2,
  storageOf(file) {
    const name = file.at(-1) ?? "";
    const isPlaced = file.length === 3 || (file[3] === "subagents" && name.startsWith("agent-"));
    return isPlaced && name.endsWith(".jsonl") ? "line-log" : undefined;
  },
};

/** The calls that Claude Code makes for itself are logged as subagents with these names. */
const HELPER_ID = /^a(compact|prompt_suggestion|side_question|extract_memories|session_memory)-/;

export const claude: Agent = {
  id: "claude",
  name: "Claude Code",
  folderSetting: "claude.dirs",
  transcriptFolders: layout.folders,
  unseenWriterFix:
    "It writes its pointer elsewhere, as in a sandbox. Add that sessions folder to contextRing.claude.pointerDirs.",
  candidates: (environment) => [
    ...foldersNamedBy("CLAUDE_CONFIG_DIR", environment),
    { dir: path.join(environment.userHome, ".claude"), hasProfiles: true },
    { dir: path.join(environment.userHome, ".config", "claude"), hasProfiles: true },
  ],
  openSource: (dir) => new FileSource(dir, layout),
  identify(file) {
    const [, isSubagent, id = ""] = /^(agent-)?(.*)\.jsonl$/s.exec(file.at(-1) ?? "") ?? [];
    if (!isSubagent) return { id };
    return {
      id,
      parentId: file.length > 3 ? (file[2] ?? null) : null,
      role: HELPER_ID.test(id) ? "helper" : "subagent",
    };
  },
  loadFormat: async () => (await import("./format")).format,
  openHome: async (context) => new (await import("./home")).ClaudeHome(context),
};
