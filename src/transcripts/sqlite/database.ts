// A database that another process is writing, read with no lock: its log is laid over its main file.
import { type BigIntStats, closeSync, fstatSync, openSync, readSync } from "node:fs";
import pLimit from "p-limit";
import { ifMissing, isGone } from "../../system/errors";
import { READ_ONLY } from "../open-file";
import { Connection, loadRuntime, type Readable } from "./connection";
import { locate } from "./files";
import type { Sql } from "./layout";
import { SavedWork } from "./saved";
import type { DatabaseImage } from "./vfs";
import { readHeader, WalIndex } from "./wal";

const ATTEMPTS = 20;

const identityOf = ({ dev, ino }: BigIntStats) => `${dev} ${ino}`;
const versionOf = ({ size, mtimeNs }: BigIntStats) => `${size} ${mtimeNs}`;

function openIfThere(file: string): number | undefined {
  try {
    return openSync(file, READ_ONLY);
  } catch (error) {
    return ifMissing(error);
  }
}

export class LiveDatabase {
  static readonly #byFile = new Map<string, LiveDatabase>();

  readonly #oneAtATime = pLimit(1);
  /**
   * Kept open until the file is deleted or replaced. Closing any descriptor of a file drops all of the process's POSIX
   * locks on it, and another extension may have it open through SQLite. Nothing locks the log.
   */
  #main: { descriptor: number; identity: string } | undefined;
  #wal = new WalIndex(readHeader(undefined));
  #saved: SavedWork | undefined;
  #cached: { state: string; connection: Connection } | undefined;

  /** There is one for each file, so that a change of settings opens no second descriptor. */
  static at(file: string, readable: Readable, stateDir?: string): LiveDatabase {
    const database = LiveDatabase.#byFile.get(file) ?? new LiveDatabase(file, readable);
    if (stateDir) database.#saved ??= new SavedWork(stateDir, file);
    LiveDatabase.#byFile.set(file, database);
    return database;
  }

  private constructor(
    private readonly file: string,
    private readonly readable: Readable,
  ) {}

