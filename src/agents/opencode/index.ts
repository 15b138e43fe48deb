import path from "node:path";
import type { DatabaseLayout } from "../../sources/sqlite/layout";
import { DatabaseSource, sessionIdOf } from "../../sources/sqlite/source";
import type { Agent, Environment } from "../agent";
import { isDatabase, namedDatabases, USUAL_DATABASE, xdgFolders } from "./folders";

/** By folder. A source is opened with no environment, so it uses that of the folder's home, which is opened first. */
const environments = new Map<string, () => Environment>();

const layoutOf = (dir: string): DatabaseLayout => ({
  isDatabase: (name) => isDatabase(name, environments.get(dir)?.()),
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
  identify: (unit) => ({ id: sessionIdOf(unit.at(-1) ?? "") }),
  loadFormat: async () => (await import("./format")).format,
  async openHome(context) {
    environments.set(context.dir, context.environment);
    return new (await import("./home")).OpenCodeHome(context, layoutOf(context.dir).isDatabase);
  },
};
