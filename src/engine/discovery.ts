// Which agent folders there are. Each is looked at by itself, so that one that fails or hangs costs no other.
import fs from "node:fs/promises";
import path from "node:path";
import type { Agent, Candidate, Environment } from "../agents/agent";
import type { Problem } from "../model/problem";
import type { Settings } from "../model/settings";
import type { TriedFolder } from "../model/status";
import { ifMissing, unreadable } from "../system/errors";
import { KeyedQueue } from "../system/keyed-queue";
import { expandFolder } from "../system/paths";

/** An agent's folder. */
export interface RootFolder {
  agent: Agent;
  /** With links resolved, so that every way of naming a folder shares one index and one lock. */
  dir: string;
  namedDir: string;
}

export interface Discovered {
  folders: RootFolder[];
  triedFolders: TriedFolder[];
  problems: Problem[];
  /** Folders that could not be looked at. A root in one of them may well be there still. */
  unanswered: string[];
}

const exists = (target: string) =>
  fs.access(target).then(
    () => true,
    () => false,
  );

async function holdsTranscripts({ transcriptFolders }: Agent, folder: string): Promise<boolean> {
  return (await Promise.all(transcriptFolders.map((name) => exists(path.join(folder, name))))).includes(true);
}

async function resolveFolder(namedDir: string): Promise<string | undefined> {
  const dir = await fs.realpath(namedDir).catch(ifMissing);
  if (dir !== undefined && !(await fs.stat(dir)).isDirectory()) throw new Error("it is not a folder");
  return dir;
}

const usualFolders = (agent: Agent, environment: Environment) =>
  agent.candidates(environment).map(({ dir }) => expandFolder(dir, environment.userHome));

/** The first of the usual folders that holds transcripts, else the first. */
async function likelyFolder(agent: Agent, environment: Environment): Promise<string | undefined> {
  const usual = usualFolders(agent, environment);
  const holds = await Promise.all(usual.map((folder) => holdsTranscripts(agent, folder)));
  return usual.find((_, index) => holds[index]) ?? usual[0];
}

/** Set if the folder is known to be the wrong one. A folder that is merely empty may be new. */
async function intendedFolder(agent: Agent, folder: string, environment: Environment): Promise<string | undefined> {
  if (await holdsTranscripts(agent, folder)) return undefined;
  if (agent.transcriptFolders.includes(path.basename(folder))) return path.dirname(folder);
  const { userHome } = environment;
  // The folder may be above the agent's, as `~/.pi` is above `~/.pi/agent`, and also in another home.
  for (const usual of usualFolders(agent, { userHome, variables: [] })) {
    const names = path.relative(userHome, usual).split(path.sep);
    for (const inner of names.map((_, first) => path.join(folder, ...names.slice(first))))
      if (await holdsTranscripts(agent, inner)) return inner;
  }
  // Where an agent keeps its program or its settings, as OpenCode does in both.
  const namesakes = [path.join(userHome, `.${agent.id}`), path.join(userHome, ".config", agent.id)];
  const isNamesake = namesakes.includes(folder) && !usualFolders(agent, environment).includes(folder);
  return isNamesake || folder === userHome ? likelyFolder(agent, environment) : undefined;
}

export class Discovery {
  readonly #queue = new KeyedQueue();

  constructor(private readonly agents: Agent[]) {}

  /** Without `discovers`, only the folders that the settings name are tried. */
  async find(environment: Environment, settings: Settings, discovers: boolean): Promise<Discovered> {
    const problems: Problem[] = [];
    const perAgent = this.agents.map(async (agent) => {
      const named = settings[agent.folderSetting];
      const candidates =
        named.length === 0 && discovers ? agent.candidates(environment) : named.map((dir) => ({ dir }));
      const expanded = await Promise.all(
        candidates.map((candidate) => this.#withProfiles(agent, candidate, environment, problems)),
      );
      return Promise.all(
        [...new Set(expanded.flat())].map((namedDir) => this.#look(agent, namedDir, named.length > 0, environment)),
      );
    });
    const looks = (await Promise.all(perAgent)).flat();
    const folders = looks.flatMap(({ folder }) => folder ?? []);
    return {
      folders: folders.filter(
        (folder) => folder === folders.find(({ agent, dir }) => agent === folder.agent && dir === folder.dir),
      ),
      triedFolders: looks.map(({ tried }) => tried),
      problems: [...problems, ...looks.flatMap(({ problem, failure }) => problem ?? failure ?? [])],
      unanswered: [...problems, ...looks.flatMap(({ failure }) => failure ?? [])].map((problem) => problem.path),
    };
  }

  /** A profile such as `.claude-work` must hold transcripts: other tools use such names too. */
  async #withProfiles(
    agent: Agent,
    candidate: Candidate,
    { userHome }: Environment,
    problems: Problem[],
  ): Promise<string[]> {
    const folder = expandFolder(candidate.dir, userHome);
    if (!candidate.hasProfiles) return [folder];
    const [parent, name] = [path.dirname(folder), path.basename(folder)];
    const attempt = <Result>(target: string, work: () => Promise<Result>) =>
      this.#queue.run(target, work).catch((error) => void problems.push(unreadable(target, error)));
    const siblings = (await attempt(parent, () => fs.readdir(parent).catch(ifMissing))) ?? [];
    const profiles = siblings
      .filter((sibling) => sibling.startsWith(name) && /^[-_]./.test(sibling.slice(name.length)))
      .map((sibling) => path.join(parent, sibling));
    const isOurs = await Promise.all(
      profiles.map((profile) => attempt(profile, () => holdsTranscripts(agent, profile))),
    );
    return [folder, ...profiles.filter((_, index) => isOurs[index])];
  }

  async #look(
    agent: Agent,
    namedDir: string,
    isNamed: boolean,
    environment: Environment,
  ): Promise<{ tried: TriedFolder; folder?: RootFolder; problem?: Problem; failure?: Problem }> {
    const tried = { agentName: agent.name, path: namedDir, found: false };
    const complaint = (message: string, fix: string): Problem => ({
      code: "wrong-folder",
      path: namedDir,
      message,
      fix,
      affectsFigures: true,
    });
    try {
      return await this.#queue.run(namedDir, async () => {
        const dir = await resolveFolder(namedDir);
        if (dir === undefined) {
          if (!isNamed) return { tried };
          const fix = `Correct contextRing.${agent.folderSetting} or --${agent.id}-dir. With neither, ${await likelyFolder(agent, environment)} is read.`;
          return { tried, problem: complaint(`This ${agent.name} folder does not exist.`, fix) };
        }
        tried.found = true;
        const intended = isNamed && (await intendedFolder(agent, namedDir, environment));
        if (intended)
          return { tried, problem: complaint(`This is not ${agent.name}'s own folder.`, `Name ${intended} instead.`) };
        return { tried, folder: { agent, dir, namedDir } };
      });
    } catch (error) {
      return { tried, failure: unreadable(namedDir, error) };
    }
  }
}
