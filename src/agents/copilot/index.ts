import path from "node:path";
import { type FileLayout, FileSource } from "../../transcripts/file-source";
import type { Agent } from "../agent";
import { foldersNamedBy } from "../shared/variables";
import { withStoredCalls } from "./source";

// session-state/<id>/events.jsonl, which holds the session's subagents too
const layout: FileLayout = {
  folders: ["session-state"],
  enters: (folder) => folder.length <= 2,
  storageOf: (file) => (file.length === 3 && file[2] === "events.jsonl" ? "line-log" : undefined),
};

export const copilot: Agent = {
  id: "copilot",
  name: "Copilot CLI",
  folderSetting: "copilot.dirs",
  transcriptFolders: layout.folders,
  candidates: (environment) => [
    ...foldersNamedBy("COPILOT_HOME", environment),
    { dir: path.join(environment.userHome, ".copilot"), hasProfiles: true },
  ],
  openSource: (dir) => withStoredCalls(dir, new FileSource(dir, layout)),
  identify: ([, id = null]) => ({ id }),
  loadFormat: async () => (await import("./format")).format,
  openHome: async (context) => new (await import("./home")).CopilotHome(context),
};
