// Signs that OpenCode now keeps its conversations somewhere that we do not read, as it did from version 1 to 2.
import { createHash } from "node:crypto";
import { SECOND } from "../../model/time";
import type { Sql, SqlValue } from "../../transcripts/sqlite/layout";
import { TABLES } from "./record-types";
import { hasTable, numberFrom, sequenceIn } from "./sql";

const TOPICS = "session|message|thread|conversation|chat|transcript|turn";
/** The only columns that are read from an unknown table: its ids and times. */
export const ID_AND_TIME_COLUMNS = new RegExp(`^\\w*(${TOPICS})\\w*\\.(ROWID|id|session_id|time_(cre|upd)ated)$`);

/** Rows that are written together are this close in time. */
const TOGETHER_MS = SECOND;
const LAST_ROWS = 20;
/** The shortest turn is 12 changes. An undo and a redo between two reads are 2, and leave no other trace. */
const TURN_CHANGES = 10;
/** A new update time counts as at least this many changes, since the change counter can be missing. */
const CHANGES_PER_UPDATE = 4;
/** The columns of a session that a turn changes. Any other explains a change by itself, as a new title does. */
const CHANGED_BY_TURNS = /^(time_(updated|busy|idle|suspended|viewed)|idle_outcome|cost|tokens_\w+)$/;

type SessionTable = "session" | "session_v2";

/** When the session's newest message, or a part of it, was last written. 0 if it has none. */
function lastMessageAt(sql: Sql, table: SessionTable, id: SqlValue): number {
  const query = {
    session: `SELECT max(time_updated, (SELECT coalesce(max(time_updated), 0) FROM part WHERE message_id = m.id))
      FROM message m WHERE session_id = ? ORDER BY time_created DESC, id DESC LIMIT 1`,
    session_v2: "SELECT time_updated FROM session_message WHERE session_id = ? ORDER BY seq DESC LIMIT 1",
  }[table];
  return numberFrom(sql, query, id);
}

const updatedAt = (sql: Sql, table: SessionTable, id: SqlValue) =>
  numberFrom(sql, `SELECT time_updated FROM ${table} WHERE id = ?`, id);

/** Whether an unknown table looks like one of sessions or of messages. One of tags or bookmarks is neither. */
function kindOf(table: string, columns: string[]): "sessions" | "messages" | undefined {
  const has = (...names: string[]) => names.some((name) => columns.includes(name));
  if (/^(session|thread|conversation)s?(_v?\d+)?$/.test(table) || (has("title") && has("directory"))) return "sessions";
  if (/messages?(_v?\d+)?$/.test(table) || (has("role", "type") && has("data", "content"))) return "messages";
  return undefined;
}

/** The tables that we do not know, and whose last rows are of a session that we lack or are newer than what we have. */
export function unreadTables(sql: Sql): string[] {
  const known = (["session", "session_v2"] as const).filter((table) => hasTable(sql, table));
  const query = "SELECT name, sql LIKE '%WITHOUT ROWID%' FROM sqlite_schema WHERE type = 'table'";
  return sql.all<[string, number]>(query).flatMap(([table, hasNoRowid]) => {
    if (TABLES.has(table) || !ID_AND_TIME_COLUMNS.test(`${table}.id`)) return [];
    const columns = sql.columnsOf(table);
    const kind = kindOf(table, columns);
    const [key, time = "NULL"] = [
      ["session_id", "id"],
      ["time_updated", "time_created"],
    ].map((names) => names.find((name) => columns.includes(name)));
    if (!kind || !key) return [];
    const order = hasNoRowid ? "" : "ORDER BY rowid DESC";
    const rows = sql.all<[SqlValue, number | null]>(
      `SELECT ${key}, ${time} FROM "${table}" ${order} LIMIT ${LAST_ROWS}`,
    );
    const readUpTo = kind === "messages" ? lastMessageAt : updatedAt;
    const isRead = ([id, at]: (typeof rows)[number]) =>
      at !== null && known.some((own) => at <= readUpTo(sql, own, id) + TOGETHER_MS);
    return rows.every(isRead) ? [] : table;
  });
}

/** What one read remembers for the next, to notice a session that changes while its messages do not. */
export interface Changes {
  sequence: number;
  updatedAt: number;
  /** A digest of all that would explain a change. */
  explanation: string;
  /** How many changes there have been since `explanation` last changed. */
  unexplained: number;
}

export const isTurnMissing = ({ unexplained }: Changes): boolean => unexplained >= TURN_CHANGES;

export function changesTo(sql: Sql, table: SessionTable, id: string, before: Changes | undefined): Changes {
  const columns = sql.columnsOf(table).filter((name) => /^\w+$/.test(name) && !CHANGED_BY_TURNS.test(name));
  const values = columns.map((name) => `iif(octet_length("${name}") > 1000, octet_length("${name}"), "${name}")`);
  const query = `SELECT coalesce(${sequenceIn(sql)}, 0), ${values} FROM ${table} s WHERE id = ?`;
  const [sequence, ...row] = sql.all(query, id)[0] ?? [];
  const messageAt = lastMessageAt(sql, table, id);
  const now = {
    sequence: Number(sequence) || 0,
    updatedAt: updatedAt(sql, table, id),
    explanation: createHash("sha1").update(`${messageAt} ${row}`).digest("base64").slice(0, 12),
  };
  if (before?.explanation !== now.explanation) return { ...now, unexplained: 0 };
  // The counter alone proves nothing: the other version raises it too, and so does clearing old tool results.
  const hasMoved = now.updatedAt > Math.max(before.updatedAt, messageAt + TOGETHER_MS);
  const added = hasMoved ? Math.max(now.sequence - before.sequence, CHANGES_PER_UPDATE) : 0;
  return { ...now, unexplained: before.unexplained + added };
}
