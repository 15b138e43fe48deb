// Who is running a session. Every OpenCode has the one database open, and nothing says which session it shows.
import fs from "node:fs/promises";
import path from "node:path";
import { type Facts, IDLE } from "../../model/facts";
import { BETWEEN_TURNS, DEAD, LATE_RECORDS_MS, type Presence, RECENT_MS, unknown } from "../../model/liveness";
import { type Finding, note, ok, type Problem } from "../../model/problem";
import { SECOND } from "../../model/time";
import { isGone, unreadable } from "../../system/errors";
import type { Holder, System } from "../../system/system";
import { type DatabaseFiles, locate } from "../../transcripts/sqlite/files";
import { holdersUnknown } from "../shared/holders-unknown";
import { listFolder } from "../shared/list-folder";
import { isHeadless, serverKindOf } from "./arguments";
import type { Version } from "./units";

const HIDDEN = "Whether a process has OpenCode's database open cannot be seen from here.";
const NOT_RECORDED = "OpenCode is running, and does not record which session it shows.";
const NOT_YET_SEEN = "It has been written to since we last looked for OpenCode.";
const NO_DATABASE_FIX =
  "OpenCode 1.2 and later create one. If OPENCODE_DB gives it another name, set that variable for Context Ring too.";
/** A process's start time is not exact. */
const START_SLACK_MS = 2 * SECOND;

interface OpenCodeProcess {
  pid: number;
  startedAt: number;
  cwd: string | undefined;
  isJob: boolean;
  server: ReturnType<typeof serverKindOf>;
}

/** Who has a database open. `unnamed` if someone does, but not all of them can be identified. */
type Processes = OpenCodeProcess[] | "hidden" | "unnamed";

/** Those of a database's processes that can be of this version. */
function ofVersion(processes: OpenCodeProcess[], version: Version): OpenCodeProcess[] {
  if (version === 1) return processes.filter(({ server }) => server === undefined || server === "either");
  const servers = processes.filter(({ server }) => server !== undefined);
  return servers.length > 0 ? servers : processes;
}

/** The log exists for as long as any process has the database open. Throws ENOENT if there is none. */
async function filesIfInUse(file: string): Promise<DatabaseFiles> {
  const files = await locate(file);
  await fs.access(files.log);
  return files;
}

export class DatabaseProcesses {
  #byDatabase = new Map<string, Processes>();
  #refreshedAt = 0;
  #failure: Problem | undefined;
  /** By session: the process that wrote it, and the record that showed so. */
  readonly #writers = new Map<string, OpenCodeProcess & { recordAt: number }>();
  /** By process: the time of the newest record in any of its sessions. */
  readonly #newest = new Map<number, number>();

  constructor(
    private readonly dir: string,
    private readonly isDatabase: (name: string) => boolean,
    private readonly system: System,
  ) {}

