// The sessions in one database.
import type { BeginRead, Cursor, RawRecord, ReadOptions, ReadStart, Stamp } from "../source";
import { LiveDatabase } from "./database";
import type { Queries, Sql } from "./layout";
import { DatabaseRecord } from "./record";
import { requireColumns } from "./schema";

/** Above this, one query for all sessions is quicker than one for each. */
const FEW_SESSIONS = 32;
const RESTARTS = 3;

export interface DatabaseCursor extends Cursor {
  position: unknown;
}

const noSuchSession = () => Object.assign(new Error("the session is no longer there"), { code: "ENOENT" });

export class DatabaseSessions {
  readonly #database: LiveDatabase;
  readonly #allStamps = new WeakMap<Sql, Map<string, Stamp>>();

  constructor(
    file: string,
    private readonly queries: Queries,
    stateDir: string | undefined,
  ) {
    this.#database = LiveDatabase.at(file, queries.readable, stateDir);
  }

  /** The stamps of at least these sessions, as far as they exist, or of all. */
  async stamps(ids: string[] | undefined, onProgress: () => void): Promise<Map<string, Stamp>> {
    const database = this.#database;
    if (!ids || ids.length > FEW_SESSIONS)
      return new Map(await database.answer("stamps", (sql) => [...this.#stamps(sql, undefined)], onProgress));
    const all = await database.keptAnswer<[string, Stamp][]>("stamps", onProgress);
    if (all) return new Map(all.filter(([id]) => ids.includes(id)));
    return database.snapshot((sql) => this.#stamps(sql, ids), onProgress);
  }

  fits(id: string, { position }: DatabaseCursor): Promise<boolean> {
    const fits = (sql: Sql) => this.#stamps(sql, [id]).has(id) && this.queries.fits(sql, id, position);
    return this.#database.snapshot(fits, () => {});
  }

  /** Each page is a snapshot of its own, so it first checks that the pages before it still stand. */
  async read(id: string, options: ReadOptions, begin: BeginRead): Promise<DatabaseCursor> {
    const { queries } = this;
    const { lastBytes, needs = "text" } = options;
    let position = (options.from as DatabaseCursor | undefined)?.position;
    let take: ((records: RawRecord[]) => void) | undefined;
    let version: string | undefined;

    for (let restarts = 0; restarts <= RESTARTS; ) {
      const { stamp, start, page } = await this.#database.snapshot((sql) => {
        const stamp = this.#stamps(sql, [id]).get(id);
        if (!stamp) throw noSuchSession();
        const from = position !== undefined && queries.fits(sql, id, position) ? position : undefined;
        const skipped = take || lastBytes === undefined ? undefined : queries.nearEnd(sql, id, lastBytes, from);
        const start: ReadStart = skipped ? "middle" : from ? "cursor" : "beginning";
        return { stamp, start, page: queries.page(sql, id, skipped ?? from, needs) };
      }, options.onProgress);
      options.signal.throwIfAborted();
      options.onProgress();

      if (take && start === "beginning") restarts++;
      if (!take || start === "beginning") take = begin(start);
      take(page.records.map(({ line, offset, value }) => new DatabaseRecord(line, offset, value)));
      // The first page's version is kept, so that a change during the read causes another read.
      version ??= stamp.version;
      position = page.position;
      if (page.progress !== undefined) return { version, offset: page.progress, position };
    }
    throw new Error("it kept being rewritten while it was read");
  }

  #stamps(sql: Sql, ids: string[] | undefined): Map<string, Stamp> {
    const known = this.#allStamps.get(sql);
    if (known) return known;
    const isJustCreated = sql.all("SELECT 1 FROM sqlite_schema LIMIT 1").length === 0;
    if (isJustCreated) return new Map();
    requireColumns(sql, this.queries.required(sql));
    if (ids && ids.length <= FEW_SESSIONS) return new Map(ids.flatMap((id) => [...this.queries.stamps(sql, id)]));
    const all = this.queries.stamps(sql);
    this.#allStamps.set(sql, all);
    return all;
  }
}
