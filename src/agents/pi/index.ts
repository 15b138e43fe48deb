import path from "node:path";
import { FileSource } from "../../transcripts/file-source";
import type { Agent } from "../agent";
import { foldersNamedBy } from "../shared/variables";
import { identify, layoutOf } from "./layout";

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
  identify,
  loadFormat: async () => (await import("./format")).format,
  openHome: async (context) => (await import("./hook")).withHook(new (await import("./home")).PiHome(context), context),
};
