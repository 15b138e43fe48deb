// SQLite's own engine, in WebAssembly.
import type { Database, PreparedStatement, Sqlite3Static } from "@sqlite.org/sqlite-wasm";
import { MalformedError } from "../../system/errors";
import type { Sql, SqlValue } from "./layout";
import { type DatabaseImage, ReadOnlyVfs } from "./vfs";

/** Queries leave out the large values that they expect. This bounds the rest, since WebAssembly never returns memory. */
const MAX_VALUE_BYTES = 32 * 2 ** 20;
const CACHE_KILOBYTES = 2048;

/** The names of whole tables, and patterns for `<table>.<column>`. */
export type Readable = (string | RegExp)[];

export interface SqliteRuntime {
  sqlite: Sqlite3Static;
  vfs: ReadOnlyVfs;
}

/** The engine's own functions. The library's wrappers around them cost more than the calls. */
type RawCalls = Record<
  `sqlite3_${"step" | `column_${"count" | "type" | "double" | "text" | "bytes"}`}`,
  (statement: number, column?: number) => number
>;

let runtime: Promise<SqliteRuntime> | undefined;

export function loadRuntime(): Promise<SqliteRuntime> {
  runtime ??= import("@sqlite.org/sqlite-wasm")
    .then((module) => module.default())
    .then((sqlite) => ({ sqlite, vfs: new ReadOnlyVfs(sqlite) }));
  return runtime;
}

/** Queries on one state of a database. It caches pages, so the next state needs a new connection. */
export class Connection implements Sql {
  readonly #statements = new Map<string, PreparedStatement>();
  readonly #columns = new Map<string, string[]>();
  #database: Database | undefined;

  constructor(
    private readonly runtime: SqliteRuntime,
    private readonly readable: Readable,
  ) {}

  /** Queries may only be made within `use`. */
  reading<Result>(image: DatabaseImage, use: (sql: Sql) => Result): Result {
    const { sqlite, vfs } = this.runtime;
    return vfs.serving(image, () => {
      try {
        return use(this);
      } catch (error) {
        if (!(error instanceof sqlite.SQLite3Error)) throw error;
        // The engine's longer message can quote the database.
        throw new MalformedError(`SQLite says: ${sqlite.capi.sqlite3_errstr(error.resultCode)}`);
      }
    });
  }

  all<Row extends SqlValue[]>(query: string, ...parameters: SqlValue[]): Row[] {
    const statement = this.#statements.get(query) ?? this.#open().prepare(query);
    this.#statements.set(query, statement);
    const { capi, wasm, SQLite3Error } = this.runtime.sqlite;
    const [raw, pointer] = [wasm.exports as RawCalls, statement.pointer as number];
    const rows: SqlValue[][] = [];
    try {
      if (parameters.length > 0) statement.bind(parameters);
      // The statement's own `step` prints its failures.
      let code = raw.sqlite3_step(pointer);
      for (; code === capi.SQLITE_ROW; code = raw.sqlite3_step(pointer)) rows.push(this.#rowOf(pointer));
      if (code !== capi.SQLITE_DONE) throw new SQLite3Error(code);
    } finally {
      capi.sqlite3_reset(statement);
    }
    return rows as Row[];
  }

  columnsOf(table: string): string[] {
    const query = `SELECT c.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' AND t.name = ?`;
    const columns = this.#columns.get(table) ?? this.all<[string]>(query, table).flat();
    this.#columns.set(table, columns);
    return columns;
  }

  close(): void {
    this.#database?.close();
  }

  #rowOf(statement: number): SqlValue[] {
    const { capi, wasm } = this.runtime.sqlite;
    const raw = wasm.exports as RawCalls;
    const row: SqlValue[] = [];
    for (let column = 0, count = raw.sqlite3_column_count(statement); column < count; column++) {
      const type = raw.sqlite3_column_type(statement, column);
      if (type === capi.SQLITE_NULL) row.push(null);
      else if (type === capi.SQLITE_INTEGER || type === capi.SQLITE_FLOAT)
        row.push(raw.sqlite3_column_double(statement, column));
      else {
        const [start, length] = [
          raw.sqlite3_column_text(statement, column),
          raw.sqlite3_column_bytes(statement, column),
        ];
        row.push(Buffer.from(wasm.heap8u().buffer, start, length).toString());
      }
    }
    return row;
  }

  #open(): Database {
    if (this.#database) return this.#database;
    const { capi, oo1 } = this.runtime.sqlite;
    const database = new oo1.DB({ filename: "database", flags: "r", vfs: this.runtime.vfs.name });
    this.#database = database;
    capi.sqlite3_limit(database, capi.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES);
    // Agents keep credentials in other tables of the same database.
    const readable = [...this.readable, "sqlite_master", "sqlite_schema", "pragma_table_info"];
    const mayRead = (table: string | 0, column: string | 0) =>
      readable.some((entry) => (typeof entry === "string" ? entry === table : entry.test(`${table}.${column}`)));
    capi.sqlite3_set_authorizer(
      database,
      (_, action, table, column) => (action !== capi.SQLITE_READ || mayRead(table, column) ? 0 : capi.SQLITE_DENY),
      0,
    );
    database.exec(`PRAGMA temp_store = MEMORY; PRAGMA cache_size = -${CACHE_KILOBYTES}`);
    return database;
  }
}
