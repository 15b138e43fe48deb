import { LiveDatabase } from "../../sources/sqlite/database";
import { asFields } from "../fields";
import { MAX_MESSAGE_BYTES, parseRow } from "./messages";
import { queries } from "./queries";
import { activityOf } from "./replies";

const NEWEST_MESSAGES = `
  SELECT id, (
    SELECT CASE WHEN octet_length(data) <= ${MAX_MESSAGE_BYTES} THEN data END
    FROM message WHERE session_id = s.id ORDER BY time_created DESC, id DESC LIMIT 1)
  FROM session s WHERE time_updated >= ? AND parent_id IS NULL AND typeof(id) = 'text'`;

/** The main sessions that were prompted since then and have not finished. One can wait for hours with no new row. */
export async function sessionsInMidTurn(file: string, since: number): Promise<string[]> {
  const rows = await LiveDatabase.at(file, Object.keys(queries.tables)).snapshot(
    (sql) => sql.all<[string, string | null]>(NEWEST_MESSAGES, since),
    () => {},
  );
  return rows.flatMap(([id, json]) => {
    const message = parseRow(json);
    const isCompleted = Boolean(asFields(message?.["time"])?.["completed"]);
    return message && activityOf(message, isCompleted, []).state !== "idle" ? id : [];
  });
}
