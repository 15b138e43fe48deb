import path from "node:path";
import type { DatabaseLayout } from "../../transcripts/sqlite/layout";
import { DatabaseSource, sessionIdOf } from "../../transcripts/sqlite/source";
import type { Agent, HomeContext } from "../agent";
import { isDatabase, namedDatabases, USUAL_DATABASE, xdgFolders } from "./folders";
import { idOf } from "./units";

/** By folder. A source is opened with no context, so it uses that of the folder's home, which is opened first. */
const contexts = new Map<string, HomeContext>();

const layoutOf = (dir: string): DatabaseLayout => ({
  isDatabase: (name) => isDatabase(name, contexts.get(dir)?.environment()),
  stateDir: () => contexts.get(dir)?.stateDir,
  loadQueries: async () => (await import("./queries")).queries,
});

export const opencode: Agent = {
  id: "opencode",
  name: "OpenCode",
  folderSetting: "opencode.dirs",
  transcriptFolders: [USUAL_DATABASE],
  unseenWriterFix: "Its database is held out of sight, as in a container. Run Context Ring where OpenCode runs.",
  candidates: (environment) =>
    [...namedDatabases(environment).map((file) => path.dirname(file)), ...xdgFolders("data", environment)].map(
      (dir) => ({ dir }),
    ),
  openSource: (dir) => new DatabaseSource(dir, layoutOf(dir)),
  identify: (unit) => ({ id: idOf(sessionIdOf(unit.at(-1) ?? "")) }),
  loadFormat: async () => (await import("./format")).format,
  async openHome(context) {
    contexts.set(context.dir, context);
    const home = new (await import("./home")).OpenCodeHome(context, layoutOf(context.dir).isDatabase);
    return (await import("./hook")).withHook(home, context);
  },
};
