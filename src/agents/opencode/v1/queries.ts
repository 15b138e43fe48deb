// Rows are updated in place, but only from the newest reply on. A read takes up there, and the decoder skips what it
// has seen. If earlier rows have been deleted, the session is read again from its beginning.
import type { EventNeeds } from "../../../model/events";
import { DAY } from "../../../model/time";
import type { Stamp } from "../../../transcripts/source";
import type { Page, Sql } from "../../../transcripts/sqlite/layout";
import { asFields, asText } from "../../shared/fields";
import { parseRow } from "../fields";
import type { Lines, SessionRecord } from "../session-record";
import { FIRST_UNDONE, hasTable, numberFrom, PAGE_BYTES, RECORD_OVERHEAD_BYTES, sequenceIn } from "../sql";
import { type Changes, changesTo, isTurnMissing } from "../unread-writes";
import { isReply, type Key, MAX_MESSAGE_BYTES, type Message, messagesAfter, partsOf } from "./messages";
import { activityOf, isTyped } from "./replies";
import type { MessageRecord } from "./rows";

export const COLUMNS = {
  session: ["id", "parent_id", "directory", "title", "version", "revert", "time_created", "time_updated"],
  message: ["id", "session_id", "time_created", "time_updated", "data"],
  part: ["id", "message_id", "time_updated", "data"],
};

const NO_PARTS = { parts: [], size: 0 };

interface MessagePosition {
  key: Key;
  line: number;
}

interface ReadPosition {
  /** The last message that will not be read again. */
  settled: MessagePosition;
  /** The last message that was read. */
  seen: MessagePosition;
  /** The last reply that a later one superseded before it was completed, and when it was last updated. */
  abandoned: [id: string, updatedAt: number] | null;
  /** A settled prompt has text that can be the session's title. */
  hasTitle?: boolean;
  changes?: Changes;
}

const START: MessagePosition = { key: [Number.MIN_SAFE_INTEGER, ""], line: 0 };

const lineOf = (sql: Sql, id: string, key: Key) =>
  numberFrom(sql, "SELECT count(*) FROM message WHERE session_id = ? AND (time_created, id) <= (?, ?)", id, ...key);

/** The range from a message's line to `last`. Null if the message is missing, or comes after that. */
function linesFrom(sql: Sql, id: string, messageId: string | null | undefined, last: number): Lines | null {
  const [key] = messageId ? sql.all<Key>("SELECT time_created, id FROM message WHERE id = ?", messageId) : [];
  const first = key ? lineOf(sql, id, key) : 0;
  return first > 0 && first <= last ? [first, last] : null;
}

/** The first message that a compaction left in the context. */
const firstKeptBy = (sql: Sql, compactionId: string): string | undefined =>
  partsOf(sql, compactionId).parts.flatMap(({ data }) => asText(data?.["tail_start_id"]) ?? [])[0];

/**
 * Shows a change where there is no change counter. It covers two messages, because a prompt can be queued behind the
 * open reply.
 */
const LAST_CHANGE = `(
  SELECT group_concat(m.time_updated || ':' || (SELECT count(*) || ':' || total(time_updated) FROM part WHERE message_id = m.id))
  FROM (SELECT id, time_updated FROM message WHERE session_id = s.id ORDER BY time_created DESC, id DESC LIMIT 2) m)`;

/** Whether session `s` was there to be migrated, has not been used since, and has no copy in version 2. */
const isDeletedIn = (sql: Sql) =>
  hasTable(sql, "session_v2") && sql.columnsOf("kv").includes("time_created")
    ? `(time_updated < (SELECT time_created FROM kv WHERE key = 'migration.v1-v2' AND value LIKE '%"completed"%')
        AND id NOT IN (SELECT id FROM session_v2))`
    : "0";

const isMigrated = (sql: Sql, messageId: string) =>
  hasTable(sql, "session_v2") && numberFrom(sql, "SELECT 1 FROM session_message WHERE id = ?", messageId) > 0;

export function stamps(sql: Sql, id?: string): Map<string, Stamp> {
  // `time_updated` moves at each prompt but not within a step, so only a recent session can change without it.
  const query = `
    SELECT id, time_updated, coalesce(${sequenceIn(sql)}, CASE WHEN time_updated > ? THEN ${LAST_CHANGE} END),
      ${isDeletedIn(sql)}
    FROM session s WHERE ${id === undefined ? "typeof(id) = 'text'" : "id = ?"}`;
  const rows = sql.all<[string, number, string, number]>(query, Date.now() - DAY, ...(id === undefined ? [] : [id]));
  // The size is given as 0 to keep a scan on one thread: each reader thread would load SQLite and index the log again.
  return new Map(rows.map(([id, at, ...rest]) => [id, { version: `${at} ${rest}`, size: 0, modifiedAt: at }]));
}

export function fits(sql: Sql, id: string, { seen, abandoned }: ReadPosition): boolean {
  const updatedAt = (message: string) => numberFrom(sql, "SELECT time_updated FROM message WHERE id = ?", message);
  if (abandoned && updatedAt(abandoned[0]) !== abandoned[1]) return false;
  return lineOf(sql, id, seen.key) === seen.line;
}

