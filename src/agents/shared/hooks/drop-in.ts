// A hook is files of its own, which the agent loads from a folder. None of the agent's files is edited.
import fs from "node:fs/promises";
import path from "node:path";
import type { BridgeAction, SettingsEdit } from "../../../model/bridge";
import { type Finding, note, ok } from "../../../model/problem";
import { errorCode, ifGone } from "../../../system/errors";
import { writeWhole } from "../../../system/write-whole";
import type { Connector } from "../../agent";
import { Connections } from "../connections";
import { type Hook, reportsFolderOf } from "./hook";

const CONNECT = 'Run "Context Ring: Connect agents" from the Command Palette (in the CLI: connect).';

const exists = async (file: string) => (await fs.lstat(file).catch(ifGone)) !== undefined;
const textOf = async (file: string) => (await fs.readFile(file, "utf8").catch(ifGone)) ?? null;
const isOurs = (text: string | null) => text !== null && /Written by Context Ring|"name": "context-ring"/.test(text);

const foldersAbove = (file: string): string[] =>
  file === path.dirname(file) ? [] : [path.dirname(file), ...foldersAbove(path.dirname(file))];

/** Removes those of the files that are ours, and then those of the folders that are left empty. */
export async function removeDropIn(files: string[], folders: string[]): Promise<void> {
  for (const file of files.toReversed()) if (isOurs(await textOf(file))) await fs.rm(file, { force: true });
  for (const folder of folders.toSorted((a, b) => b.length - a.length))
    await fs.rmdir(folder).catch((error) => errorCode(error) === "ENOTEMPTY" || ifGone(error));
}

/** The agent's own folder is the usual one, or has its settings. Any other holds only transcripts. */
export const folderIfAgents = async (dir: string, isUsual: boolean): Promise<string | undefined> =>
  isUsual || (await exists(path.join(dir, "settings.json"))) ? dir : undefined;

export class DropIn implements Connector {
  readonly gain: string;
  readonly cost: string;
  readonly #connections: Connections;
  readonly #reportsFolder: string;
  readonly #files: Record<string, string>;

  constructor(
    private readonly hook: Hook,
    readonly target: string,
    stateDir: string,
  ) {
    this.gain = hook.gain;
    this.cost = hook.cost;
    this.#connections = new Connections(stateDir);
    this.#reportsFolder = reportsFolderOf(stateDir, hook.agentId);
    this.#files = hook.filesIn(target, this.#reportsFolder);
  }

  async plan(action: BridgeAction): Promise<SettingsEdit[]> {
    if (action === "install" && this.hook.refusal) throw new Error(this.hook.refusal);
    const edits = Object.entries(this.#files).map(async ([file, text]) => {
      const before = await textOf(file);
      if (before === null || isOurs(before)) return { file, before, after: action === "install" ? text : null };
      if (action === "install") throw new Error(`${file} was left alone: Context Ring did not write it.`);
      return { file, before, after: before };
    });
    return Promise.all(edits);
  }

  async apply(action: BridgeAction): Promise<void> {
    const edits = await this.plan(action);
    const [identity, files] = [{ kind: "hook", target: this.target } as const, Object.keys(this.#files)];
    const earlier = await this.#connections.read(this.#connections.fileOf(identity));
    const madeFolders = earlier?.kind === "hook" ? earlier.madeFolders : [];
    const folders = [...new Set(files.flatMap(foldersAbove))];
    if (action === "uninstall") {
      const ownFolders = folders.filter((folder) =>
        path.relative(this.target, folder).split(path.sep).includes("context-ring"),
      );
      await removeDropIn(files, [...madeFolders, ...ownFolders]);
      await this.#connections.remove(identity);
      // The agent's other folders report to the same place, and may be connected although this one was not.
      if (edits.every(({ before, after }) => before === after)) return;
      // An agent that still runs the hook may outlive it, and nothing would then end a wait that it has reported.
      for (const name of (await fs.readdir(this.#reportsFolder).catch(ifGone)) ?? [])
        await fs.rm(path.join(this.#reportsFolder, name), { force: true });
      return;
    }
    for (const folder of folders) if (!(await exists(folder))) madeFolders.push(folder);
    await this.#connections.add({ ...identity, files, madeFolders });
    await fs.mkdir(this.#reportsFolder, { recursive: true, mode: 0o700 });
    for (const { file, before, after } of edits) {
      if (after === null || after === before) continue;
      await fs.mkdir(path.dirname(file), { recursive: true });
      await writeWhole(file, after, { mode: 0o644, flush: true });
    }
  }

  async diagnose(reportCount: number): Promise<Finding[]> {
    if (this.hook.refusal) return [];
    const edits = await this.plan("install");
    if (edits.every(({ before }) => before === null))
      return [note(`The hook is not connected. It is optional. ${this.gain}`, CONNECT)];
    if (edits.some(({ before, after }) => before !== after) || !(await exists(this.#reportsFolder)))
      return [note("The hook is incomplete or outdated, or reports to another state folder.", CONNECT)];
    if (reportCount > 0 || !this.hook.provesLife) return [ok("The hook is connected.")];
    return [note("The hook is connected, and has sent no report.", "Start the agent again, with its extensions on.")];
  }
}
