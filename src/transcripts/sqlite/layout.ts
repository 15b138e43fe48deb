// What an agent tells the SQLite source about its database.
import type { EventNeeds, Position } from "../../model/events";
import type { Stamp } from "../source";
import type { Readable } from "./connection";

export type SqlValue = string | number | null;

/** One state of a database. All the queries of one call see the same one. */
export interface Sql {
  /** Each row is its values, in the order selected. A blob is read as text. */
  all<Row extends SqlValue[]>(query: string, ...parameters: SqlValue[]): Row[];
  /** Empty if there is no such table. */
  columnsOf(table: string): string[];
}

export interface Page<ReadPosition> {
  records: (Position & { value: object })[];
  /** Where the next page, or the next read, takes up. */
  position: ReadPosition;
  /** Set on the last page: `Cursor.offset`. */
  progress?: number;
}

/**
 * A `ReadPosition` is how far a session has been read, as plain JSON. Any of these functions may be run again, or on
 * pages that do not belong together, so none may have an effect.
 */
export interface Queries<ReadPosition = unknown> {
  /** Nothing else can be read. */
  readable: Readable;
  /** The columns that this database must have, by table. */
  required(sql: Sql): Record<string, string[]>;
  /** By session id: of one session, or of all. */
  stamps(sql: Sql, id?: string): Map<string, Stamp>;
  /** Whether what was read up to this position still stands. */
  fits(sql: Sql, id: string, position: ReadPosition): boolean;
  /** A position about this many bytes before the end, if that would skip anything after `from`. */
  nearEnd(sql: Sql, id: string, bytes: number, from: ReadPosition | undefined): ReadPosition | undefined;
  /** Few enough records that a write seldom falls within their reading. */
  page(sql: Sql, id: string, from: ReadPosition | undefined, needs: EventNeeds): Page<ReadPosition>;
}

export interface DatabaseLayout {
  /** Whether a file directly in the agent's folder is one of its databases. */
  isDatabase(name: string): boolean;
  /** Unknown on a thread that only reads transcripts. */
  stateDir(): string | undefined;
  loadQueries(): Promise<Queries>;
}
