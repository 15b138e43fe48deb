// The records that `queries.ts` makes of the rows of version 1.
import type { Fields } from "../../shared/fields";
import type { Lines, SessionRecord } from "../session-record";

export interface Part {
  id: string;
  data: Fields | undefined;
}

export interface MessageRecord {
  row: "message";
  id: string;
  createdAt: number;
  /** It is older than its session: a fork has copied it. */
  isCopy: boolean;
  /** Version 2 has a copy of it. */
  isMigrated: boolean;
  /** A later reply has begun, so this one will not go on even if it was never completed. */
  isSuperseded: boolean;
  /** For a summary: the recent messages that stay in the context beside it. */
  kept: Lines | null;
  /** Undefined for a row that is too large or is not JSON, and likewise in `parts`. */
  data: Fields | undefined;
  parts: Part[];
}

export type Row = (MessageRecord | SessionRecord) & { isV2?: false };
