// Transcripts that are rows in a SQLite database. A unit is one session, named `<database>/<session id>`.
import fs from "node:fs/promises";
import path from "node:path";
import type { Problem } from "../../model/problem";
import { ifMissing, isGone, MalformedError, unreadable } from "../../system/errors";
import { KeyedQueue } from "../../system/keyed-queue";
import type { BeginRead, Cursor, ReadOptions, Source, Stamp, UnitListing, WatchPlan } from "../source";
import { LOG_SUFFIX, locate } from "./files";
import type { DatabaseLayout } from "./layout";
import type { DatabaseCursor, DatabaseSessions } from "./sessions";

const ignoreProgress = () => {};

const unitOf = (file: string, id: string) => file + path.sep + encodeURIComponent(id);
export const databaseOf = (unit: string): string => path.dirname(unit);
export const sessionIdOf = (unit: string): string => decodeURIComponent(unit.slice(unit.lastIndexOf(path.sep) + 1));

function problemWith(file: string, error: unknown): Problem {
  const fix = "Update Context Ring. If it is current and the agent can open this database, please report it.";
  return { ...unreadable(file, error), ...(error instanceof MalformedError && { fix }) };
}

export class DatabaseSource implements Source {
  readonly watchPlan: WatchPlan;
  readonly #queue = new KeyedQueue();
  readonly #databases = new Map<string, Promise<DatabaseSessions>>();
  /** By database: its sessions as of the last change that was reported. */
  readonly #reported = new Map<string, Map<string, Stamp>>();
  /** By database: where its log is, as of the last listing. That of a linked one is in another folder. */
  readonly #logs = new Map<string, string>();

  constructor(
    private readonly root: string,
    private readonly layout: DatabaseLayout,
  ) {
    const folders = () => [...new Set([root, ...[...this.#logs.values()].map((log) => path.dirname(log))])];
    this.watchPlan = {
      get folders() {
        return folders();
      },
      enters: (folder) => folders().includes(folder),
      // Every commit goes to the log. On macOS, watching the main file would open and close it: see `LiveDatabase`.
      isWatched: (file) => this.#databasesWith(file).length > 0,
      unitsAt: async (log) => (await Promise.all(this.#databasesWith(log).map((file) => this.#changedIn(file)))).flat(),
    };
  }

  async list(onProgress: () => void): Promise<UnitListing> {
    const problems: Problem[] = [];
    const names = await this.#queue
      .run(this.root, () => fs.readdir(this.root).catch(ifMissing))
      .catch((error) => void problems.push(unreadable(this.root, error)));
    const present = (names ?? []).filter(this.layout.isDatabase).map((name) => path.join(this.root, name));
    // Known databases are included: looking at a deleted one closes it, which frees its disk space.
    const files = [...new Set([...present, ...(names ? this.#databases.keys() : [])])];
    const units = files.map(async (file) => {
      await this.#findLog(file);
      const stamps = await this.#stampsIn(file, undefined, onProgress).catch(
        (error) => void problems.push(problemWith(file, error)),
      );
      if (stamps && !this.#reported.has(file)) this.#reported.set(file, stamps);
      return [...(stamps?.keys() ?? [])].map((id) => unitOf(file, id));
    });
    return { units: (await Promise.all(units)).flat(), problems };
  }

  async stamps(units: string[], onProgress: () => void): Promise<Map<string, Stamp | "gone">> {
    const stamps = new Map<string, Stamp | "gone">();
    for (const file of new Set(units.map(databaseOf))) {
      const own = units.filter((unit) => databaseOf(unit) === file);
      // The listing, or the read that follows, names the cause.
      const found = await this.#stampsIn(file, own.map(sessionIdOf), onProgress).catch(() => undefined);
      if (found) for (const unit of own) stamps.set(unit, found.get(sessionIdOf(unit)) ?? "gone");
    }
    return stamps;
  }

  async fits(unit: string, cursor: Cursor): Promise<boolean> {
    return (await this.#open(databaseOf(unit))).fits(sessionIdOf(unit), cursor as DatabaseCursor);
  }

  async read(unit: string, options: ReadOptions, begin: BeginRead): Promise<Cursor> {
    return (await this.#open(databaseOf(unit))).read(sessionIdOf(unit), options, begin);
  }

  async #findLog(file: string): Promise<void> {
    // Reading the database names the cause.
    const found = await this.#queue.run(file, () => locate(file)).catch(() => undefined);
    if (found) this.#logs.set(file, found.log);
    else this.#logs.delete(file);
  }

  #databasesWith(log: string): string[] {
    const listed = [...this.#logs].flatMap(([file, own]) => (own === log ? file : []));
    const name = log.endsWith(LOG_SUFFIX) && path.dirname(log) === this.root && path.basename(log, LOG_SUFFIX);
    // A database that is newer than the last listing is known by its name.
    return [...new Set(name && this.layout.isDatabase(name) ? [...listed, path.join(this.root, name)] : listed)];
  }

  async #changedIn(file: string): Promise<string[]> {
    // An event is only a hint. The next listing or read names the cause.
    const after = await this.#stampsIn(file, undefined, ignoreProgress).catch(() => undefined);
    if (!after) return [];
    const before = this.#reported.get(file);
    this.#reported.set(file, after);
    return [...new Set([...after.keys(), ...(before?.keys() ?? [])])]
      .filter((id) => before?.get(id)?.version !== after.get(id)?.version)
      .map((id) => unitOf(file, id));
  }

  /** A database that is gone has no sessions. */
  #stampsIn(file: string, ids: string[] | undefined, onProgress: () => void): Promise<Map<string, Stamp>> {
    return this.#queue.run(file, async (control) => {
      const sessions = await this.#open(file);
      const stamps = sessions.stamps(ids, () => {
        control.onProgress();
        onProgress();
      });
      return stamps.catch((error) => (isGone(error) ? new Map() : Promise.reject(error)));
    });
  }

  /** The first use loads the engine, so a folder with no database costs nothing. */
  #open(file: string): Promise<DatabaseSessions> {
    const open = async () =>
      new (await import("./sessions")).DatabaseSessions(file, await this.layout.loadQueries(), this.layout.stateDir());
    const database = this.#databases.get(file) ?? open();
    this.#databases.set(file, database);
    return database;
  }
}