/** The result always includes the newest reply, however large that is. */
export function nearEnd(sql: Sql, id: string, bytes: number, from: ReadPosition | undefined): ReadPosition | undefined {
  const query = `
    SELECT time_created, id, octet_length(data) + (SELECT total(octet_length(data)) FROM part WHERE message_id = m.id)
    FROM message m WHERE session_id = ? AND (time_created, id) < (?, ?) ORDER BY time_created DESC, id DESC LIMIT 1`;
  let key: Key = [Number.MAX_SAFE_INTEGER, ""];
  for (let taken = 0; ; ) {
    const [row] = sql.all<[...Key, number]>(query, id, ...key);
    if (!row || row[1] === from?.settled.key[1]) return undefined;
    key = [row[0], row[1]];
    if (taken >= bytes && hasReplyAfter(sql, id, key)) break;
    taken += row[2];
  }
  const messagePosition = { key, line: lineOf(sql, id, key) };
  return { settled: messagePosition, seen: messagePosition, abandoned: null };
}

function hasReplyAfter(sql: Sql, id: string, key: Key): boolean {
  for (const message of messagesAfter(sql, id, key)) if (isReply(message)) return true;
  return false;
}

/**
 * A page is whole groups of a reply and the prompts after it. Prompts that are queued behind an unfinished reply wait
 * for it, so that the order of events does not depend on when they were read.
 */
export function page(sql: Sql, id: string, from: ReadPosition | undefined, needs: EventNeeds): Page<ReadPosition> {
  const position = { settled: START, seen: START, abandoned: null, ...from } as ReadPosition;
  const sessionCreatedAt = numberFrom(sql, "SELECT time_created FROM session WHERE id = ?", id);
  const records: Page<ReadPosition>["records"] = [];
  let { line } = position.settled;
  let bytes = 0;

  const add = ({ key, state, updatedAt, compactionId, data, size }: Message, isSuperseded: boolean) => {
    // The parts of finished messages are nearly all of a session, and hold no figure.
    const isDone = isSuperseded && (state === "completed" || (state === "prompt" && position.hasTitle));
    const { parts, size: partsSize } = needs === "figures" && isDone ? NO_PARTS : partsOf(sql, key[1]);
    if (isSuperseded && state === "prompt") position.hasTitle ||= parts.some((part) => isTyped(part.data));
    const value: MessageRecord = {
      row: "message",
      id: key[1],
      createdAt: key[0],
      isCopy: key[0] < sessionCreatedAt,
      isMigrated: needs === "text" && isMigrated(sql, key[1]),
      isSuperseded,
      kept: compactionId ? linesFrom(sql, id, firstKeptBy(sql, compactionId), line) : null,
      data,
      parts,
    };
    const messagePosition = { key, line: ++line };
    records.push({ line, offset: line, value });
    bytes += RECORD_OVERHEAD_BYTES + size + partsSize;
    if (line >= position.seen.line) position.seen = messagePosition;
    if (isSuperseded) position.settled = messagePosition;
    if (isSuperseded && state === "open") position.abandoned = [key[1], updatedAt];
  };

  let group: Message[] = [];
  for (const message of messagesAfter(sql, id, position.settled.key)) {
    if (isReply(message)) {
      for (const member of group) add(member, true);
      if (bytes >= PAGE_BYTES) return { records, position };
      group = [];
    }
    group.push(message);
  }
  for (const member of group[0]?.state === "open" ? group.slice(0, 1) : group) add(member, false);

  const last = Math.max(1, line);
  const changes = changesTo(sql, "session", id, position.changes);
  records.push({ line: last, offset: last, value: sessionRecord(sql, id, line, changes) });
  return { records, position: { ...position, changes }, progress: changes.updatedAt + changes.sequence + line };
}

function sessionRecord(sql: Sql, id: string, lastLine: number, changes: Changes): Partial<SessionRecord> {
  const query = `
    SELECT parent_id, directory, substr(title, 1, 1000), version, time_created,
      ${sql.columnsOf("session").includes("cost") ? "cost" : "NULL"}, ${FIRST_UNDONE}, ${isDeletedIn(sql)}
    FROM session s WHERE id = ?`;
  type Row = [string | null, string, string, string, number, number | null, string | null, number | null];
  const [row] = sql.all<Row>(query, id);
  if (!row) return { row: "session" };
  const [parentId, directory, title, version, createdAt, cost, firstUndone, isDeleted] = row;
  return {
    row: "session",
    ...{ parentId, directory, title, version, createdAt, cost },
    undone: linesFrom(sql, id, firstUndone, lastLine),
    isTurnMissing: isTurnMissing(changes) || (lastLine === 0 && hasRepliesElsewhere(sql, id)),
    isDeleted: isDeleted === 1,
  };
}

/** The previews of version 2 kept their sessions in this version's table, and their messages in their own. */
const hasRepliesElsewhere = (sql: Sql, id: string) =>
  !hasTable(sql, "session_v2") &&
  sql.columnsOf("session_message").includes("type") &&
  sql.all("SELECT 1 FROM session_message WHERE session_id = ? AND type = 'assistant' LIMIT 1", id).length > 0;

export function inMidTurn(sql: Sql, since: number): string[] {
  const query = `
    SELECT id, (
      SELECT CASE WHEN octet_length(data) <= ${MAX_MESSAGE_BYTES} THEN data END
      FROM message WHERE session_id = s.id ORDER BY time_created DESC, id DESC LIMIT 1)
    FROM session s WHERE time_updated >= ? AND parent_id IS NULL AND typeof(id) = 'text'`;
  return sql.all<[string, string | null]>(query, since).flatMap(([id, json]) => {
    const message = parseRow(json);
    const isCompleted = Boolean(asFields(message?.["time"])?.["completed"]);
    return message && activityOf(message, isCompleted, []).state !== "idle" ? id : [];
  });
}
