import fs from "node:fs/promises";
import path from "node:path";
import type { Agent } from "../agents/agent";
import type { Problem } from "../model/problem";
import type { Settings } from "../model/settings";
import type { Configuration, Place } from "../model/status";
import { ifMissing, unreadable } from "../system/errors";
import { expandFolder, type Host } from "./host";

export interface Root {
  agent: Agent;
  /** With links resolved, so that every way of naming a folder shares one index and one lock. */
  dir: string;
  namedDir: string;
}

export interface FoundRoots {
  roots: Root[];
  places: Place[];
  problems: Problem[];
}

export async function findRoots(host: Host, configuration: Configuration, settings: Settings): Promise<FoundRoots> {
  const found: FoundRoots = { roots: [], places: [], problems: [] };
  const environment = { userHome: host.userHome, variables: [host.variables, configuration.agentVariables] };
  const fail = (folder: string, error: unknown) => void found.problems.push(unreadable(folder, error));

  for (const agent of host.agents) {
    const named = settings[agent.folderSetting];
    const shouldDiscover = configuration.discover && named.length === 0;
    const folders = shouldDiscover
      ? await agent.discover(environment).catch((error) => fail(host.userHome, error))
      : named;

    for (const namedDir of new Set(folders?.map((folder) => expandFolder(folder, host.userHome)))) {
      const dir = await fs
        .realpath(namedDir)
        .then(requireFolder, ifMissing)
        .catch((error) => fail(namedDir, error));
      found.places.push({ agentName: agent.name, path: namedDir, found: dir !== undefined });
      const intended = dir && !shouldDiscover && (await intendedFolder(agent, namedDir));
      const complain = (message: string, fix: string) =>
        found.problems.push({ path: namedDir, message, fix, affectsFigures: true });
      if (dir === undefined) {
        const fix = `Correct contextRing.${agent.folderSetting} or --${agent.id}-dir. With neither, the usual places are searched.`;
        const isExplained = shouldDiscover || found.problems.at(-1)?.path === namedDir;
        if (!isExplained) complain(`This ${agent.name} folder does not exist.`, fix);
      } else if (intended) {
        complain(`This is not ${agent.name}'s own folder.`, `Name ${intended} instead.`);
      } else if (!found.roots.some((root) => root.agent === agent && root.dir === dir)) {
        found.roots.push({ agent, dir, namedDir });
      }
    }
  }
  return found;
}

async function requireFolder(dir: string): Promise<string> {
  if (!(await fs.stat(dir)).isDirectory()) throw new Error("it is not a folder");
  return dir;
}

/** Set if the folder is one level off: it is where the transcripts are, or it holds the agent's folder. */
async function intendedFolder({ id, format }: Agent, folder: string): Promise<string | undefined> {
  const holds = (name: string) =>
    fs.access(path.join(folder, name)).then(
      () => true,
      () => false,
    );
  if ((await Promise.all(format.folders.map(holds))).includes(true)) return undefined;
  if (format.folders.includes(path.basename(folder))) return path.dirname(folder);
  return (await holds(`.${id}`)) ? path.join(folder, `.${id}`) : undefined;
}
