import path from "node:path";
import type { DatabaseLayout } from "../../sources/sqlite/layout";
import { DatabaseSource, sessionIdOf } from "../../sources/sqlite/source";
import type { Agent } from "../agent";
import { foldersNamedBy } from "../variables";
import { USUAL_DATABASE, xdgFolders } from "./folders";

const layout: DatabaseLayout = {
  // A build outside the release channels has `opencode-<channel>.db`.
  isDatabase: (name) => /^opencode(-.+)?\.db$/.test(name),
  loadQueries: async () => (await import("./queries")).queries,
};

export const opencode: Agent = {
  id: "opencode",
  name: "OpenCode",
  folderSetting: "opencode.dirs",
  transcriptFolders: [USUAL_DATABASE],
  unseenWriterFix: "Its database is held out of sight, as in a container. Run Context Ring where OpenCode runs.",
  candidates: (environment) => [
    ...foldersNamedBy("OPENCODE_DB", environment)
      .filter(({ dir: file }) => path.isAbsolute(file))
      .map(({ dir: file }) => ({ dir: path.dirname(file) })),
    ...xdgFolders("data", environment).map((dir) => ({ dir })),
  ],
  openSource: (dir) => new DatabaseSource(dir, layout),
  identify: (unit) => ({ id: sessionIdOf(unit.at(-1) ?? "") }),
  loadFormat: async () => (await import("./format")).format,
  openHome: async (context) => new (await import("./home")).OpenCodeHome(context, layout.isDatabase),
};
