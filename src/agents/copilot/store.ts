// `session-store.db`, in which versions before `FIRST_WITH_USAGE` keep each call's usage. It has no window.
import path from "node:path";
import { parseTime } from "../../model/time";
import { isGone } from "../../system/errors";
import { requireColumns } from "../../transcripts/sqlite/schema";
import { asText } from "../shared/fields";

const TABLE = "assistant_usage_events";
const COUNTS = ["input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"];
const COLUMNS = ["id", "created_at", "agent_id", "model", "initiator", ...COUNTS];

export interface StoredCall {
  id: number;
  at: number;
  subagentId: string | null;
  isCompaction: boolean;
  /** Named as in a `session.usage_record`. */
  usage: Record<string, unknown>;
}

export const storeIn = (home: string): string => path.join(home, "session-store.db");

/** SQLite's own notation has no zone, and means UTC. */
const timeOf = (text: unknown) => parseTime(asText(text)?.replace(/^(\S+) ([\d:.]+)$/, "$1T$2Z"));

/** A session's calls after the one with this id. There are none if the store, or in early versions its table, is missing. */
export async function storedCalls(
  home: string,
  sessionId: string,
  afterId: number,
  onProgress: () => void = () => {},
): Promise<StoredCall[]> {
  const { LiveDatabase } = await import("../../transcripts/sqlite/database");
  const rows = await LiveDatabase.at(storeIn(home), [TABLE])
    .snapshot((sql) => {
      if (sql.columnsOf(TABLE).length === 0) return [];
      requireColumns(sql, { [TABLE]: ["session_id", ...COLUMNS] });
      return sql.all(`SELECT ${COLUMNS} FROM ${TABLE} WHERE session_id = ? AND id > ? ORDER BY id`, sessionId, afterId);
    }, onProgress)
    .catch((error) => (isGone(error) ? [] : Promise.reject(error)));

  return rows.flatMap(([id, createdAt, agentId, model, initiator, ...counts]) => {
    const [inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens] = counts;
    const at = timeOf(createdAt);
    if (at === null || typeof id !== "number") return [];
    const usage = { model, inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens };
    return { id, at, subagentId: asText(agentId) || null, isCompaction: initiator === "compaction", usage };
  });
}
