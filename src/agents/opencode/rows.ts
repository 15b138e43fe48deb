// The records that `queries.ts` makes of OpenCode's rows. A message's line is its place in the session, from 1.
import type { Fields } from "../fields";

/** A first and a last. */
export type Lines = [number, number];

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
  /** A later reply has begun, so this one will not go on even if it was never completed. */
  isSuperseded: boolean;
  /** For a summary: the recent messages that stay in the context beside it. */
  kept: Lines | null;
  /** Undefined for a row that is too large or is not JSON, and likewise in `parts`. */
  data: Fields | undefined;
  parts: Part[];
}

/** The last record of every read. */
export interface SessionRecord {
  row: "session";
  parentId: string | null;
  directory: string;
  title: string;
  version: string;
  createdAt: number;
  cost: number | null;
  /** What `/undo` has taken back. The next prompt deletes those rows. */
  undone: Lines | null;
  /** Its replies are in a table that OpenCode 1.19 has but does not use. */
  isInNewerFormat: boolean;
}
