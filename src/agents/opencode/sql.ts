// What the queries of both versions share.
import type { Sql } from "../../transcripts/sqlite/layout";

/** A page is kept small, so that OpenCode seldom writes while it is being read. */
export const PAGE_BYTES = 4 * 2 ** 20;
/** Counted for each record, so that a page of empty rows is bounded too. */
export const RECORD_OVERHEAD_BYTES = 128;

/** The id of the first message that `/undo` has taken back in a session. `revert` also holds a diff of any size. */
export const FIRST_UNDONE = `
  CASE WHEN octet_length(revert) < ${PAGE_BYTES} AND json_valid(revert) THEN revert ->> '$.messageID' END`;

export const hasTable = (sql: Sql, table: string): boolean => sql.columnsOf(table).length > 0;

/** The query's first value, or 0 if that is no number. */
export function numberFrom(sql: Sql, ...query: Parameters<Sql["all"]>): number {
  const value = sql.all(...query)[0]?.[0];
  return Number.isFinite(value) ? (value as number) : 0;
}

/** Rises at each change to session `s`, in either version, but falls once at the upgrade. 1.2 does not keep it. */
export const sequenceIn = (sql: Sql): string =>
  sql.columnsOf("event_sequence").includes("seq")
    ? "(SELECT seq FROM event_sequence WHERE aggregate_id = s.id)"
    : "NULL";
