import fs from "node:fs/promises";
import path from "node:path";
import type { Agent } from "../agents/agent";
import { ifMissing, type Problem, unreadable } from "../model/problem";
import type { Settings } from "../model/settings";
import type { Configuration, Place } from "../model/status";
import type { Host } from "./host";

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

export const expandFolder = (folder: string, userHome: string): string =>
  path.resolve(folder.replace(/^~(?=$|[\\/])/, () => userHome));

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
      if (dir === undefined) {
        const fix = `Correct contextRing.${agent.folderSetting}, or empty it to search the usual places.`;
        const isExplained = shouldDiscover || found.problems.at(-1)?.path === namedDir;
        if (!isExplained)
          found.problems.push({
            path: namedDir,
            message: `This ${agent.name} folder does not exist.`,
            fix,
            affectsFigures: true,
          });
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