  /**
   * Runs `query` on the last committed state, and again if a checkpoint may have mixed that with a later one.
   * It is given the same `Sql` for as long as nothing has changed.
   */
  snapshot<Result>(query: (sql: Sql) => Result, onProgress: () => void): Promise<Result> {
    return this.#oneAtATime(async () => {
      for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
        const outcome = await this.#attempt(query, onProgress);
        if (outcome && "result" in outcome) return outcome.result;
        this.#disconnect();
        if (outcome) throw outcome.error;
      }
      throw new Error("it kept changing while it was read");
    });
  }

  /** The same for a query whose answer is plain JSON with no conversation text. It is kept until the database changes. */
  async answer<Result>(name: string, query: (sql: Sql) => Result, onProgress: () => void): Promise<Result> {
    const kept = await this.keptAnswer<Result>(name, onProgress);
    if (kept !== undefined) return kept;
    const [answer, state] = await this.snapshot((sql) => [query(sql), this.#cached?.state ?? ""] as const, onProgress);
    this.#saved?.keep(state, name, answer);
    return answer;
  }

  keptAnswer<Result>(name: string, onProgress: () => void): Promise<Result | undefined> {
    return this.#oneAtATime(async () => {
      const { main, logFile } = await this.#openMain();
      const state = await this.#withLog(logFile, onProgress, () => this.#stateWith(fstatSync(main, { bigint: true })));
      return (await this.#saved?.answer(state, name)) as Result | undefined;
    });
  }

  /** Saves the log's index and the cached answers, so that the next process need not work them out again. */
  save(): Promise<void> {
    return this.#oneAtATime(async () => this.#saved?.save(this.#wal));
  }

  /** Differs whenever the last committed state does. */
  #stateWith(main: BigIntStats): string {
    return `${identityOf(main)} ${versionOf(main)} ${this.#wal.header.toString("hex")} ${this.#wal.end}`;
  }

  /** Undefined if what was read cannot be trusted. That goes for an error too. */
  async #attempt<Result>(
    query: (sql: Sql) => Result,
    onProgress: () => void,
  ): Promise<{ result: Result } | { error: unknown } | undefined> {
    const { main, logFile } = await this.#openMain();
    const runtime = await loadRuntime();
    const before = fstatSync(main, { bigint: true });
    const pagesFromMain = new Set<number>();

    const { wal, end, hasCommits, outcome } = await this.#withLog(logFile, onProgress, (log) => {
      const wal = this.#wal;
      const state = this.#stateWith(before);
      if (this.#cached?.state !== state) this.#disconnect();
      this.#cached ??= { state, connection: new Connection(runtime, this.readable) };
      const image: DatabaseImage = {
        size: wal.pageCount * wal.pageSize || Number(before.size),
        read(into, position) {
          const page = Math.floor(position / wal.pageSize) + 1;
          const offset = wal.offsetOf(page);
          if (log !== undefined && offset !== undefined)
            return readSync(log, into, 0, into.length, offset + (position % wal.pageSize));
          pagesFromMain.add(page);
          return readSync(main, into, 0, into.length, position);
        },
      };
      const read = { wal, end: wal.end, hasCommits: wal.pageCount > 0 };
      try {
        return { ...read, outcome: { result: this.#cached.connection.reading(image, query) } };
      } catch (error) {
        return { ...read, outcome: { error } };
      }
    });

    const hasRestarted = await this.#withLog(logFile, onProgress, (log) => !readHeader(log).equals(wal.header));
    if (hasRestarted || this.#wal !== wal) return undefined;
    // A checkpoint writes only pages that are in the log, so these are the only ones that can have changed under us.
    if (wal.end > end && ("error" in outcome || [...pagesFromMain].some((page) => wal.offsetOf(page) !== undefined)))
      return undefined;
    // A whole log can come and go between two looks, and a database need not use one.
    if (!hasCommits && versionOf(fstatSync(main, { bigint: true })) !== versionOf(before)) return undefined;
    return outcome;
  }

  /** Brings the index up to date, and calls `use` while the log is open. */
  async #withLog<Result>(
    file: string,
    onProgress: () => void,
    use: (log: number | undefined) => Result,
  ): Promise<Result> {
    const log = openIfThere(file);
    try {
      const header = readHeader(log);
      const isCutShort = log !== undefined && this.#wal.pageCount > 0 && fstatSync(log).size < this.#wal.end;
      if (isCutShort || !header.equals(this.#wal.header)) {
        this.#wal = new WalIndex(header);
        if (log !== undefined) await this.#saved?.restore(this.#wal, log, fstatSync(log).size);
      }
      await this.#wal.catchUp(log, onProgress);
      return use(log);
    } finally {
      if (log !== undefined) closeSync(log);
    }
  }

  /** The engine can only read by blocking. This call does not block, so it is the one that waits for a lost disk. */
  async #openMain(): Promise<{ main: number; logFile: string }> {
    const { stat, log: logFile } = await locate(this.file).catch((error) => {
      if (isGone(error)) this.#closeMain();
      throw error;
    });
    if (this.#main?.identity === identityOf(stat)) return { main: this.#main.descriptor, logFile };
    this.#closeMain();
    if (!stat.isFile()) throw new Error("it is not an ordinary file");
    const descriptor = openSync(this.file, READ_ONLY);
    this.#main = { descriptor, identity: identityOf(fstatSync(descriptor, { bigint: true })) };
    return { main: descriptor, logFile };
  }

  #closeMain(): void {
    this.#disconnect();
    if (this.#main) closeSync(this.#main.descriptor);
    this.#main = undefined;
  }

  #disconnect(): void {
    this.#cached?.connection.close();
    this.#cached = undefined;
  }
}
