import path from "node:path";
import { type FileLayout, FileSource } from "../../transcripts/file-source";
import type { Agent } from "../agent";
import { foldersNamedBy } from "../shared/variables";

// tmp/<project>/chats/session-….jsonl, or .json in older versions
// tmp/<project>/chats/<parent id>/<id>.jsonl
const layout: FileLayout = {
  folders: ["tmp"],
  enters: (folder) => folder.length <= 2 || (folder[2] === "chats" && folder.length <= 4),
  storageOf(file) {
    const name = file.at(-1) ?? "";
    if (file[2] !== "chats" || !(file.length === 5 || name.startsWith("session-"))) return undefined;
    if (name.endsWith(".jsonl")) return "line-log";
    return name.endsWith(".json") ? "document" : undefined;
  },
};

export const gemini: Agent = {
  id: "gemini",
  name: "Gemini CLI",
  folderSetting: "gemini.dirs",
  transcriptFolders: layout.folders,
  candidates: (environment) => [
    ...foldersNamedBy("GEMINI_CLI_HOME", environment).map(({ dir }) => ({ dir: path.join(dir, ".gemini") })),
    { dir: path.join(environment.userHome, ".gemini"), hasProfiles: true },
    // Where it writes under the macOS sandbox.
    { dir: path.join(environment.userHome, ".cache", ".gemini") },
  ],
  openSource: (dir) => new FileSource(dir, layout),
  identify: (file) => (file.length === 5 ? { parentId: file[3] ?? null, role: "subagent" } : {}),
  loadFormat: async () => (await import("./format")).format,
  openHome: async (context) =>
    (await import("./hook")).withHook(new (await import("./home")).GeminiHome(context), context),
};
