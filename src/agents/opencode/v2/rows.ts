// The records that `queries.ts` makes of the rows of version 2.
import { asFields, type Fields } from "../../shared/fields";
import type { SessionRecord } from "../session-record";

export interface MessageRecord {
  row: "message";
  type: string;
  createdAt: number;
  updatedAt: number;
  /** It is older than its session: a fork has copied it. */
  isCopy: boolean;
  /** The session began in version 1, so this may be a copy of one of its messages. */
  mayBeMigrated: boolean;
  isUndone: boolean;
  /** It will not be read again: it is finished, or later rows show that it was given up. */
  isSettled: boolean;
  /** Undefined for a row that is too large or is not JSON. */
  data: Fields | undefined;
}

export interface TurnState {
  /** A turn has begun and not ended. It stays so after a refusal. */
  isOpen: boolean;
}

export type Row = (MessageRecord | (SessionRecord & TurnState)) & { isV2: true };

/** Whether OpenCode will still update the row. */
export function isUnfinished(type: string, data: Fields | undefined): boolean {
  if (type === "compaction") return data?.["status"] === "running";
  return data !== undefined && ["assistant", "shell"].includes(type) && !asFields(data["time"])?.["completed"];
}

/** The user stopped the reply, refused one of its calls or dismissed its question. */
export const wasAborted = (reply: Fields | undefined): boolean => asFields(reply?.["error"])?.["type"] === "aborted";
