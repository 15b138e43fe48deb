// What the decoder reads of the records that come with every request, when it needs no text. Others are few.
import type { FigureFields } from "../../transcripts/format";
import type { FieldList } from "../../transcripts/projection";
import { asFields } from "../shared/fields";
import { unknownTypeIn } from "./record-types";

const usage: FieldList = (field) => ({
  input_tokens: field(),
  cached_input_tokens: field(),
  cache_write_input_tokens: field(),
  output_tokens: field(),
  total_tokens: field(),
});
const total: FieldList = (field) => ({ total_tokens: field() });
const info: FieldList = (field) => ({
  last_token_usage: field(usage),
  total_token_usage: field(total),
  model_context_window: field(),
});
const item: FieldList = (field) => ({ type: field() });
const payloadFields: FieldList = (field) => ({
  type: field(),
  item: field(item),
  call_id: field(),
  name: field(),
  model: field(),
  service_tier: field(),
  started_at: field(),
  usage: field(usage),
  thread_token_usage: field(total),
  info: field(info),
  rate_limits: field(),
});

/** The records, events and items of which more is read than is listed. */
const READ_WHOLE: ReadonlySet<unknown> = new Set([
  "session_meta",
  "task_complete",
  "error",
  "user_message",
  "UserMessage",
  "thread_goal_updated",
  "thread_settings_applied",
]);

export const figures: FigureFields = {
  fields: (field) => ({ timestamp: field(), ordinal: field(), type: field(), payload: field(payloadFields) }),
  areEnoughFor(record) {
    const payload = asFields(record["payload"]);
    // An unknown record is judged by all that it holds, and one with no payload is of the oldest format.
    if (!payload || unknownTypeIn(record)) return false;
    const itemType = asFields(payload["item"])?.["type"];
    return !(READ_WHOLE.has(record["type"]) || READ_WHOLE.has(payload["type"]) || READ_WHOLE.has(itemType));
  },
};
