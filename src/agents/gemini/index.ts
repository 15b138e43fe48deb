import path from "node:path";
import type { Agent } from "../agent";
import { folderAndProfiles, foldersNamedBy } from "../homes";
import type { GeminiMemo } from "./fold";
import { format } from "./format";
import { GeminiHome } from "./home";

export const gemini: Agent<GeminiMemo> = {
  id: "gemini",
  name: "Gemini CLI",
  folderSetting: "gemini.dirs",
  format,
  discover: async (environment) => [
    ...foldersNamedBy("GEMINI_CLI_HOME", environment).map((home) => path.join(home, ".gemini")),
    ...(await folderAndProfiles(path.join(environment.userHome, ".gemini"), "tmp")),
    // Where it writes under the macOS sandbox.
    path.join(environment.userHome, ".cache", ".gemini"),
  ],
  openHome: (context) => new GeminiHome(context),
};
