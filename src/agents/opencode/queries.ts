// A database has the tables of version 1, of version 2, or after an upgrade of both.
import type { Queries, Sql } from "../../transcripts/sqlite/layout";
import { hasTable } from "./sql";
import { idOf, nameOf, type Version, versionOf } from "./units";
import { ID_AND_TIME_COLUMNS } from "./unread-writes";
import * as v1 from "./v1/queries";
import * as v2 from "./v2/queries";

interface VersionQueries extends Omit<Queries, "readable" | "required"> {
  COLUMNS: Record<string, string[]>;
  /** The main sessions that were prompted since then and have not finished. One can wait for hours with no new row. */
  inMidTurn(sql: Sql, since: number): string[];
}

const VERSIONS: Record<Version, VersionQueries> = { 1: v1, 2: v2 };

/** Version 1 has an empty `session_message` too. Two tables tell version 2, so that the loss of one is noticed. */
function versionsIn(sql: Sql): Version[] {
  if (!hasTable(sql, "session_v2") && !hasTable(sql, "session_inbox")) return [1];
  return hasTable(sql, "session") ? [1, 2] : [2];
}

export const sessionsInMidTurn = (sql: Sql, since: number): string[] =>
  versionsIn(sql).flatMap((version) => VERSIONS[version].inMidTurn(sql, since));

export const queries: Queries = {
  // `kv` is also the storage of plugins, so it is read only by key.
  readable: [
    ...Object.keys({ ...v1.COLUMNS, ...v2.COLUMNS }),
    "session_part",
    "event_sequence",
    "kv",
    ID_AND_TIME_COLUMNS,
  ],
  required: (sql) => Object.assign({}, ...versionsIn(sql).map((version) => VERSIONS[version].COLUMNS)),
  stamps(sql, name) {
    const versions = versionsIn(sql).filter((version) => name === undefined || version === versionOf(name));
    const stampsOf = (version: Version) => [...VERSIONS[version].stamps(sql, name && idOf(name))];
    return new Map(versions.flatMap((version) => stampsOf(version).map(([id, stamp]) => [nameOf(id, version), stamp])));
  },
  fits: (sql, name, position) => VERSIONS[versionOf(name)].fits(sql, idOf(name), position),
  nearEnd: (sql, name, bytes, from) => VERSIONS[versionOf(name)].nearEnd(sql, idOf(name), bytes, from),
  page: (sql, name, from, needs) => VERSIONS[versionOf(name)].page(sql, idOf(name), from, needs),
};
