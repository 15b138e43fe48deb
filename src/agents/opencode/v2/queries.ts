// Version 2 appends a row for each message, and updates it until it is finished. A read takes up after the last settled
// row. If that no longer describes the session, as after an undo, the session is read again from its beginning.
import type { EventNeeds } from "../../../model/events";
import { MINUTE } from "../../../model/time";
import { MalformedError } from "../../../system/errors";
import type { Stamp } from "../../../transcripts/source";
import type { Page, Sql } from "../../../transcripts/sqlite/layout";
import type { Fields } from "../../shared/fields";
import { parseRow } from "../fields";
import { FIRST_UNDONE, hasTable, numberFrom, PAGE_BYTES, RECORD_OVERHEAD_BYTES, sequenceIn } from "../sql";
import { type Changes, changesTo, isTurnMissing } from "../unread-writes";
import { isUnfinished, type Row, wasAborted } from "./rows";

export const COLUMNS = {
  session_v2: [
    ...["id", "parent_id", "directory", "title", "version", "cost", "revert"],
    ...["time_created", "time_updated", "time_suspended"],
  ],
  session_message: ["id", "session_id", "type", "seq", "time_created", "time_updated", "data"],
};

/** A reply's row holds the results of all its calls. */
const MAX_ROW_BYTES = 16 * 2 ** 20;
/** `octet_length` does not read the value. */
const DATA = `CASE WHEN octet_length(data) <= ${MAX_ROW_BYTES} THEN data END`;
const MOST_WATCHED = 8;
const START = Number.MIN_SAFE_INTEGER;

interface ReadPosition {
  /** The last row that will not be read again, and its line. */
  seq: number;
  line: number;
  /** The unfinished row after that, which was read too. */
  openSeq?: number | undefined;
  /** Settled rows that may change after all: those left unfinished, and the last reply, which a retry can reopen. */
  watched: [seq: number, updatedAt: number, isUnfinished: boolean][];
  undoneFrom: number | null;
  changes?: Changes;
}

const lineOf = (sql: Sql, id: string, seq: number) =>
  numberFrom(sql, "SELECT count(*) FROM session_message WHERE session_id = ? AND seq <= ?", id, seq);

function undoneFrom(sql: Sql, id: string): number | null {
  const query = `SELECT seq FROM session_message WHERE id = (SELECT ${FIRST_UNDONE} FROM session_v2 WHERE id = ?)`;
  return sql.all<[number]>(query, id)[0]?.[0] ?? null;
}

export function stamps(sql: Sql, id?: string): Map<string, Stamp> {
  const lastRow = `(
    SELECT seq || ':' || time_updated FROM session_message WHERE session_id = s.id ORDER BY seq DESC LIMIT 1)`;
  const query = `
    SELECT id, time_updated, coalesce(${sequenceIn(sql)}, ${lastRow}),
      (SELECT total(cost) FROM session_v2 WHERE parent_id = s.id)
    FROM session_v2 s WHERE ${id === undefined ? "typeof(id) = 'text'" : "id = ?"}`;
  const rows = sql.all<[string, number, string, number]>(query, ...(id === undefined ? [] : [id]));
  return new Map(rows.map(([id, at, ...rest]) => [id, { version: `${at} ${rest}`, size: 0, modifiedAt: at }]));
}

export function fits(sql: Sql, id: string, position: ReadPosition): boolean {
  const { seq, line, openSeq, watched } = position;
  const query = "SELECT time_updated FROM session_message WHERE session_id = ? AND seq = ?";
  return (
    position.undoneFrom === undoneFrom(sql, id) &&
    lineOf(sql, id, openSeq ?? seq) === line + (openSeq === undefined ? 0 : 1) &&
    watched.every(([seq, updatedAt]) => numberFrom(sql, query, id, seq) === updatedAt)
  );
}

/** The result always includes the newest reply, however large that is. */
export function nearEnd(sql: Sql, id: string, bytes: number, from: ReadPosition | undefined): ReadPosition | undefined {
  const query = `
    SELECT seq, type, octet_length(data) FROM session_message WHERE session_id = ? AND seq < ? AND seq > ?
    ORDER BY seq DESC LIMIT 1`;
  for (let [seq, taken, hasReply] = [Number.MAX_SAFE_INTEGER, 0, false]; ; ) {
    const [row] = sql.all<[number, string, number]>(query, id, seq, from?.openSeq ?? from?.seq ?? START);
    if (!row || row[0] >= seq) return undefined;
    seq = row[0];
    if (taken >= bytes && hasReply)
      return { seq, line: lineOf(sql, id, seq), watched: [], undoneFrom: undoneFrom(sql, id) };
    taken += row[2];
    hasReply ||= row[1] === "assistant";
  }
}

/** The rows after an unfinished one wait for it, so that the order of events does not depend on when they were read. */
function isGivenUp(sql: Sql, id: string, type: string, seq: number): boolean {
  // A command can run in the background for as long as it likes.
  const which = type === "shell" ? "" : "AND type IN ('assistant', 'compaction', 'idle')";
  return (
    numberFrom(sql, `SELECT 1 FROM session_message WHERE session_id = ? AND seq > ? ${which} LIMIT 1`, id, seq) > 0
  );
}

