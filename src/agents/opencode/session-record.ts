// A session's own row, which is the last record of every read in both versions.
import { isDeepStrictEqual } from "node:util";
import type { DecoderOutput } from "../../transcripts/format";
import { asText } from "../shared/fields";

const PLACEHOLDER_TITLE = /^(New|Child) session - \d{4}-\d\d-\d\dT[\d:.]+Z$/;

/** A range of lines, both ends included. A message's line is its place in the session, from 1. */
export type Lines = [number, number];

export interface SessionRecord {
  row: "session";
  parentId: string | null;
  directory: string;
  title: string | null;
  version: string;
  createdAt: number;
  cost: number | null;
  /** What `/undo` has taken back. The next prompt deletes those rows. */
  undone: Lines | null;
  /** The session has had a turn of which the tables that we read show nothing. */
  isTurnMissing: boolean;
  /** Version 2 has deleted its copy. The original stays in the database, and still counts in usage. */
  isDeleted?: boolean;
}

/** What was last emitted, so that only a change is emitted again. */
export interface SessionState {
  undone: Lines | null;
  isTurnMissing?: boolean;
}

export function decodeSessionRecord(session: SessionRecord, state: SessionState, output: DecoderOutput): void {
  const [title, parentId] = [asText(session.title), asText(session.parentId) || null];
  output.emit({
    type: "details",
    details: {
      parentId,
      role: session.isDeleted ? "helper" : parentId ? "subagent" : null,
      agentTitle: title && !PLACEHOLDER_TITLE.test(title) ? title : null,
      cwd: asText(session.directory) || null,
      version: asText(session.version) ?? null,
    },
  });
  if (session.isTurnMissing && !state.isTurnMissing) {
    // A turn is at least a prompt and a reply.
    output.emit({ type: "unknownRecord", mayBeConversation: true });
    output.emit({ type: "unknownRecord", mayBeConversation: true });
  }
  state.isTurnMissing = session.isTurnMissing;

  if (isDeepStrictEqual(session.undone, state.undone)) return;
  const [dropped, restored] = [session.undone, state.undone];
  state.undone = dropped;
  if (output.needs !== "text") return;
  // A second `/undo` widens the range, and `/redo` narrows it.
  const [first, before] = [dropped?.[0] ?? (restored?.[1] ?? 0) + 1, restored?.[0] ?? Number.POSITIVE_INFINITY];
  output.emit({
    type: "rewind",
    at: null,
    dropped: dropped ? [dropped] : [],
    ...(before < first && { restored: [[before, first - 1]] }),
  });
}
