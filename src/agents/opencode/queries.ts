// Rows are updated in position, but only from the newest reply on. A read takes up there, and the decoder skips what it
// has seen. If earlier rows have been deleted, the session is read again from its beginning.
import type { EventNeeds } from "../../model/events";
import { DAY } from "../../model/time";
import type { Stamp } from "../../sources/source";
import type { Page, Queries, Sql } from "../../sources/sqlite/layout";
import { asText } from "../fields";
import { isReply, type Key, type Message, messagesAfter, partsOf } from "./messages";
import { isTyped } from "./replies";
import type { Lines, MessageRecord, SessionRecord } from "./rows";

const PAGE_BYTES = 4 * 2 ** 20;
/** So that a page of empty rows ends too. */
const RECORD_OVERHEAD_BYTES = 128;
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
}

const START: MessagePosition = { key: [Number.MIN_SAFE_INTEGER, ""], line: 0 };

const numberFrom = (sql: Sql, ...query: Parameters<Sql["all"]>) => sql.all<[number | null]>(...query)[0]?.[0] ?? 0;

const lineOf = (sql: Sql, id: string, key: Key) =>
  numberFrom(sql, "SELECT count(*) FROM message WHERE session_id = ? AND (time_created, id) <= (?, ?)", id, ...key);

/** From a message to a last line. Null if there is no such message before that. */
function linesFrom(sql: Sql, id: string, messageId: string | null | undefined, last: number): Lines | null {
  const [key] = messageId ? sql.all<Key>("SELECT time_created, id FROM message WHERE id = ?", messageId) : [];
  const first = key ? lineOf(sql, id, key) : 0;
  return first > 0 && first <= last ? [first, last] : null;
}

/** The first message that a compaction left in the context. */
const firstKeptBy = (sql: Sql, compactionId: string): string | undefined =>
  partsOf(sql, compactionId).parts.flatMap(({ data }) => asText(data?.["tail_start_id"]) ?? [])[0];

/** Rises at each change to session `s`. Older versions do not keep it. */
const sequenceIn = (sql: Sql) =>
  sql.columnsOf("event_sequence").includes("seq")
    ? "(SELECT seq FROM event_sequence WHERE aggregate_id = s.id)"
    : "NULL";

/** Stands in for the sequence. Two messages, because a prompt can be queued behind the reply that is changing. */
const LAST_CHANGE = `(
  SELECT group_concat(m.time_updated || ':' || (SELECT count(*) || ':' || total(time_updated) FROM part WHERE message_id = m.id))
  FROM (SELECT id, time_updated FROM message WHERE session_id = s.id ORDER BY time_created DESC, id DESC LIMIT 2) m)`;

function stamps(sql: Sql, id?: string): Map<string, Stamp> {
  // `time_updated` moves at each prompt but not within a step, so only a recent session can change without it.
  const query = `
    SELECT id, time_updated, coalesce(${sequenceIn(sql)}, CASE WHEN time_updated > ? THEN ${LAST_CHANGE} END)
    FROM session s WHERE ${id === undefined ? "typeof(id) = 'text'" : "id = ?"}`;
  const rows = sql.all<[string, number, string]>(query, Date.now() - DAY, ...(id === undefined ? [] : [id]));
  // The size is given as 0 to keep a scan on one thread: each reader thread would load SQLite and index the log again.
  return new Map(rows.map(([id, at, change]) => [id, { version: `${at} ${change}`, size: 0, modifiedAt: at }]));
}

function fits(sql: Sql, id: string, { seen, abandoned }: ReadPosition): boolean {
  const updatedAt = (message: string) => numberFrom(sql, "SELECT time_updated FROM message WHERE id = ?", message);
  if (abandoned && updatedAt(abandoned[0]) !== abandoned[1]) return false;
  return lineOf(sql, id, seen.key) === seen.line;
}

/** It always takes in the newest reply, however large. */
function nearEnd(sql: Sql, id: string, bytes: number, from: ReadPosition | undefined): ReadPosition | undefined {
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
function page(sql: Sql, id: string, from: ReadPosition | undefined, needs: EventNeeds): Page<ReadPosition> {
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
  records.push({ line: last, offset: last, value: sessionRecord(sql, id, line) });
  const sequence = numberFrom(sql, `SELECT ${sequenceIn(sql)} FROM session s WHERE id = ?`, id);
  return { records, position, progress: line + sequence };
}

function sessionRecord(sql: Sql, id: string, lastLine: number): Partial<SessionRecord> {
  // `revert` also holds a diff of any size.
  const query = `
    SELECT parent_id, directory, substr(title, 1, 1000), version, time_created,
      ${sql.columnsOf("session").includes("cost") ? "cost" : "NULL"},
      CASE WHEN octet_length(revert) < ${PAGE_BYTES} AND json_valid(revert) THEN revert ->> '$.messageID' END
    FROM session WHERE id = ?`;
  type Row = [string | null, string, string, string, number, number | null, string | null];
  const [row] = sql.all<Row>(query, id);
  if (!row) return { row: "session" };
  const [parentId, directory, title, version, createdAt, cost, firstUndone] = row;

  const undone = linesFrom(sql, id, firstUndone, lastLine);
  const isInNewerFormat =
    lastLine === 0 &&
    sql.columnsOf("session_message").includes("type") &&
    sql.all("SELECT 1 FROM session_message WHERE session_id = ? AND type = 'assistant' LIMIT 1", id).length > 0;
  return { row: "session", parentId, directory, title, version, createdAt, cost, undone, isInNewerFormat };
}

export const queries: Queries<ReadPosition> = {
  tables: {
    session: ["id", "parent_id", "directory", "title", "version", "revert", "time_created", "time_updated"],
    message: ["id", "session_id", "time_created", "time_updated", "data"],
    part: ["id", "message_id", "time_updated", "data"],
    event_sequence: [],
    session_message: [],
  },
  stamps,
  fits,
  nearEnd,
  page,
};
