import path from "node:path";
import { type FileLayout, FileSource } from "../../transcripts/file-source";
import type { Agent } from "../agent";
import { foldersNamedBy } from "../shared/variables";

// projects/<slug>/chats/<id>.jsonl, and projects/<slug>/chats/archive/<id>.jsonl
// projects/<slug>/subagents/<parent id>/agent-<id>.jsonl
const layout: FileLayout = {
  folders: ["projects"],
  enters: ([, , kind = "chats", inner = "archive", ...deeper]) =>
    deeper.length === 0 && (kind === "subagents" || (kind === "chats" && inner === "archive")),
  storageOf(file) {
    const name = file[2] === "subagents" ? /^agent-.+\.jsonl$/s : /^[^.]+\.jsonl$/;
    const isPlaced = file.length === 5 || (file.length === 4 && file[2] === "chats");
    return isPlaced && name.test(file.at(-1) ?? "") ? "line-log" : undefined;
  },
};

export const qwen: Agent = {
  id: "qwen",
  name: "Qwen Code",
  folderSetting: "qwen.dirs",
  transcriptFolders: layout.folders,
  candidates: (environment) => [
    ...foldersNamedBy("QWEN_HOME", environment),
    ...foldersNamedBy("QWEN_RUNTIME_DIR", environment),
    { dir: path.join(environment.userHome, ".qwen"), hasProfiles: true },
  ],
  openSource: (dir) => new FileSource(dir, layout),
  identify(file) {
    const id = path.basename(file.at(-1) ?? "", ".jsonl");
    if (file[2] !== "subagents") return { id };
    return { id: id.slice("agent-".length), parentId: file[3] ?? null, role: "subagent" };
  },
  loadFormat: async () => (await import("./format")).format,
  openHome: async (context) =>
    (await import("./hook")).withHook(new (await import("./home")).QwenHome(context), context),
};
