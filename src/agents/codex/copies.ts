// A subagent, and in old versions a fork, begins with copies of its parent's records.
import { fromEpochSeconds, SECOND } from "../../model/time";
import { asCount, asFields, type Fields } from "../shared/fields";
import type { CodexState } from "./state";

/** Old versions do not say where the copy ends. It is written in one burst, and holds only turns begun before it. */
export function endsCopy({ copying, ownOrdinal }: CodexState, record: Fields, at: number | null): boolean {
  if (!copying) return false;
  if (ownOrdinal !== null) return asCount(record["ordinal"]) >= ownOrdinal;
  const payload = asFields(record["payload"]);
  const startedAt = payload?.["type"] === "task_started" && fromEpochSeconds(payload["started_at"]);
  if (startedAt && startedAt > copying.createdAt - SECOND) return true;
  const pauseMs = (at ?? copying.lastAt) - copying.lastAt;
  copying.lastAt += pauseMs;
  return pauseMs > SECOND;
}
