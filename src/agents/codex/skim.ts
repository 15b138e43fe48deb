// Codex writes a record's time and type first, and ids before text, so for most records the first bytes hold all that
// the figures need. Anything else goes to the plain parser. A property test holds the two to the same facts.

import type { DecoderOutput } from "../../transcripts/format";
import { endsAsRecord, headOf } from "../../transcripts/skim";
import type { RawRecord } from "../../transcripts/source";
import type { CodexDecoder } from "./decoder";
import { CALL_TYPES, OUTPUT_TYPES, unknownTypeIn } from "./record-types";

/** The types of record of whose payload the figures need more than the type. Tool outputs and items need only an id. */
const TYPES_WITH_FIELDS = new Set([
  "session_meta",
  "turn_context",
  "token_count",
  "token_usage_record",
  "task_started",
  "task_complete",
  "error",
  "user_message",
  "thread_goal_updated",
  "thread_settings_applied",
  ...CALL_TYPES,
]);

const RECORD_START =
  /^\{"timestamp":"([\w:.+-]*)",(?:"ordinal":(\d{1,15}),)?"type":"(\w+)","payload":\{(?:"type":"(\w+)"[,}])?/;
const SIMPLE_FIELDS = '(?:"\\w+":(?:"[\\w-]*"|null),)*?';
const CALL_ID = new RegExp(`^${SIMPLE_FIELDS}"call_id":"([\\w-]+)"`);
const ITEM_TYPE = new RegExp(`^${SIMPLE_FIELDS}"item":\\{"type":"(\\w+)"`);

/** The payload less its text, or undefined if more of it is needed than the first bytes show. */
function shortPayload(type: string, payloadType: string | undefined, rest: string): object | undefined {
  if (OUTPUT_TYPES.has(payloadType)) {
    const [, callId] = CALL_ID.exec(rest) ?? [];
    return callId === undefined ? undefined : { type: payloadType, call_id: callId };
  }
  if (payloadType === "item_completed") {
    const [, itemType] = ITEM_TYPE.exec(rest) ?? [];
    return itemType === undefined || itemType === "UserMessage"
      ? undefined
      : { type: payloadType, item: { type: itemType } };
  }
  const isTypedByPayload = type === "event_msg" || type === "response_item";
  const kind = isTypedByPayload ? payloadType : type;
  return kind === undefined || TYPES_WITH_FIELDS.has(kind) ? undefined : { type: payloadType };
}

export function decodeSkimming(records: RawRecord[], decoder: CodexDecoder, output: DecoderOutput): void {
  for (const record of records) {
    const head = record.bytes && endsAsRecord(record.bytes) ? headOf(record.bytes) : "";
    const [start, timestamp, ordinal, type = "", payloadType] = RECORD_START.exec(head) ?? [];
    const payload = start === undefined ? undefined : shortPayload(type, payloadType, head.slice(start.length));
    output.moveTo(record);
    const short = payload && { timestamp, ordinal: Number(ordinal ?? 0), type, payload };
    // An unknown record is judged by all that it holds.
    decoder.decode(short && !unknownTypeIn(short) ? short : output.parse(record));
  }
}
