// The sessions in one database.
import { MalformedError } from "../../system/errors";
import type { BeginRead, Cursor, RawRecord, ReadOptions, ReadStart, Stamp } from "../source";
import { LiveDatabase } from "./database";
import type { Queries, Sql } from "./layout";

/** Above this, one query for all sessions is quicker than one for each. */
const FEW_SESSIONS = 32;
const RESTARTS = 3;

export interface DatabaseCursor extends Cursor {
  place: unknown;
}

const noSuchSession = () => Object.assign(new Error("the session is no longer there"), { code: "ENOENT" });

export class DatabaseSessions {
  readonly #database: LiveDatabase;
  readonly #allStamps = new WeakMap<Sql, Map<string, Stamp>>();

  constructor(
    file: string,
    private readonly queries: Queries,
  ) {
    this.#database = LiveDatabase.at(file, Object.keys(queries.tables));
  }

  /** Of at least these sessions, as far as they exist, or of all. */
  stamps(ids: string[] | undefined, onProgress: () => void): Promise<Map<string, Stamp>> {
    return this.#database.snapshot((sql) => this.#stamps(sql, ids), onProgress);
  }

  fits(id: string, { place }: DatabaseCursor): Promise<boolean> {
    const fits = (sql: Sql) => this.#stamps(sql, [id]).has(id) && this.queries.fits(sql, id, place);
    return this.#database.snapshot(fits, () => {});
  }

  /** Each page is a snapshot of its own, so it first checks that the pages before it still stand. */
  async read(id: string, options: ReadOptions, begin: BeginRead): Promise<DatabaseCursor> {
    const { queries } = this;
    const { lastBytes, needs = "text" } = options;
    let place = (options.from as DatabaseCursor | undefined)?.place;
    let take: ((records: RawRecord[]) => void) | undefined;
    let version: string | undefined;

    for (let restarts = 0; restarts <= RESTARTS; ) {
      const { stamp, start, page } = await this.#database.snapshot((sql) => {
        const stamp = this.#stamps(sql, [id]).get(id);
        if (!stamp) throw noSuchSession();
        const from = place !== undefined && queries.fits(sql, id, place) ? place : undefined;
        const skipped = take || lastBytes === undefined ? undefined : queries.nearEnd(sql, id, lastBytes, from);
        const start: ReadStart = skipped ? "middle" : from ? "cursor" : "beginning";
        return { stamp, start, page: queries.page(sql, id, skipped ?? from, needs) };
      }, options.onProgress);
      options.signal.throwIfAborted();
      options.onProgress();

      if (take && start === "beginning") restarts++;
      if (!take || start === "beginning") take = begin(start);
      take(page.records.map(({ line, offset, json }) => ({ line, offset, bytes: Buffer.from(json) })));
      // The first page's, so that a change during the read calls for another.
      version ??= stamp.version;
      place = page.place;
      if (page.progress !== undefined) return { version, offset: page.progress, place };
    }
    throw new Error("it kept being rewritten while it was read");
  }

  #stamps(sql: Sql, ids: string[] | undefined): Map<string, Stamp> {
    const known = this.#allStamps.get(sql);
    if (known) return known;
    if (!this.#hasSchema(sql)) return new Map();
    if (ids && ids.length <= FEW_SESSIONS) return new Map(ids.flatMap((id) => [...this.queries.stamps(sql, id)]));
    const all = this.queries.stamps(sql);
    this.#allStamps.set(sql, all);
    return all;
  }

  /** False for a database that has only just been created. */
  #hasSchema(sql: Sql): boolean {
    const [missing] = Object.entries(this.queries.tables).flatMap(([table, columns]) => {
      const present = sql.columnsOf(table);
      if (present.length === 0) return columns.length > 0 ? `table ${table}` : [];
      return columns.filter((column) => !present.includes(column)).map((column) => `column ${table}.${column}`);
    });
    if (missing === undefined) return true;
    if (sql.all("SELECT 1 FROM sqlite_schema LIMIT 1").length === 0) return false;
    throw new MalformedError(`its schema is not one that we know: it has no ${missing}`);
  }
}