/** A message that has rows in `session_part` has them in place of its `content`. */
function withParts(sql: Sql, messageId: string, reply: Fields): Fields {
  if (!hasTable(sql, "session_part")) return reply;
  const query = `
    SELECT type, call_id, CASE WHEN sum(octet_length(data)) OVER (ORDER BY ordinal) <= ${MAX_ROW_BYTES} THEN data END
    FROM session_part WHERE message_id = ? ORDER BY ordinal`;
  const parts = sql.all<[string, string | null, string | null]>(query, messageId);
  return parts.length > 0
    ? { ...reply, content: parts.map(([type, id, json]) => ({ type, id, ...parseRow(json) })) }
    : reply;
}

export function page(sql: Sql, id: string, from: ReadPosition | undefined, needs: EventNeeds): Page<ReadPosition> {
  const position: ReadPosition = { seq: START, line: 0, watched: [], undoneFrom: undoneFrom(sql, id), ...from };
  position.openSeq = undefined;
  const session = sessionRow(sql, id);
  const records: Page<ReadPosition>["records"] = [];
  const query = `
    SELECT id, type, seq, time_created, time_updated, ${DATA} FROM session_message
    WHERE session_id = ? AND seq > ? AND seq < ${Number.MAX_SAFE_INTEGER} ORDER BY seq LIMIT 1`;

  for (let bytes = 0; position.openSeq === undefined; ) {
    const [row] = sql.all<[string, string, number, number, number, string | null]>(query, id, position.seq);
    if (!row) break;
    if (bytes >= PAGE_BYTES) return { records, position };
    const [messageId, type, seq, createdAt, updatedAt, json] = row;
    // A damaged index could otherwise lead round in a circle.
    if (!(seq > position.seq)) throw new MalformedError("its messages are out of order");
    const data = parseRow(json);
    const isOpen = isUnfinished(type, data);
    const isSettled = !isOpen || isGivenUp(sql, id, type, seq);
    const value: Row = {
      isV2: true,
      row: "message",
      type,
      createdAt,
      updatedAt,
      isCopy: createdAt < session.createdAt,
      mayBeMigrated: Number.parseInt(session.version, 10) < 2,
      isUndone: position.undoneFrom !== null && seq >= position.undoneFrom,
      isSettled,
      data: data && type === "assistant" && (needs === "text" || isOpen) ? withParts(sql, messageId, data) : data,
    };
    const line = position.line + 1;
    records.push({ line, offset: line, value });
    bytes += RECORD_OVERHEAD_BYTES + (json?.length ?? 0);
    Object.assign(position, isSettled ? { seq, line } : { openSeq: seq });
    if (isSettled && (isOpen || type === "assistant")) {
      const unfinished = position.watched.filter(([, , isUnfinished]) => isUnfinished).slice(-MOST_WATCHED);
      position.watched = [...unfinished, [seq, Number(updatedAt) || 0, isOpen]];
    }
  }

  const lastLine = position.line + (position.openSeq === undefined ? 0 : 1);
  const firstUndone = position.undoneFrom === null ? 0 : lineOf(sql, id, position.undoneFrom);
  const changes = changesTo(sql, "session_v2", id, position.changes);
  const value: Row = {
    ...session,
    isV2: true,
    row: "session",
    undone: firstUndone > 0 && firstUndone <= lastLine ? [firstUndone, lastLine] : null,
    isTurnMissing: isTurnMissing(changes) || hasEndedUnseen(sql, id),
  };
  const line = Math.max(1, lastLine);
  records.push({ line, offset: line, value });
  return { records, position: { ...position, changes }, progress: changes.updatedAt + changes.sequence + lastLine };
}

function sessionRow(sql: Sql, id: string) {
  // OpenCode shows the cost of a session together with that of its subagents.
  const query = `
    WITH RECURSIVE family(id, cost) AS (
      SELECT id, cost FROM session_v2 WHERE id = ?1
      UNION SELECT s.id, s.cost FROM session_v2 s JOIN family ON s.parent_id = family.id)
    SELECT parent_id, directory, substr(title, 1, 1000), version, time_created, (SELECT total(cost) FROM family),
      time_suspended
    FROM session_v2 WHERE id = ?1`;
  type Columns = [string | null, string, string | null, string, number, number, number | null];
  const [parentId = null, directory = "", title = null, version = "", createdAt = 0, cost = 0, openedAt = null] =
    sql.all<Columns>(query, id)[0] ?? [];
  return { parentId, directory, title, version, createdAt, cost, isOpen: openedAt !== null };
}

/** True if the session last ended a turn, but the row that this always adds is missing from the tables that we read. */
function hasEndedUnseen(sql: Sql, id: string): boolean {
  if (!sql.columnsOf("session_v2").includes("time_idle")) return false;
  const query = `
    SELECT time_idle >= time_updated AND time_idle > ${MINUTE} +
      coalesce((SELECT time_updated FROM session_message WHERE session_id = s.id ORDER BY seq DESC LIMIT 1), 0)
    FROM session_v2 s WHERE id = ?`;
  return numberFrom(sql, query, id) > 0;
}

/** The service takes up any open turn when it starts, so their age does not matter. */
export function inMidTurn(sql: Sql): string[] {
  const query = `
    SELECT coalesce(parent_id, id), (
      SELECT ${DATA} FROM session_message WHERE session_id = s.id AND type IN ('user', 'assistant')
      ORDER BY seq DESC LIMIT 1)
    FROM session_v2 s WHERE time_suspended IS NOT NULL AND typeof(id) = 'text'`;
  return sql.all<[string, string | null]>(query).flatMap(([id, json]) => (wasAborted(parseRow(json)) ? [] : id));
}
