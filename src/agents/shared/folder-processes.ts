// For an agent that leaves no sign of life: which sessions its running processes may hold, going by their folders.
import fs from "node:fs/promises";
import path from "node:path";
import type { Presence } from "../../model/liveness";
import type { Problem } from "../../model/problem";
import { SECOND } from "../../model/time";
import { failure, ifMissing } from "../../system/errors";
import type { Program, System } from "../../system/system";
import { stampFiles } from "../../transcripts/stats";

/** A process's start time is not exact. */
const START_SLACK_MS = 2 * SECOND;
const HEADER_BYTES = 4096;
const RUNTIME = /^(node|nodejs|bun)\d*$/;

export interface FolderAgent {
  /** The name of its command. */
  program: string;
  /** The last part of its npm package's name. */
  packageName: string;
  /** Matches the name of a transcript, and captures the session's id if that is in it. No other file is opened. */
  fileName: RegExp;
  /** Where the transcripts of a session in this working folder can be. */
  foldersFor(cwd: string): Promise<string[]>;
}

function runsAgent([command = "", ...rest]: string[], { program, packageName }: FolderAgent): boolean {
  if (!RUNTIME.test(path.basename(command))) return path.basename(command).trim() === program;
  const script = rest.find((argument) => !argument.startsWith("-")) ?? "";
  return path.parse(script).name === program || script.includes(`/${packageName}/`);
}

/** A transcript's first record may name its session and its folder. */
async function headerOf(file: string): Promise<{ id: string | undefined; cwd: string | undefined }> {
  const handle = await fs.open(file).catch(ifMissing);
  const read = await handle?.read(Buffer.alloc(HEADER_BYTES), 0, HEADER_BYTES, 0).finally(() => handle.close());
  const text = read?.buffer.toString("utf8", 0, read.bytesRead) ?? "";
  const [, id] = /"sessionId"\s*:\s*"([^"]+)"/.exec(text) ?? [];
  return { id, cwd: /^.*?"cwd"\s*:\s*"([^"\\]+)"/.exec(text)?.[1] };
}

export class FolderProcesses {
  /** By session, when the first of the processes in its folder began. */
  #startedAt = new Map<string, number>();
  #failure: Problem | undefined;

  constructor(
    private readonly dir: string,
    private readonly system: System,
    private readonly agent: FolderAgent,
  ) {}

  /** Returns the sessions that a process may hold. `accountedFor` are the pids that are known to hold others. */
  async refresh(accountedFor: number[] = []): Promise<string[]> {
    try {
      const all = await this.system.programs((args) => runsAgent(args, this.agent));
      // A launcher and the process that it starts count as one.
      const innermost = all.filter(({ pid }) => !all.some(({ parentPid }) => parentPid === pid));
      const familyOf = (program: Program): Program[] => {
        const parent = all.find(({ pid }) => pid === program.parentPid);
        return [program, ...(parent ? familyOf(parent) : [])];
      };
      const running = innermost.map(familyOf).filter((family) => !family.some(({ pid }) => accountedFor.includes(pid)));
      const starts = new Map<string, number[]>();
      for (const family of running) {
        const [cwd, startedAt] = [family[0]?.cwd, Math.min(...family.map(({ startedAt }) => startedAt))];
        if (cwd) starts.set(cwd, [...(starts.get(cwd) ?? []), startedAt - START_SLACK_MS]);
      }
      this.#startedAt = new Map((await Promise.all([...starts].map((entry) => this.#sessionsIn(...entry)))).flat());
      this.#failure = undefined;
    } catch (error) {
      this.#failure = failure(`Looking for ${this.agent.program}'s processes`, this.dir, error);
    }
    return [...this.#startedAt.keys()];
  }

  /** What the processes add to a presence that is otherwise unknown. */
  presenceOf(id: string, lastRecordAt: number | null): Pick<Presence, "process" | "isHeld"> {
    const startedAt = this.#startedAt.get(id);
    if (startedAt === undefined) return { process: "none" };
    return { process: (lastRecordAt ?? 0) >= startedAt ? "writer" : "possible", isHeld: true };
  }

  problems(): Problem[] {
    return this.#failure ? [this.#failure] : [];
  }

  /**
   * The sessions of a folder that were written since a process began. One that has written none may have resumed the
   * newest of the rest.
   */
  async #sessionsIn(cwd: string, starts: number[]): Promise<[id: string, startedAt: number][]> {
    const files: string[] = [];
    for (const folder of await this.agent.foldersFor(cwd))
      for (const name of (await fs.readdir(folder).catch(ifMissing)) ?? [])
        if (this.agent.fileName.test(name)) files.push(path.join(folder, name));
    const newestFirst = [...(await stampFiles(files, () => {}))]
      .flatMap(([file, stamp]) => (stamp === "gone" ? [] : { file, modifiedAt: stamp.modifiedAt }))
      .sort((a, b) => b.modifiedAt - a.modifiedAt);
    const [ids, startedAt] = [new Set<string>(), Math.min(...starts)];
    for (const { file, modifiedAt } of newestFirst) {
      if (modifiedAt < startedAt && ids.size >= starts.length) break;
      const header = await headerOf(file);
      const id = this.agent.fileName.exec(path.basename(file))?.[1] ?? header.id;
      if (id && (header.cwd ?? cwd) === cwd) ids.add(id);
    }
    return [...ids].map((id) => [id, startedAt]);
  }
}
