import path from "node:path";
import { type FileLayout, FileSource } from "../../sources/file-source";
import type { Agent } from "../agent";
import { foldersNamedBy } from "../variables";

const TRANSCRIPT = /^\d{4}-[\d-]+T[\d-]+Z_(.+)\.jsonl$/s;

// sessions/--<cwd>--/<time>_<id>.jsonl, or <time>_<id>.jsonl directly in a folder that Pi was given for its sessions.
// To take in the second form, the layout begins one level above the agent's folder.
const layoutOf = (name: string): FileLayout => ({
  folders: [name],
  enters: ([, folder = "sessions", ...deeper]) => folder === "sessions" && deeper.length <= 1,
  storageOf: (file) => (TRANSCRIPT.test(file.at(-1) ?? "") ? "line-log" : undefined),
});

export const pi: Agent = {
  id: "pi",
  name: "Pi",
  folderSetting: "pi.dirs",
  transcriptFolders: ["sessions"],
  candidates: (environment) => [
    ...foldersNamedBy("PI_CODING_AGENT_DIR", environment),
    ...foldersNamedBy("PI_CODING_AGENT_SESSION_DIR", environment),
    { dir: path.join(environment.userHome, ".pi", "agent"), hasProfiles: true },
  ],
  openSource: (dir) => new FileSource(path.dirname(dir), layoutOf(path.basename(dir))),
  identify: (file) => ({ id: TRANSCRIPT.exec(file.at(-1) ?? "")?.[1] ?? null }),
  loadFormat: async () => (await import("./format")).format,
  openHome: async (context) => new (await import("./home")).PiHome(context),
};