  /** The result differs when the processes that have a database open have changed. */
  async refresh(): Promise<string> {
    const startedAt = Date.now();
    const listing = await listFolder(this.dir);
    const names = listing.answer === "listed" ? listing.names : [];
    this.#failure = listing.answer === "failed" ? unreadable(this.dir, listing.error) : undefined;
    const processes = names.filter(this.isDatabase).map(async (name): Promise<[string, Processes]> => {
      const file = path.join(this.dir, name);
      return [file, await this.#processesWith(file)];
    });
    this.#byDatabase = new Map(await Promise.all(processes));
    this.#refreshedAt = startedAt;
    return JSON.stringify([...this.#byDatabase]);
  }

  get files(): string[] {
    return [...this.#byDatabase.keys()];
  }

  async heldIds(inMidTurn: (file: string, since: number) => Promise<string[]>): Promise<string[]> {
    const written = [...this.#writers].flatMap(([id, { pid }]) => (this.system.isRunning(pid) ? id : []));
    const unfinished = [...this.#byDatabase].map(([file, processes]) => {
      if (!Array.isArray(processes) || processes.length === 0) return [];
      const since = Math.min(...processes.map(({ startedAt }) => startedAt)) - START_SLACK_MS;
      return inMidTurn(file, since);
    });
    return [...new Set([written, ...(await Promise.all(unfinished))].flat())];
  }

  presenceOf(id: string, file: string, version: Version, facts: Facts): Presence {
    const recordAt = facts.lastRecordAt ?? 0;
    const holders = this.#byDatabase.get(file) ?? [];
    const processes = Array.isArray(holders) ? ofVersion(holders, version) : holders;
    const possible = Array.isArray(processes)
      ? processes.filter(({ startedAt }) => startedAt <= recordAt + START_SLACK_MS)
      : [];
    // Only a new record can show that another process has taken the session.
    const found = this.#writers.get(id)?.recordAt === recordAt ? undefined : this.#writerAmong(possible, facts);
    if (found && found.server !== "service") this.#writers.set(id, { ...found, recordAt });

    // The service runs every open turn that no other process does, and outlives the terminal that showed it.
    const service = Array.isArray(processes) ? processes.find(({ server }) => server === "service") : undefined;
    if (service && this.#writers.get(id)?.recordAt !== recordAt) {
      this.#writers.delete(id);
      const isInTurn = facts.activity !== null && facts.activity.state !== "idle";
      return isInTurn ? { liveness: "alive", pids: [service.pid] } : BETWEEN_TURNS;
    }

    const writer = this.#writers.get(id);
    if (writer) {
      const { pid, isJob } = writer;
      const newestAt = Math.max(recordAt, this.#newest.get(pid) ?? 0);
      this.#newest.set(pid, newestAt);
      const hasMovedOn = recordAt < newestAt && Date.now() - recordAt > RECENT_MS && facts.activity?.state === "idle";
      if (this.system.isRunning(pid) && !hasMovedOn)
        return { liveness: "alive", pids: [pid], surface: isJob ? "job" : undefined };
      if (writer.recordAt === recordAt || Date.now() - recordAt > LATE_RECORDS_MS) return DEAD;
      this.#writers.delete(id);
    }

    if (processes === "hidden" || this.#failure) return unknown(HIDDEN);
    if (processes === "unnamed" || possible.length > 0) return unknown(NOT_RECORDED);
    // The process that wrote the last record has gone. A turn that it left open is never completed.
    if (processes.length > 0) return { ...unknown(NOT_RECORDED), process: "gone", activity: IDLE, changedAt: recordAt };
    return recordAt > this.#refreshedAt && recordAt <= Date.now() ? unknown(NOT_YET_SEEN) : DEAD;
  }

  /**
   * Guesses which process wrote the last record. If the record is new and only one process can have written it, that
   * one did. Otherwise, for a new record or an open turn, it is the only process that runs in the session's folder.
   */
  #writerAmong(possible: OpenCodeProcess[], { lastRecordAt, activity, cwd }: Facts): OpenCodeProcess | undefined {
    const age = this.#refreshedAt - (lastRecordAt ?? 0);
    const isFresh = age < LATE_RECORDS_MS;
    if (age < 0 || !(isFresh || (activity && activity.state !== "idle"))) return undefined;
    const [only, another] = isFresh && possible.length === 1 ? possible : possible.filter((one) => one.cwd === cwd);
    return another ? undefined : only;
  }

  /** Linux shows who locks the database. macOS shows who has a file open, and looks again once the log has changed. */
  async #processesWith(file: string): Promise<Processes> {
    // Reading the database names the cause of a failure.
    const files = await filesIfInUse(file).catch((error) => (isGone(error) ? undefined : ("hidden" as const)));
    if (typeof files !== "object") return files ?? [];
    try {
      const found = await this.system.lockHolders([files.log, files.main], "shared");
      const holder: Holder = [...found.values()].find((holder) => holder !== "free") ?? "free";
      if (holder === "free") return [];
      if (typeof holder === "string") return holder === "held" ? "unnamed" : holder;
      return await this.#identify([holder.pid, ...(holder.otherPids ?? [])], this.#byDatabase.get(file));
    } catch (error) {
      this.#failure = holdersUnknown(this.dir, error);
      return "hidden";
    }
  }

  /** Each process is looked at once. */
  async #identify(pids: number[], before: Processes | undefined): Promise<Processes> {
    const known = Array.isArray(before) ? before.filter(({ pid }) => pids.includes(pid)) : [];
    const added = pids.filter((pid) => !known.some((one) => one.pid === pid));
    if (added.length === 0) return known;
    const [identities, invocations] = await Promise.all([this.system.identify(added), this.system.invocations(added)]);
    if (identities.length < added.length) return "unnamed";
    const identified = identities.map(({ pid, startedAt }) => {
      const { cwd, args = [] } = invocations.find((invocation) => invocation.pid === pid) ?? {};
      return { pid, startedAt, cwd, isJob: isHeadless(args), server: serverKindOf(args) };
    });
    return [...known, ...identified];
  }

  problems(): Problem[] {
    return this.#failure ? [this.#failure] : [];
  }

  diagnose(): Finding[] {
    if (this.#byDatabase.size === 0) return [note(`${this.dir} holds no database.`, NO_DATABASE_FIX)];
    const meanwhile = "Its sessions count as live for ten minutes after a record.";
    return [...this.#byDatabase].map(([file, processes]) => {
      if (processes === "hidden") return note(`Who has ${file} open cannot be seen.`, meanwhile);
      if (processes === "unnamed") return ok(`A process that cannot be named has ${file} open. ${meanwhile}`);
      return ok(`${file} is open in: ${processes.map(({ pid }) => `process ${pid}`).join(", ") || "no process"}.`);
    });
  }
}
